"""Questions about a crawled graph. They run no crawl. `analysis` offers them to users."""
