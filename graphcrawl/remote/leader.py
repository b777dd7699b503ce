"""The runner whose jobs go to remote workers.

Invariant: a job is given up only when it can no longer be sending a request, so that a host's
limits hold even if its worker is alive and cut off.
"""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from graphcrawl.model.errors import GraphcrawlError, SettingError
from graphcrawl.model.version import VERSION
from graphcrawl.remote.broker import GREETING_SECONDS
from graphcrawl.remote.channel import Channel
from graphcrawl.runners.base import Job, Report
from graphcrawl.runners.threads import REPLY_GRACE, ThreadRunner
from graphcrawl.serialization.codec import MODEL_RECORDS, Codec, CodecError
from graphcrawl.serialization.redaction import Redactor
from graphcrawl.sources.base import Executor, WorkerSpec

#: A task that no worker has begun after so many seconds expires.
EXPIRY = 2.0
#: A worker that has been silent for this many seconds gets no more jobs.
SILENCE = 3.0
_REVIEW_EVERY = 0.1
# A worker is sent this share of its capacity more, to start on while its reports are on their way.
_SPARE_JOBS = 0.5


@dataclass(eq=False)
class _Worker:
    name: str
    capacity: int = 0
    heard: float = -math.inf
    #: The worker's clock minus ours, underestimated by a message's latency.
    offset: float = 0.0
    jobs: int = 0

    @property
    def room(self) -> int:
        return max(self.capacity + int(_SPARE_JOBS * self.capacity) - self.jobs, 0)


@dataclass
class _Sent:
    worker: _Worker
    expires: float
    deadline: float
    unanswered: set[int]


class RemoteRunner:
    def __init__(
        self, url: str, executor: Executor, spec: WorkerSpec, notify: Callable[[str], None]
    ) -> None:
        module, settings, secrets, names = spec
        self._notify, self._channel = notify, Channel(url)
        redactor = Redactor(self._channel.crawl, secrets.values())
        self._codec = Codec(names | MODEL_RECORDS, redactor)
        hashes = {name: redactor.hash(secret) for name, secret in secrets.items() if secret}
        # Runs `on_leader` tasks: downloads belong on this machine, and stored bodies are here.
        self._threads = ThreadRunner(executor)
        self._mail: deque[tuple[float, bytes]] = deque()
        self._workers: dict[str, _Worker] = {}
        self._alive: list[_Worker] = []
        self._refusals: dict[str, str] = {}
        self._sent: dict[int, _Sent] = {}
        self._began = self._reviewed = time.monotonic()
        self._told: str | None = None
        try:
            text = self._codec.dumps(
                [VERSION, module, hashes, self._codec.dumps(redactor.hide(settings))]
            )
        except CodecError as error:
            raise SettingError(f"{error} cannot travel through Redis") from None
        self._channel.open(text, self._deliver)

    def _deliver(self, message: bytes) -> None:
        self._mail.append((time.monotonic(), message))
        self._threads.inbox.put(None)

    def room(self) -> float:
        return sum(each.room for each in self._alive)

    def submit(self, job: Job) -> None:
        if job.tasks[0].on_leader:
            self._threads.submit(job)
            return
        # A lane that stays with one worker can reuse its connection.
        worker = self._alive[job.lane % len(self._alive)]
        if worker.jobs >= worker.capacity:
            worker = max(self._alive, key=lambda each: (each.room > 0, each.capacity - each.jobs))
        try:
            text = self._codec.dumps([job.id, [replace(task, via=()) for task in job.tasks]])
        except CodecError as error:
            raise SettingError(f"{error} cannot travel through Redis") from None
        expires = time.monotonic() + EXPIRY
        deadline = max(task.deadline for task in job.tasks)
        self._sent[job.id] = _Sent(worker, expires, deadline, set(range(len(job.tasks))))
        worker.jobs += 1
        self._channel.send(worker.name, expires + worker.offset, text)

    def poll(self, timeout: float) -> list[Report]:
        # In a long run of commits, the channel's threads would wait 5 ms for the GIL after each
        # system call, and the workers would run out of jobs.
        time.sleep(0)
        reports = self._threads.poll(timeout)
        while self._mail:
            reports += self._read(*self._mail.popleft())
        # Check for silent workers only after reading the mail, in case this process was busy.
        if (now := time.monotonic()) - self._reviewed > _REVIEW_EVERY:
            self._reviewed = now
            reports += self._review(now)
        return reports

    def stop(self) -> list[Report]:
        reports, deadline = self._threads.stop(), time.monotonic() + 2 * REPLY_GRACE
        while self._sent and time.monotonic() < deadline:
            reports += self._threads.poll(REPLY_GRACE)
            while self._mail:
                reports += self._read(*self._mail.popleft())
        return reports

    def _read(self, arrived: float, message: bytes) -> list[Report]:
        try:
            name, news, answer = self._codec.loads(message)
        except (TypeError, ValueError) as error:
            raise GraphcrawlError(f"a worker's message cannot be read: {error}") from None
        if answer and "refusal" in answer:
            if self._refusals.setdefault(name, "") != answer["refusal"] and self._alive:
                self._notify(f"the worker {name} is refused: {answer['refusal']}")
            self._refusals[name] = answer["refusal"]
            return []
        worker = self._workers.get(name) or self._workers.setdefault(name, _Worker(name))
        worker.heard = arrived
        reports = []
        for report in (Report(*each) for each in news):
            if sent := self._sent.get(report.job):  # otherwise it was given up
                sent.unanswered.difference_update(report.returned, dict(report.answers))
                if report.last:
                    self._end(report.job)
                reports.append(report)
        return reports + (self._on_heartbeat_reply(worker, answer) if answer else [])

    def _on_heartbeat_reply(self, worker: _Worker, answer: dict[str, Any]) -> list[Report]:
        """Handle a worker's heartbeat reply, and requeue the expired jobs that it never got."""
        worker.offset = answer["clock"] - worker.heard
        worker.capacity = answer["capacity"]
        if worker not in self._alive:
            self._alive.append(worker)
        missing = [
            job
            for job, sent in self._sent.items()
            if sent.worker is worker and sent.expires < answer["sent"] and job not in answer["jobs"]
        ]
        return [Report(job, [], sorted(self._end(job).unanswered), last=True) for job in missing]

    def _review(self, now: float) -> list[Report]:
        for worker in [each for each in self._alive if now - each.heard > SILENCE]:
            self._alive.remove(worker)
            self._channel.drop_tasks(worker.name)
        overdue = [
            job
            for job, sent in self._sent.items()
            if now - sent.worker.heard > SILENCE
            and now > max(sent.expires, sent.worker.heard) + sent.deadline
        ]
        if now - self._began > EXPIRY:
            self._tell_of_workers()
        return list(map(self._give_up, overdue))

    def _give_up(self, job: int) -> Report:
        sent = self._end(job)
        # If Redis was down, requeue the tasks without counting a lost worker against them.
        is_blameless = self._channel.last_down > sent.expires - EXPIRY
        return Report(job, [], sorted(sent.unanswered) if is_blameless else [], last=True)

    def _tell_of_workers(self) -> None:
        if self._refusals and not self._workers:
            name, refusal = next(iter(self._refusals.items()))
            raise SettingError(f"no worker can run this crawl; {name} says: {refusal}")
        news = None
        if not self._alive:
            news = "no worker is alive; waiting for one (graphcrawl worker --redis URL)"
            if not self._channel.is_up:
                news = f"Redis at {self._channel.name} is down; waiting for it"
        if news != self._told:
            self._notify(news or "a worker has answered; going on")
            self._told = news

    def _end(self, job: int) -> _Sent:
        sent = self._sent.pop(job)
        sent.worker.jobs -= 1
        return sent

    def close(self) -> None:
        self._threads.close()
        for worker in self._workers.values():
            if worker.jobs and time.monotonic() - worker.heard > 2 * GREETING_SECONDS:
                self._channel.drop_tasks(worker.name)
        self._channel.close()
