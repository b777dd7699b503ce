"""What the sources that a path search can read in both directions have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from graphcrawl.model.expansion import Node
from graphcrawl.model.task import PAGE, Payload, Task
from graphcrawl.sources.base import Interceptor
from graphcrawl.traversal.direction import opposite


class Directions(Interceptor):
    """Says which way to read each node, and keeps a store from mixing up a node's two lists."""

    def __init__(self, usual: str) -> None:
        self._usual = usual
        #: A path search replaces this.
        self.is_backward: Callable[[], bool] = lambda: False
        #: What a store knows the backward lists by. If it changes, they are read again.
        self.mark = "backward"
        self._turned: set[Node] = set()

    def of(self, node: Node) -> str:
        """The direction in which to read `node`, which the search has just chosen."""
        if self.is_backward() and self._usual != "both":
            self._turned.add(node)
            return opposite(self._usual)
        return self._usual

    def marked(self, task: Task[Payload]) -> Task[Payload]:
        # Not `variant`, which a store ignores for a failure, though that may hold part of a list.
        if task.purpose == PAGE and task.node in self._turned:
            task.chain = self.mark
        return task

    def before(self, task: Task[Any]) -> None:
        self.marked(task)  # a node's later steps are new tasks
