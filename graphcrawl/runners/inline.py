"""Runs jobs on the crawl's own thread, for code that is bound to that thread."""

from __future__ import annotations

import time
from collections import deque

from graphcrawl.model.task import DeferredParse
from graphcrawl.runners.base import Job, Report, guarded
from graphcrawl.sources.base import Executor


class InlineRunner:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._jobs: deque[Job] = deque()

    def room(self) -> float:
        return 1 - len(self._jobs)

    def submit(self, job: Job) -> None:
        self._jobs.append(job)

    def poll(self, timeout: float) -> list[Report]:
        if not self._jobs:
            if timeout:  # even a sleep of 0 gives up the CPU
                time.sleep(timeout)
            return []
        job = self._jobs.popleft()
        answer = guarded(self._executor.step, job.tasks[0])
        answer = guarded(answer.read) if isinstance(answer, DeferredParse) else answer
        return [Report(job.id, [(0, answer)], list(range(1, len(job.tasks))), last=True)]

    def stop(self) -> list[Report]:
        return []

    def close(self) -> None:
        self._executor.close()
