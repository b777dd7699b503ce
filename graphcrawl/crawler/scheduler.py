"""Decides when each request is sent. It owns every wait, retry and robots.txt decision.

It does no I/O and reads no clock: the caller passes `now`.

Invariants:
- A host has at most `connections` jobs running, and its requests are sent at least `delay` apart.
- No gated request is sent before its server's rules have allowed it.
- Every key that is added comes out of `finished` exactly once, unless `error` ends the crawl.
- A request that is not idempotent is sent again only if it cannot have been processed.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections import deque
from dataclasses import replace

from graphcrawl.crawler.hosts import Host, Task
from graphcrawl.crawler.outages import Health, Outages, Verdict
from graphcrawl.crawler.runners.base import Job, Report
from graphcrawl.errors import GraphcrawlError
from graphcrawl.sources.base import LOCAL, Answer, Continue, Fault, Reader, Request, Retry, Rules
from graphcrawl.traversal.expansion import FAILED, Expansion, Node
from graphcrawl.words import duration

FIRST_BACKOFF = 0.5
LONGEST_PAUSE = 120.0
#: For a rate limit that does not say when it ends. It doubles each time.
FIRST_QUOTA_WAIT = 60.0
_LONGEST_QUOTA_WAIT = 3900.0
_MOST_REFUSALS = 6
_LONGEST_BETWEEN_PROBES = 10.0
_PAUSE_WORTH_TELLING = 5.0
# A page that crashes its worker must end, and its neighbours must not end with it.
_MOST_LOSSES = 2
_MOST_SHORTAGES = 10


class Scheduler:
    def __init__(self, reader: Reader, concurrency: int) -> None:
        self._reader = reader
        self._concurrency = concurrency
        self._most_running: float = concurrency
        self._hosts: dict[str, Host] = {}
        self._outages = Outages(reader.max_outage)
        self._tasks: dict[Node, Task] = {}
        self._rules: dict[str, Rules] = {}
        self._held: dict[str, list[Task]] = {}
        self._line: list[tuple[float, int, Host]] = []
        self._retries: list[tuple[float, int, Task]] = []
        self._running: dict[int, tuple[Host, int, dict[int, Task]]] = {}
        self._serial = itertools.count()
        self._openers: dict[str, Task] = {}
        self._shortages = 0
        self.holding = False
        #: Why the crawl cannot go on. It is not raised here, so that no other answer is lost.
        self.error: GraphcrawlError | None = None
        #: The caller empties these four.
        self.continued: list[tuple[Node, Continue]] = []
        self.retried: list[tuple[Node, str | None]] = []
        self.finished: deque[tuple[Node, Expansion]] = deque()
        self.notices: list[str] = []

    def backlog(self) -> int:
        return len(self._tasks)

    def queued_at(self, host: str) -> int:
        return len(self._hosts[host].queue) if host in self._hosts else 0

    def add(self, key: Node, request: Request) -> None:
        task = self._tasks[key] = Task(request, key)
        self._admit(task)

    def hurry(self, key: Node) -> None:
        """Send this before its host's other requests: commits are waiting for it."""
        task = self._tasks.get(key)
        if task:
            task.urgent = True
            if self._host(task).servers[task.request.server].is_probing:
                return
            for each in task, self._openers.get(task.request.server):
                if each and each in (host := self._host(each)).queue:
                    host.queue.move_to_end(each, last=False)
                    self._line_up(host)

    def hold_back(self, too_much_waits: bool) -> None:
        """While too much waits, to be committed or to be rendered, start only what is under way."""
        local = self._hosts.get(LOCAL)
        holding = too_much_waits or (local is not None and len(local.queue) > local.connections)
        was_holding, self.holding = self.holding, holding
        if was_holding and not holding:
            for host in self._hosts.values():
                self._line_up(host)

    def _may_start(self, host: Host) -> bool:
        return host.has_work and (not self.holding or next(iter(host.queue)).under_way)

    def wait_for(self, key: Node, now: float) -> float:
        """The least time until its host may be asked again."""
        task = self._tasks.get(key)
        return max(0.0, self._host(task).ready_at - now) if task else 0.0

    def dispatch(self, now: float, room: float = math.inf) -> list[Job]:
        """The jobs that may start now, if the runner has `room` for them."""
        self._most_running = min(self._concurrency, len(self._running) + room)
        while self._retries and self._retries[0][0] <= now:
            self._enqueue(heapq.heappop(self._retries)[2], front=True)
        jobs = []
        while self._line and self._line[0][0] <= now and len(self._running) < self._most_running:
            host = heapq.heappop(self._line)[2]
            host.in_line = False
            if (
                self._may_start(host) and host.ready_at <= now
            ):  # things change while it stands in line
                jobs.append(self._start(host, now))
            self._line_up(host)
        return jobs

    def keys(self, job: Job) -> list[Node]:
        """What each request of a job that has just started is for."""
        return [task.key for task in self._running[job.id][2].values()]

    def next_wake(self) -> float:
        """When `dispatch` may next have work, if no report comes first."""
        retry = self._retries[0][0] if self._retries else math.inf
        if self._line and len(self._running) < self._most_running:
            return min(retry, self._line[0][0])
        return retry

    def receive(self, report: Report, now: float) -> None:
        host, lane, tasks = self._running[report.job]
        if host.unsent == report.job:
            host.unsent, host.last_start = None, now
        for index in reversed(report.returned):
            self._enqueue(tasks.pop(index), front=True)
        for index, answer in report.answers:
            self._settle(tasks.pop(index), answer, host, now)
        if report.last:
            host.note_pace(report.seconds, len(report.answers))
            for task in tasks.values():
                self._lose(task)
            del self._running[report.job]
            host.free_lanes.append(lane)
        self._line_up(host)

    def _host(self, task: Task) -> Host:
        name = task.request.host
        if name not in self._hosts:
            politeness = self._reader.politeness(name)
            connections = min(politeness.connections, self._concurrency)
            first = len(self._hosts)  # so that hosts with one lane spread over the workers
            lanes = list(reversed(range(first, first + connections)))
            self._hosts[name] = Host(
                name, politeness.delay, lanes, connections, politeness.is_metered
            )
        return self._hosts[name]

    def _admit(self, task: Task) -> None:
        gate = task.request.server
        if not task.request.gated:
            self._enqueue(task, front=task.under_way)
        elif gate in self._rules:
            if verdict := self._rules[gate].verdict(task.request):
                self._finish(task, verdict)
            else:
                self._enqueue(task, front=task.under_way)
        elif gate in self._held:
            self._held[gate].append(task)
        else:
            self._held[gate] = [task]
            opener = self._openers[gate] = Task(self._reader.gate_request(task.request), opens=gate)
            self._admit(opener)

    def _enqueue(self, task: Task, *, front: bool) -> None:
        host = self._host(task)
        if fate := host.servers[task.request.server].fate:
            failure = task.failure or fate
            self._finish(task, replace(failure, attributes={**failure.attributes}, unanswered=True))
            return
        host.queue[task] = None
        if front and (task.is_probe or not host.servers[task.request.server].is_probing):
            host.queue.move_to_end(task, last=False)
        self._line_up(host)

    def _line_up(self, host: Host) -> None:
        if not host.in_line and self._may_start(host):
            host.in_line = True
            if host.notice:
                self.notices.append(host.notice)
                host.notice = None
            heapq.heappush(self._line, (host.ready_at, next(self._serial), host))

    def _start(self, host: Host, now: float) -> Job:
        tasks = host.next_tasks(alone=self.holding)
        requests = [task.request for task in tasks]
        # The rules at a gate may bring a delay, which then counts from this request.
        paced = bool(host.gap) or tasks[0].opens is not None
        job = Job(next(self._serial), host.free_lanes.pop(), requests, paced)
        host.last_start, host.unsent = now, job.id if paced else None
        self._running[job.id] = host, job.lane, dict(enumerate(tasks))
        return job

    def _settle(self, task: Task, answer: Answer, host: Host, now: float) -> None:
        if isinstance(answer, Retry) and answer.fault is Fault.SHORTAGE:
            self._make_do_with_less(task, answer, now)
            return
        self._shortages = 0
        health = host.servers[task.request.server]
        health.is_probing &= not task.is_probe
        if not isinstance(answer, Retry) or answer.fault in (Fault.PAGE, Fault.QUOTA):
            host.notice = None
            if health.is_down:
                self.notices.append(f"{host.name} is back")
                host.slowdown = min(host.slowdown, FIRST_BACKOFF)
            elif task.is_probe:  # only some of its pages fail
                host.slowdown = 0.0
            if host.name != LOCAL:
                self._outages.answered(health, now, task.is_probe)
            host.speed_up()
            if task.is_probe:
                return
        if not isinstance(answer, Retry) and answer.pause:
            self._wait_for_quota(host, answer.pause, now)
        if isinstance(answer, Expansion):
            self._finish(task, answer)
        elif isinstance(answer, Continue):
            if task.opens is None:
                self.continued.append((task.key, answer))
            self._continue(task, self._reader.resume(answer.request))
        elif answer.fault is not Fault.QUOTA:
            self._retry(task, answer, host, now)
        elif task.refusals == _MOST_REFUSALS:
            self._finish(task, answer.failure)
        else:
            self._wait_for_quota(host, answer.after or FIRST_QUOTA_WAIT * 2**task.refusals, now)
            task.refusals += 1
            self.retried.append((task.request.node, answer.failure.reason))
            self._enqueue(task, front=True)

    def _make_do_with_less(self, task: Task, retry: Retry, now: float) -> None:
        """Our own lack of files or memory is no fault of the page, which uses up no try."""
        self._concurrency = max(1, min(self._concurrency, len(self._running) - 1))
        self._shortages += len(self._running) == 1
        if self._shortages > _MOST_SHORTAGES:
            self.error = GraphcrawlError(f"this machine cannot go on: {retry.failure.reason}")
        heapq.heappush(self._retries, (now + FIRST_BACKOFF, next(self._serial), task))

    def _wait_for_quota(self, host: Host, seconds: float, now: float) -> None:
        seconds = min(seconds, _LONGEST_QUOTA_WAIT)
        host.paused_until = max(host.paused_until, now + seconds)
        host.notice = f"the rate limit of {host.name} is reached; waiting {duration(seconds)}"

    def _continue(self, task: Task, request: Request) -> None:
        task.request, task.continues, task.refusals, task.failure = request, True, 0, None
        if request.host == LOCAL and not task.has_tab:  # the open tabs finish before another opens
            task.has_tab = True
            self._enqueue(task, front=task.urgent)
        else:
            self._admit(task)

    def _retry(self, task: Task, retry: Retry, host: Host, now: float) -> None:
        if retry.request:
            task.request = self._reader.resume(replace(retry.request, tries=task.refetches))
            task.refetches += 1
            host = self._host(task)
        tries, health = task.request.tries, host.servers[task.request.server]
        wait = min(retry.after or FIRST_BACKOFF * 2 ** min(tries, 10), LONGEST_PAUSE)
        if retry.is_refusal or (retry.pause_host and health.may_be_overloaded(tries)):
            health.pauses += not retry.is_refusal and host.paused_until <= now
            self._push_back(host, retry, wait, now)
        may_resend = not task.is_probe and (task.request.idempotent or retry.was_not_processed)
        last_try = tries >= self._reader.retries or retry.final or not may_resend
        task.failure, verdict = retry.failure, Verdict.CHARGE
        if retry.fault is not Fault.PAGE:
            verdict = self._outages.judge(health, task, retry, last_try, now)
        if verdict is Verdict.WAIT:
            self._probe(task, host, retry, now)
        elif verdict is Verdict.GIVE_UP:
            self._give_up(host, health, retry)
            retry.failure.unanswered = True
        if not may_resend or verdict is Verdict.GIVE_UP or (verdict is Verdict.CHARGE and last_try):
            self._finish(task, retry.failure)
            return
        self.retried.append((task.request.node, retry.failure.reason))
        if verdict is Verdict.WAIT:
            self._enqueue(task, front=False)  # each probe is another page, in case this one is bad
        else:
            task.request.tries += 1
            heapq.heappush(self._retries, (now + wait, next(self._serial), task))

    def _push_back(self, host: Host, retry: Retry, wait: float, now: float) -> None:
        if host.paused_until <= now:  # replies that were already on their way count as one
            host.slow_down(FIRST_BACKOFF / 4)
            if retry.after and retry.after >= _PAUSE_WORTH_TELLING:
                capped = f", not the {retry.after:,.0f} s asked" if retry.after > wait else ""
                self.notices.append(
                    f"pausing {host.name} for {wait:.0f} s{capped}: {retry.failure.reason}"
                )
        host.paused_until = max(host.paused_until, now + wait)

    def _probe(self, task: Task, host: Host, retry: Retry, now: float) -> None:
        """Have the host asked one request at a time, until it answers or is given up.

        If it accepts connections, a page that was good tells its outage from a failing section.
        Such pages take turns with those in the queue.
        """
        health = host.servers[task.request.server]
        if health.is_probing:  # this reply was already on its way
            return
        may_be_section = retry.fault is Fault.STRAINED and not (retry.is_refusal or task.is_probe)
        if may_be_section and (request := self._reader.probe(task.request, health.probes // 2)):
            health.is_probing = True
            self._enqueue(Task(request, is_probe=True), front=True)
            if not health.probes:
                health.probes = 1
                return
        give_up_at = health.since + self._outages.patience
        if not health.is_down:
            cause, seconds = retry.failure.reason, max(math.ceil(give_up_at - now), 0)
            self.notices.append(f"{host.name} is down ({cause}); trying for {seconds} s")
        if host.paused_until <= now or not health.is_down:
            health.probes += 1
        health.is_down = True
        wait = min(FIRST_BACKOFF * 2 ** min(health.probes - 1, 10), _LONGEST_BETWEEN_PROBES)
        host.paused_until = max(host.paused_until, min(now + wait, give_up_at))

    def _give_up(self, host: Host, health: Health, retry: Retry) -> None:
        if health.is_down:
            self.notices.append(f"gave up on {host.name}")
        if not health.fate:
            health.give_up(retry)
        waiting = list(host.queue)
        host.queue.clear()
        for task in waiting:
            self._enqueue(task, front=False)

    def _lose(self, task: Task) -> None:
        task.losses += 1
        if task.losses > _MOST_LOSSES or not task.request.idempotent:
            self._finish(task, Expansion(FAILED, "worker lost", unanswered=True))
        else:
            self._enqueue(task, front=True)

    def _finish(self, task: Task, expansion: Expansion) -> None:
        if task.is_probe:
            self._host(task).servers[task.request.server].is_probing = False
            return
        if task.opens is None:
            try:
                outcome = self._reader.conclude(task.request, expansion)
            except GraphcrawlError as error:
                self.error = self.error or error
                return
            if isinstance(outcome, Request):
                self._continue(task, outcome)
            else:
                del self._tasks[task.key]
                self.finished.append((task.key, outcome))
            return
        if task.continues:
            expansion.attributes["redirected"] = True
        rules = self._rules[task.opens] = self._reader.rules(task.opens, expansion)
        held = self._held.pop(task.opens)
        del self._openers[task.opens]
        host = self._host(held[0])
        host.delay = max(host.delay, rules.delay)
        for each in held:
            self._admit(each)
