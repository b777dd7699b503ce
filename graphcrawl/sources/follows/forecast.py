"""Says when a crawl needs more requests than a quota gives, and how long that will take."""

from __future__ import annotations

import math
from collections import Counter

from graphcrawl.sources.follows.replies import Quota
from graphcrawl.words import duration


class Forecast:
    def __init__(self, window: float, advice: str) -> None:
        self._window, self._advice = window, advice
        #: The requests that are certain to come, by host.
        self.needed: Counter[str] = Counter()
        self.quotas: dict[str, Quota] = {}
        self._told: Counter[str] = Counter()

    def notice(self, at_least: int) -> str | None:
        """`at_least` counts also the requests whose accounts are not yet known."""
        for host, quota in self.quotas.items():
            needed = max(self.needed[host], at_least if len(self.quotas) == 1 else 0)
            if needed > max(quota.remaining, 2 * self._told[host]) and quota.limit:
                self._told[host] = needed
                renewals = math.ceil((needed - quota.remaining) / quota.limit)
                seconds = quota.seconds + (renewals - 1) * self._window
                return (
                    f"this crawl needs at least {needed:,} more requests to {host}, which has"
                    f" {quota.remaining:,} of {quota.limit:,} left. Waiting for its quota will take"
                    f" {duration(seconds)} or more. {self._advice}"
                ).rstrip()
        return None
