"""Graph files, written and read by extension."""
