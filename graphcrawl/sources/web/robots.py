"""What a host's robots.txt allows (RFC 9309)."""

from __future__ import annotations

import re
from contextlib import suppress

from protego import Protego

from graphcrawl.sources.base import Request
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net.faults import TIMEOUT
from graphcrawl.traversal.expansion import FAILED, NO_ROBOTS, SKIPPED, Expansion


def product_token(user_agent: str) -> str:
    """Our name in robots.txt. A group for "mozilla" is not ours.

    >>> [product_token(ua) for ua in ("My-Bot/1", "Mozilla/5.0 (compatible; Us/2)", "Mozilla")]
    ['my-bot', 'us', 'graphcrawl']
    """
    match = re.search(r"^(?!mozilla)[\w-]+|(?<=compatible; )[\w-]+", user_agent.lower())
    return match[0] if match else "graphcrawl"


class Robots:
    def __init__(self, outcome: Expansion, token: str) -> None:
        self._outcome = outcome
        self._token = token
        text = outcome.attributes.get("text")
        self._rules = Protego.parse(text) if text else None
        self.delay = float((self._rules and self._rules.crawl_delay(token)) or 0)

    def sitemaps(self, origin: str) -> list[str]:
        found = []
        for location in self._rules.sitemaps if self._rules else ():
            with suppress(ValueError):
                found.append(urls.resolve(origin, location))
        return list(filter(None, found))

    def verdict(self, request: Request) -> Expansion | None:
        reason = self._outcome.reason
        if self._outcome.state != FAILED:
            allowed = self._rules is None or self._rules.can_fetch(
                request.node.partition("#")[0], self._token
            )
            return None if allowed else Expansion(SKIPPED, "robots")
        if "status" in self._outcome.attributes or reason == TIMEOUT:
            return Expansion(SKIPPED, f"{NO_ROBOTS} ({reason})", unanswered=True)
        # The host itself is out of reach, which is the page's failure rather than a rule.
        return Expansion(FAILED, reason, unanswered=True)
