"""A cache of expansions by node, in SQL. A resumed crawl is the same traversal, run over it."""
