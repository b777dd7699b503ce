"""A wiki's link graph as a source, read through MediaWiki's Action API."""
