"""The link checker: a crawl, and a report of its broken links by target."""
