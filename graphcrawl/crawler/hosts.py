"""What the scheduler knows of one host: its queue, its connections and its pace."""

from __future__ import annotations

import math
from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field
from typing import Any

from graphcrawl.crawler.outages import Health
from graphcrawl.model.expansion import Expansion
from graphcrawl.model.task import PROBE, Host, Task

# Where there is no delay, a job holds about this many seconds of requests.
_JOB_SECONDS = 0.04
_LARGEST_JOB = 32
_LONGEST_SLOWDOWN = 10.0
_RECOVERY = 0.8
_NEGLIGIBLE = 0.005


@dataclass(slots=True, eq=False)
class Entry:
    """A task on its way through the scheduler, from its first step to its outcome."""

    first: Task[Any]
    #: The task of its current step.
    task: Task[Any]
    #: If it is a prerequisite, such as robots.txt, the entries that wait for it.
    dependents: list[Entry] | None = None
    waits_for: Entry | None = None
    #: Whether commits are waiting for it.
    urgent: bool = False
    has_tab: bool = False
    #: How often its worker has died, a rate limit has refused it, and it has had to start over.
    losses: int = 0
    refusals: int = 0
    restarts: int = 0
    #: What its latest try met.
    failure: Expansion | None = None

    @property
    def is_probe(self) -> bool:
        return self.first.purpose == PROBE

    @property
    def under_way(self) -> bool:
        """Whether other work waits for it, so that it goes before its host's new tasks."""
        return self.urgent or not self.task.is_first or self.dependents is not None


@dataclass(slots=True, eq=False)
class HostQueue:
    policy: Host
    delay: float
    connections: int
    #: A lane is one of its connections, by a number that keeps it with one worker.
    free_lanes: list[int]
    queue: OrderedDict[Entry, None] = field(default_factory=OrderedDict)
    servers: defaultdict[str, Health] = field(default_factory=lambda: defaultdict(Health))
    #: Added to the delay when the host pushes back, and worn off by good answers.
    slowdown: float = 0.0
    last_start: float = -math.inf
    #: A job whose request may still be connecting. The delay counts from when it is sent.
    unsent: int | None = None
    paused_until: float = -math.inf
    seconds_per_request: float = _JOB_SECONDS
    #: Whether it is in the scheduler's heap of hosts that have work.
    is_scheduled: bool = False
    #: What to say of its pause, if a request has to wait for it.
    notice: str | None = None

    @property
    def name(self) -> str:
        return self.policy.name

    @property
    def gap(self) -> float:
        return self.delay + self.slowdown

    @property
    def ready_at(self) -> float:
        return max(self.last_start + self.gap, self.paused_until)

    @property
    def has_work(self) -> bool:
        # While it is down, one probe at a time.
        lanes_needed = self.connections if any(each.probes for each in self.servers.values()) else 1
        return bool(self.queue) and len(self.free_lanes) >= lanes_needed and self.unsent is None

    def take_batch(self, alone: bool) -> list[Entry]:
        """The entries of one job. Urgent and repeated ones travel alone."""
        size = 1
        is_troubled = any(each.faulted for each in self.servers.values())
        if not (alone or self.gap or self.policy.is_metered or is_troubled):
            fair_share = len(self.queue) // self.connections
            size = min(int(_JOB_SECONDS / self.seconds_per_request), fair_share, _LARGEST_JOB)
        first = self.queue.popitem(last=False)[0]
        batch = [first]
        while len(batch) < size and not (first.urgent or first.task.tries or first.losses):
            entry = next(iter(self.queue))
            if entry.losses or entry.task.on_leader != first.task.on_leader:
                break
            batch.append(self.queue.popitem(last=False)[0])
        return batch

    def note_pace(self, seconds: float, answers: int) -> None:
        pace = min(max(seconds / answers, 1e-6), _JOB_SECONDS) if answers else _JOB_SECONDS
        self.seconds_per_request = (self.seconds_per_request + pace) / 2

    def pause_until(self, moment: float) -> None:
        self.paused_until = max(self.paused_until, moment)

    def slow_down(self, least: float) -> None:
        self.slowdown = min(max(2 * self.slowdown, least, self.delay), _LONGEST_SLOWDOWN)

    def speed_up(self) -> None:
        self.slowdown = self.slowdown * _RECOVERY if self.slowdown > _NEGLIGIBLE else 0.0
