"""What the scheduler knows of one host: its queue, its connections and its pace."""

from __future__ import annotations

import math
from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field

from graphcrawl.crawler.outages import Health
from graphcrawl.sources.base import LOCAL, Request
from graphcrawl.traversal.expansion import Expansion, Node

# Where there is no delay, a job holds about this many seconds of requests.
_JOB_SECONDS = 0.04
_LARGEST_JOB = 32
_LONGEST_SLOWDOWN = 10.0
_RECOVERY = 0.8
_NEGLIGIBLE = 0.005


@dataclass(slots=True, eq=False)
class Task:
    request: Request
    key: Node | None = None
    #: The gate whose rules this task fetches, if it is not for a node.
    opens: str | None = None
    losses: int = 0
    #: Commits are waiting for it.
    urgent: bool = False
    continues: bool = False
    has_tab: bool = False
    #: How often a later step has sent it back to its first request.
    refetches: int = 0
    #: The rate limits that its request has met.
    refusals: int = 0
    #: It asks again for a page that was good, to tell whether the host is down.
    is_probe: bool = False
    #: What its latest request met.
    failure: Expansion | None = None

    @property
    def under_way(self) -> bool:
        return self.urgent or self.continues or self.is_probe or self.opens is not None


@dataclass(slots=True, eq=False)
class Host:
    name: str
    delay: float
    free_lanes: list[int]
    connections: int
    is_metered: bool
    queue: OrderedDict[Task, None] = field(default_factory=OrderedDict)
    servers: defaultdict[str, Health] = field(default_factory=lambda: defaultdict(Health))
    #: Added to the delay when the host pushes back, and worn off by good answers.
    slowdown: float = 0.0
    last_start: float = -math.inf
    #: A job whose request may still be connecting. The delay counts from when it is sent.
    unsent: int | None = None
    paused_until: float = -math.inf
    seconds_per_request: float = _JOB_SECONDS
    in_line: bool = False
    #: What to say of its pause, if a request has to wait for it.
    notice: str | None = None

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

    def next_tasks(self, alone: bool) -> list[Task]:
        """The tasks of one job. Urgent and repeated ones travel alone."""
        size = 1
        if not (alone or self.gap or self.is_metered or self.name == LOCAL) and not any(
            each.faulted for each in self.servers.values()
        ):
            fair_share = len(self.queue) // self.connections
            size = min(int(_JOB_SECONDS / self.seconds_per_request), fair_share, _LARGEST_JOB)
        tasks = [self.queue.popitem(last=False)[0]]
        if not (tasks[0].urgent or tasks[0].request.tries or tasks[0].losses):
            stays = tasks[0].request.stays
            while len(tasks) < size:
                if (task := next(iter(self.queue))).losses or task.request.stays != stays:
                    break
                tasks.append(self.queue.popitem(last=False)[0])
        return tasks

    def note_pace(self, seconds: float, answers: int) -> None:
        pace = min(max(seconds / answers, 1e-6), _JOB_SECONDS) if answers else _JOB_SECONDS
        self.seconds_per_request = (self.seconds_per_request + pace) / 2

    def slow_down(self, least: float) -> None:
        self.slowdown = min(max(2 * self.slowdown, least, self.delay), _LONGEST_SLOWDOWN)

    def speed_up(self) -> None:
        self.slowdown = self.slowdown * _RECOVERY if self.slowdown > _NEGLIGIBLE else 0.0
