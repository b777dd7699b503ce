"""Runs the web's tasks, in any process."""

from __future__ import annotations

from typing import Any

from graphcrawl.model.task import Answer, DeferredParse, Task
from graphcrawl.sources.base import Executor
from graphcrawl.sources.web.fetches.base import Fetch, FetchContext
from graphcrawl.sources.web.settings import WebSettings
from graphcrawl.util import cpu_lock


class WebExecutor(FetchContext, Executor):
    keeps_cpu_lock = True

    def step(self, task: Task[Fetch]) -> Answer | DeferredParse:
        if not task.payload.may_block(self):
            return task.payload.run(self, task)
        with cpu_lock.released():
            return task.payload.run(self, task)

    def close(self) -> None:
        self.client.close()
        if self.browser:
            self.browser.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return build, (self.settings.for_steps(), self.terms, self.is_stored, self.keeps_bodies)


def build(
    settings: dict[str, Any], terms: tuple[str, ...], is_stored: bool, keeps_bodies: bool
) -> WebExecutor:
    """Rebuild the executor in a worker process, from the settings that the leader sends."""
    executor = WebExecutor(WebSettings(**settings), terms)
    executor.is_stored, executor.keeps_bodies = is_stored, keeps_bodies
    return executor
