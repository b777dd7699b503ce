"""Values as JSON, for stores and for workers. Reading it back runs and imports no code."""
