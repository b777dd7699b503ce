"""Follow graphs as sources. A service says what to ask and how to read it; the rest is shared."""
