"""Small helpers that know nothing of crawling's other parts."""
