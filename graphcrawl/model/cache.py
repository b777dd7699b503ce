"""The interface between the prefetcher and a store."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, Protocol

from graphcrawl.model.expansion import Expansion
from graphcrawl.model.task import Continue, Task


class Lookup(Enum):
    HIT = auto()
    MISS = auto()
    #: The node is stored, but for a different redirect chain (`Task.chain`).
    OTHER_CHAIN = auto()


class Cache(Protocol):
    def lookup(self, task: Task[Any]) -> Lookup:
        """Whether a task's outcome is stored. A partly done task is advanced to its checkpoint."""

    def get(self, tasks: Iterable[Task[Any]]) -> list[tuple[Task[Any], Expansion]]:
        """The stored outcomes of a batch of one or more tasks from the start of `tasks`."""

    def put(self, task: Task[Any], answer: Expansion | Continue) -> Expansion | Continue:
        """Store an answer and return it. For an UNCHANGED answer, return the earlier run's."""

    def prepare(self, tasks: list[Task[Any]]) -> None:
        """Before `tasks` run, flush pending writes and attach stored bodies or validators."""
