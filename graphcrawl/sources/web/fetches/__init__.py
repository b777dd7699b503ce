"""The payloads of the web's tasks. Each kind knows how to make its request and read the reply."""
