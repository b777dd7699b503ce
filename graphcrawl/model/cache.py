"""The seam between the prefetcher and a store."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, Protocol

from graphcrawl.model.expansion import Expansion
from graphcrawl.model.task import Continue, Task


class Lookup(Enum):
    HIT = auto()
    MISS = auto()
    #: Its node is stored, but as other redirects reached it.
    OTHER_CHAIN = auto()


class Cache(Protocol):
    def lookup(self, task: Task[Any]) -> Lookup:
        """Whether a task's outcome is stored. If only some of its steps are, it is moved on."""

    def get(self, tasks: Iterable[Task[Any]]) -> list[tuple[Task[Any], Expansion]]:
        """The stored outcomes of the first tasks: as many as are quick to read, one or more."""

    def put(self, task: Task[Any], answer: Expansion | Continue) -> Expansion | Continue:
        """Keep an answer and return it, or the earlier one if it says that nothing changed."""

    def prepare(self, tasks: list[Task[Any]]) -> None:
        """Called before these are run. Write what was put, and give them bodies or validators."""
