"""Serialises values as JSON for stores and workers. Unlike pickle, loading imports no code."""
