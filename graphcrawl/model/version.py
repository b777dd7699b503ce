"""The version of graphcrawl."""

VERSION = "0.2.0"
