"""The one HTTP client, which every source uses: URLs, connections, deadlines and faults."""
