"""The version of graphcrawl."""

VERSION = "0.1.0"
