"""Decides when each request is sent. It owns every wait, retry and robots.txt decision.

It does no I/O and reads no clock: the caller passes `now`.

Invariants:
- A host has at most `connections` jobs running, and starts requests at least `delay` apart.
- No request is sent before the rules at its gate have allowed it.
- Every node that is added comes out of `finished` exactly once.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections import OrderedDict
from dataclasses import dataclass, field

from graphcrawl.crawler.runners.base import Job, Report
from graphcrawl.sources.base import Answer, Continue, Reader, Request, Retry, Rules
from graphcrawl.traversal.expansion import FAILED, Expansion, Node

FIRST_BACKOFF = 0.5
LONGEST_PAUSE = 120.0
# A page that crashes its worker must end, and its neighbours must not end with it.
_MOST_LOSSES = 2
# Where there is no delay, a job holds about this many seconds of requests.
_JOB_SECONDS = 0.04
_LARGEST_JOB = 32


@dataclass(slots=True, eq=False)
class _Task:
    request: Request
    node: Node | None = None
    #: The gate whose rules this task fetches, if it is not for a node.
    opens: str | None = None
    tries: int = 0
    losses: int = 0
    urgent: bool = False


@dataclass(slots=True, eq=False)
class _Host:
    delay: float
    free_lanes: list[int]
    connections: int
    queue: OrderedDict[_Task, None] = field(default_factory=OrderedDict)
    last_start: float = -math.inf
    paused_until: float = -math.inf
    seconds_per_request: float = _JOB_SECONDS
    in_line: bool = False

    @property
    def ready_at(self) -> float:
        return max(self.last_start + self.delay, self.paused_until)

    def next_tasks(self) -> list[_Task]:
        """The tasks of one job. Urgent and repeated ones travel alone."""
        size = 1
        if not self.delay:
            fair_share = len(self.queue) // self.connections
            size = min(int(_JOB_SECONDS / self.seconds_per_request), fair_share, _LARGEST_JOB)
        tasks = [self.queue.popitem(last=False)[0]]
        if not (tasks[0].urgent or tasks[0].tries or tasks[0].losses):
            while len(tasks) < size and not next(iter(self.queue)).losses:
                tasks.append(self.queue.popitem(last=False)[0])
        return tasks


class Scheduler:
    def __init__(self, reader: Reader, concurrency: int) -> None:
        self._reader = reader
        self._concurrency = concurrency
        self._hosts: dict[str, _Host] = {}
        self._tasks: dict[Node, _Task] = {}
        self._rules: dict[str, Rules] = {}
        self._held: dict[str, list[_Task]] = {}
        self._line: list[tuple[float, int, _Host]] = []
        self._retries: list[tuple[float, int, _Task]] = []
        self._running: dict[int, tuple[_Host, int, dict[int, _Task]]] = {}
        self._serial = itertools.count()
        #: The caller empties this.
        self.finished: list[tuple[Node, Expansion]] = []

    def backlog(self) -> int:
        return len(self._tasks)

    def add(self, request: Request) -> None:
        task = self._tasks[request.node] = _Task(request, request.node)
        self._admit(task)

    def hurry(self, node: Node) -> None:
        """Send `node` before its host's other requests: commits are waiting for it."""
        task = self._tasks.get(node)
        if task and not task.urgent:
            task.urgent = True
            if task in (queue := self._host(task).queue):
                queue.move_to_end(task, last=False)

    def wait_for(self, node: Node, now: float) -> float:
        """The least time until the host of `node` may be asked again."""
        task = self._tasks.get(node)
        return max(0.0, self._host(task).ready_at - now) if task else 0.0

    def dispatch(self, now: float) -> list[Job]:
        """The jobs that may start now."""
        while self._retries and self._retries[0][0] <= now:
            self._enqueue(heapq.heappop(self._retries)[2], front=True)
        jobs = []
        while self._line and self._line[0][0] <= now and len(self._running) < self._concurrency:
            host = heapq.heappop(self._line)[2]
            host.in_line = False
            if host.ready_at <= now:  # it may have been paused since it joined the line
                jobs.append(self._start(host, now))
            self._line_up(host)
        return jobs

    def next_wake(self) -> float:
        """When `dispatch` may next have work, if no report comes first."""
        retry = self._retries[0][0] if self._retries else math.inf
        if self._line and len(self._running) < self._concurrency:
            return min(retry, self._line[0][0])
        return retry

    def receive(self, report: Report, now: float) -> None:
        host, lane, tasks = self._running[report.job]
        for index in reversed(report.returned):
            self._enqueue(tasks.pop(index), front=True)
        for index, answer in report.answers:
            self._settle(tasks.pop(index), answer, host, now)
        if report.last:
            pace = report.seconds / len(report.answers) if report.answers else _JOB_SECONDS
            pace = min(max(pace, 1e-6), _JOB_SECONDS)
            host.seconds_per_request = (host.seconds_per_request + pace) / 2
            for task in tasks.values():
                self._lose(task)
            del self._running[report.job]
            host.free_lanes.append(lane)
            self._line_up(host)

    def _host(self, task: _Task) -> _Host:
        name = task.request.host
        if name not in self._hosts:
            politeness = self._reader.politeness(name)
            connections = min(politeness.connections, self._concurrency)
            first = len(self._hosts)  # so that hosts with one lane spread over the workers
            lanes = list(reversed(range(first, first + connections)))
            self._hosts[name] = _Host(politeness.delay, lanes, connections)
        return self._hosts[name]

    def _admit(self, task: _Task) -> None:
        gate = task.request.gate
        if gate is None:
            self._enqueue(task, front=True)
        elif gate in self._rules:
            if verdict := self._rules[gate].verdict(task.request):
                self._finish(task, verdict)
            else:
                self._enqueue(task, front=task.urgent)
        elif gate in self._held:
            self._held[gate].append(task)
        else:
            self._held[gate] = [task]
            self._admit(_Task(self._reader.gate_request(task.request), opens=gate))

    def _enqueue(self, task: _Task, *, front: bool) -> None:
        host = self._host(task)
        host.queue[task] = None
        if front:
            host.queue.move_to_end(task, last=False)
        self._line_up(host)

    def _line_up(self, host: _Host) -> None:
        if host.queue and host.free_lanes and not host.in_line:
            host.in_line = True
            heapq.heappush(self._line, (host.ready_at, next(self._serial), host))

    def _start(self, host: _Host, now: float) -> Job:
        tasks = host.next_tasks()
        host.last_start = now
        job = Job(next(self._serial), host.free_lanes.pop(), [task.request for task in tasks])
        self._running[job.id] = host, job.lane, dict(enumerate(tasks))
        return job

    def _settle(self, task: _Task, answer: Answer, host: _Host, now: float) -> None:
        if isinstance(answer, Expansion):
            self._finish(task, answer)
        elif isinstance(answer, Continue):
            task.request, task.tries = answer.request, 0
            self._admit(task)
        else:
            self._retry(task, answer, host, now)

    def _retry(self, task: _Task, answer: Retry, host: _Host, now: float) -> None:
        backoff = FIRST_BACKOFF * 2 ** min(task.tries, 10)
        resume = now + min(backoff if answer.after is None else answer.after, LONGEST_PAUSE)
        if answer.pause_host:
            host.paused_until = max(host.paused_until, resume)
        if task.tries >= self._reader.retries:
            self._finish(task, answer.failure)
        else:
            task.tries += 1
            heapq.heappush(self._retries, (resume, next(self._serial), task))

    def _lose(self, task: _Task) -> None:
        task.losses += 1
        if task.losses > _MOST_LOSSES:
            self._finish(task, Expansion(FAILED, "worker lost"))
        else:
            self._enqueue(task, front=True)

    def _finish(self, task: _Task, expansion: Expansion) -> None:
        if task.opens is None:
            del self._tasks[task.node]
            self.finished.append((task.node, expansion))
            return
        rules = self._rules[task.opens] = self._reader.rules(expansion)
        held = self._held.pop(task.opens)
        host = self._host(held[0])
        host.delay = max(host.delay, rules.delay)
        for each in held:
            self._admit(each)
