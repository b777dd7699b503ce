"""The graph, node states, depth and budget. No I/O."""
