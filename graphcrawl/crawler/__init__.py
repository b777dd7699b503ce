"""The crawl engine: fetches nodes ahead, concurrently and politely, and commits them in order."""
