"""Runs jobs on threads of this process."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

from graphcrawl.crawler.runners.base import Job, Report
from graphcrawl.sources.base import Answer, Request, Step
from graphcrawl.traversal.expansion import FAILED, Expansion

T = TypeVar("T")

#: A job that has run this long gives back the requests that it has not started.
PATIENCE = 0.1


class _Running:
    def __init__(self, job: Job) -> None:
        self.id = job.id
        self.started = time.monotonic()
        self.todo = deque(enumerate(job.requests))
        self.done: deque[tuple[int, Answer]] = deque()

    def report(self, *, last: bool) -> Report:
        returned = [index for index, _ in _drain(self.todo)]
        seconds = time.monotonic() - self.started
        return Report(self.id, list(_drain(self.done)), returned, last, seconds)


def _drain(items: deque[T]) -> Iterator[T]:
    # Two threads may drain at once, so looking before popping would race.
    with suppress(IndexError):
        while True:
            yield items.popleft()


class ThreadRunner:
    """Not a ThreadPoolExecutor, which makes Ctrl-C and exit wait for a hanging connect."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._jobs: SimpleQueue[_Running | None] = SimpleQueue()
        #: Finished jobs. Another runner may add its reports, to wake the same `poll`.
        self.inbox: SimpleQueue[_Running | Report] = SimpleQueue()
        self._running: dict[int, _Running] = {}
        self._threads = 0
        self._next_sweep = 0.0

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def submit(self, job: Job) -> None:
        running = self._running[job.id] = _Running(job)
        if len(self._running) > self._threads:
            self._threads += 1
            Thread(target=self._work, name="graphcrawl-step", daemon=True).start()
        self._jobs.put(running)

    def poll(self, timeout: float) -> list[Report]:
        arrivals = []
        with suppress(Empty):
            arrivals.append(self.inbox.get(timeout=min(timeout, PATIENCE / 2)))
        while not self.inbox.empty():
            arrivals.append(self.inbox.get())
        reports = [
            each if isinstance(each, Report) else self._running.pop(each.id).report(last=True)
            for each in arrivals
        ]
        return reports + self._sweep()

    def _sweep(self) -> list[Report]:
        now = time.monotonic()
        if now < self._next_sweep:
            return []
        self._next_sweep = now + PATIENCE / 2
        return [
            running.report(last=False)
            for running in list(self._running.values())
            if now - running.started > PATIENCE and (running.todo or running.done)
        ]

    def _work(self) -> None:
        while running := self._jobs.get():
            for index, request in _drain(running.todo):
                running.done.append((index, self._answer(request)))
            self.inbox.put(running)

    def _answer(self, request: Request) -> Answer:
        try:
            return self._step(request)
        except BaseException as error:  # a panic in a Rust library is no Exception
            return Expansion(FAILED, f"error: {type(error).__name__}: {error}")

    def close(self) -> None:
        for running in self._running.values():
            running.todo.clear()
        for _ in range(self._threads):
            self._jobs.put(None)
        self._step.close()
