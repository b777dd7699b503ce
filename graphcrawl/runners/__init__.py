"""Runners run steps. They decide nothing."""
