"""Runs expansions ahead, concurrently and politely, and commits them in order."""
