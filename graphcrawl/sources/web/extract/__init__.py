"""What a page says: its text, its links, and what selectors find in it."""
