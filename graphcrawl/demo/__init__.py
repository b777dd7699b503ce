"""Made-up sites and stand-ins for the follow services, served on loopback, to try things on."""

from graphcrawl.demo.server import serve, start

__all__ = ["serve", "start"]
