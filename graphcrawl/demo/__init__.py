"""A small made-up site, served on loopback, to try things on."""

from graphcrawl.demo.site import serve

__all__ = ["serve"]
