"""Tells a page's fault from its host's, and decides how long a host that is down is waited for."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from graphcrawl.sources.base import Fault, Retry
from graphcrawl.traversal.expansion import Expansion

#: A host that still accepts connections is down once this many pages in a row have met a fault.
PAGES_TO_SUSPECT = 8


class Verdict(Enum):
    CHARGE = auto()  # the page uses up a try
    WAIT = auto()  # probe again later, at no cost to the page
    GIVE_UP = auto()


@dataclass(slots=True, eq=False)
class Health:
    has_answered: bool = False
    #: The requests that have met a fault since the host last answered, and when the first did.
    faulted: set[object] = field(default_factory=set)
    since: float = math.inf
    probes: int = 0
    #: Once the host is given up, what becomes of each of its pages.
    fate: Expansion | None = None


class Outages:
    def __init__(self, patience: float) -> None:
        self.patience = patience
        self._last_answer = -math.inf
        self._unreachable: set[Health] = set()

    def answered(self, host: Health, now: float) -> None:
        self._last_answer = now
        host.has_answered, host.since, host.probes = True, math.inf, 0
        host.faulted.clear()
        self._unreachable.discard(host)

    def judge(
        self, host: Health, request: object, retry: Retry, last_try: bool, now: float
    ) -> Verdict:
        if host.fate:
            return Verdict.GIVE_UP
        host.faulted.add(request)
        host.since = min(host.since, now)
        patient = now - host.since < self.patience
        if retry.fault is Fault.STRAINED:
            if patient:
                return Verdict.WAIT if len(host.faulted) >= PAGES_TO_SUSPECT else Verdict.CHARGE
            return Verdict.GIVE_UP if len(host.faulted) >= 2 * PAGES_TO_SUSPECT else Verdict.CHARGE
        if patient and (host.has_answered or self._network_seems_down(host, retry)):
            if host.has_answered:
                self._unreachable.add(host)
            return Verdict.WAIT
        if not (last_try or host.probes):
            return Verdict.CHARGE
        self._unreachable.discard(host)
        return Verdict.GIVE_UP

    def _network_seems_down(self, host: Health, retry: Retry) -> bool:
        """A host that never answered is most likely dead, unless nothing else answers either."""
        silent_since = -math.inf < self._last_answer < host.since
        return silent_since and (retry.fault is Fault.OFFLINE or bool(self._unreachable))
