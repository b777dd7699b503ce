"""A result to look at: in a notebook, or as one HTML file."""
