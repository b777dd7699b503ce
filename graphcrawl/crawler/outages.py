"""Tells a page's fault from its host's, and decides how long a host that is down is waited for."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from graphcrawl.model.expansion import FAILED, SKIPPED, Expansion
from graphcrawl.model.reasons import HOST_DOWN, Reason
from graphcrawl.model.task import Fault, Retry

#: A host that still accepts connections is probed once this many pages in a row have met a fault.
PAGES_TO_SUSPECT = 8
_MOST_PAGES_TO_SUSPECT = 64
# Or sooner, if slowing down this many times has not helped.
_PAUSES_TO_SUSPECT = 4


class Verdict(Enum):
    CHARGE = auto()  # the page uses up a try
    WAIT = auto()  # probe the host, at no cost to the page
    GIVE_UP = auto()


@dataclass(slots=True, eq=False)
class Health:
    has_answered: bool = False
    #: The requests that have met a fault since the host last answered, and when the first did.
    faulted: set[object] = field(default_factory=set)
    since: float = math.inf
    #: How many faulted requests make the host suspect. It grows with each false alarm.
    threshold: int = PAGES_TO_SUSPECT
    #: How often a bare 503 has paused it since it last answered.
    pauses: int = 0
    probes: int = 0
    #: Whether a page that is known to be good has been asked for again, and has not yet answered.
    is_probing: bool = False
    #: Whether the user has been told that the host is down.
    is_down: bool = False
    #: Once the host is given up, what becomes of each page that it was never asked for.
    fate: Expansion | None = None

    def may_be_overloaded(self, tries: int) -> bool:
        """Whether a bare 503 speaks of the host. It does not if other pages have just answered."""
        return self.threshold == PAGES_TO_SUSPECT and (not tries or bool(self.faulted))

    def give_up(self, retry: Retry) -> None:
        """A host that could never be reached is dead, so the links to it are broken.

        Of any other host's remaining pages, nothing is known.
        """
        reason = retry.failure.reason
        if self.has_answered or retry.fault is Fault.STRAINED:
            self.fate = Expansion(SKIPPED, str(Reason(HOST_DOWN, reason)), transient=True)
        else:
            self.fate = Expansion(FAILED, reason, transient=True)
        self.probes, self.is_down = 0, False


class Outages:
    def __init__(self) -> None:
        self._last_answer = -math.inf
        self._unreachable: set[Health] = set()

    def answered(self, host: Health, now: float, to_probe: bool) -> None:
        self._last_answer = now
        is_false_alarm = to_probe and not host.is_down
        host.threshold = (
            min(2 * host.threshold, _MOST_PAGES_TO_SUSPECT) if is_false_alarm else PAGES_TO_SUSPECT
        )
        host.has_answered, host.since, host.probes, host.is_down = True, math.inf, 0, False
        host.faulted.clear()
        host.pauses = 0
        self._unreachable.discard(host)

    def judge(
        self,
        host: Health,
        request: object,
        retry: Retry,
        last_try: bool,
        now: float,
        patience: float,
    ) -> Verdict:
        if host.fate:
            return Verdict.GIVE_UP
        host.faulted.add(request)
        host.since = min(host.since, now)
        patient = now - host.since < patience
        if retry.fault is Fault.STRAINED:
            if len(host.faulted) < host.threshold and host.pauses < _PAUSES_TO_SUSPECT:
                return Verdict.CHARGE
            if patient or not host.is_down:
                return Verdict.WAIT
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
