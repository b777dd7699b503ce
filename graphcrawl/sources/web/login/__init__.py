"""Logging in through a form or a browser's cookies, and noticing when a login has ended."""
