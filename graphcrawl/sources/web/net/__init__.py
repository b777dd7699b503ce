"""One request and its reply: connections, deadlines, credentials and faults."""
