"""Writes a crawl to a WARC file, and crawls WARC files in place of the network."""
