"""What a host's robots.txt allows (RFC 9309)."""

from __future__ import annotations

import re

from protego import Protego

from graphcrawl.sources.base import Request
from graphcrawl.sources.web.faults import TIMEOUT
from graphcrawl.traversal.expansion import FAILED, SKIPPED, Expansion


class Robots:
    def __init__(self, outcome: Expansion, user_agent: str) -> None:
        self._outcome = outcome
        # Groups match the product token: a group for "mozilla" is not ours.
        self._token = re.split(r"[/\s]", user_agent, maxsplit=1)[0]
        text = outcome.attributes.get("text")
        self._rules = Protego.parse(text) if text else None
        self.delay = float((self._rules and self._rules.crawl_delay(self._token)) or 0)

    def verdict(self, request: Request) -> Expansion | None:
        reason = self._outcome.reason
        if self._outcome.state != FAILED:
            allowed = self._rules is None or self._rules.can_fetch(request.node, self._token)
            return None if allowed else Expansion(SKIPPED, "robots")
        if "status" in self._outcome.attributes or reason == TIMEOUT:
            return Expansion(SKIPPED, f"robots.txt unavailable ({reason})")
        # The host itself is out of reach, which is the page's failure rather than a rule.
        return Expansion(FAILED, reason)
