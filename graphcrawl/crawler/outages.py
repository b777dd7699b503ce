"""Tells a failing page from a host that is down, and decides how long to wait for the host."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from graphcrawl.model.expansion import FAILED, SKIPPED, Expansion
from graphcrawl.model.reasons import HOST_DOWN, Reason
from graphcrawl.model.task import Fault, Retry

#: A host that still accepts connections is probed once this many pages in a row have failed.
PAGES_TO_SUSPECT = 8
_MOST_PAGES_TO_SUSPECT = 64
# It is probed sooner if this many pauses have not helped.
_PAUSES_TO_SUSPECT = 4
# Or a failing section, with healthy pages in between, would slow its host more and more.
_REPRIEVE = 100


class Verdict(Enum):
    """What to do about a failed request whose host may be down."""

    COUNT_RETRY = auto()  # the failure counts against the page's retries
    WAIT = auto()  # probe the host; the page's retries are not used up
    GIVE_UP = auto()


@dataclass(slots=True, eq=False)
class Health:
    """One server's recent failures, and the state of probing it."""

    has_answered: bool = False
    #: The requests that have failed since the host last answered, and when the first one did.
    faulted: set[object] = field(default_factory=set)
    since: float = math.inf
    #: How many failed requests trigger a probe. It doubles with each false alarm.
    threshold: int = PAGES_TO_SUSPECT
    #: How often a 503 without Retry-After has paused the host since it last answered.
    pauses: int = 0
    #: For how many more answers a bare 503 is put down to its page, after a false alarm.
    reprieve: int = 0
    probes: int = 0
    #: Whether a probe (a repeat request for a page that worked before) is in flight.
    is_probing: bool = False
    #: Whether the user has been told that the host is down.
    is_down: bool = False
    #: Once the host is given up on, the outcome for each of its pages that was never requested.
    give_up_outcome: Expansion | None = None

    def may_be_overloaded(self, tries: int) -> bool:
        """Whether a 503 without Retry-After suggests overload. Not if other pages just answered."""
        return not self.reprieve and (not tries or bool(self.faulted))

    def give_up(self, retry: Retry) -> None:
        """Set the outcome of the host's remaining pages.

        If the host was never reachable they fail, as broken links. Otherwise they are skipped.
        """
        reason = retry.failure.reason
        if self.has_answered or retry.fault is Fault.OVERLOADED:
            self.give_up_outcome = Expansion(
                SKIPPED, str(Reason(HOST_DOWN, reason)), transient=True
            )
        else:
            self.give_up_outcome = Expansion(FAILED, reason, transient=True)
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
        host.reprieve = _REPRIEVE if is_false_alarm else max(host.reprieve - 1, 0)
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
        if host.give_up_outcome:
            return Verdict.GIVE_UP
        host.faulted.add(request)
        host.since = min(host.since, now)
        patient = now - host.since < patience
        if retry.fault is Fault.OVERLOADED:
            if len(host.faulted) < host.threshold and host.pauses < _PAUSES_TO_SUSPECT:
                return Verdict.COUNT_RETRY
            if patient or not host.is_down:
                return Verdict.WAIT
            return (
                Verdict.GIVE_UP
                if len(host.faulted) >= 2 * PAGES_TO_SUSPECT
                else Verdict.COUNT_RETRY
            )
        if patient and (host.has_answered or self._network_seems_down(host, retry)):
            if host.has_answered:
                self._unreachable.add(host)
            return Verdict.WAIT
        if not (last_try or host.probes):
            return Verdict.COUNT_RETRY
        self._unreachable.discard(host)
        return Verdict.GIVE_UP

    def _network_seems_down(self, host: Health, retry: Retry) -> bool:
        """Whether our own network is to blame: no host has answered since this one failed."""
        silent_since = -math.inf < self._last_answer < host.since
        return silent_since and (retry.fault is Fault.OFFLINE or bool(self._unreachable))
