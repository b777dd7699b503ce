"""One side of a path search: its distances from one end, and the nodes that it has yet to read."""

from __future__ import annotations

import heapq
import math
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping

from graphcrawl.model.expansion import QUEUED, Graph, ListSize, Node
from graphcrawl.model.reasons import ASSET
from graphcrawl.traversal.digraph import dicts_of
from graphcrawl.traversal.direction import step_length


class Side:
    """A breadth-first search in which a redirect has length 0.

    Within a level, the lists that promise most entries for a request come first, and then the
    nodes that most lists have named: hubs are the likeliest to touch the other side.
    """

    def __init__(
        self, graph: Graph, rank: Mapping[Node, int], size: Callable[[Node], ListSize]
    ) -> None:
        self._nodes, self._steps, *_ = dicts_of(graph)
        self._rank, self._size = rank, size
        self.distance: dict[Node, int] = {}
        #: The nodes whose list this side has read.
        self.read: set[Node] = set()
        self._parent: dict[Node, Node] = {}
        self._mentions: Counter[Node] = Counter()
        self._heap: list[tuple[int, float, int, int, Node]] = []
        # Each unread node's level and requests, and the sum of those requests by level.
        self._unread: dict[Node, tuple[int, int]] = {}
        self._requests: Counter[int] = Counter()
        self._last_level = 0

    def begin_at(self, end: Node) -> None:
        self.distance[end] = 0
        self._parent.pop(end, None)
        self.queue(end)

    def queue(self, node: Node) -> None:
        """Put a node in its level, if this side has reached it and it can still be read."""
        if node in self.distance and self._nodes[node]["state"] == QUEUED:
            self.drop(node)
            level, (entries, requests) = self.distance[node], self._size(node)
            self._unread[node] = level, requests
            self._requests[level] += requests
            entry = level, -entries / requests, -self._mentions[node], self._rank[node], node
            heapq.heappush(self._heap, entry)

    def readmit(self, node: Node) -> None:
        """Queue a node that was skipped until now."""
        if node not in self._unread:
            self.read.discard(node)
            self.queue(node)

    def drop(self, node: Node) -> None:
        if node in self._unread:
            level, requests = self._unread.pop(node)
            self._requests[level] -= requests

    def extend(self, node: Node) -> Iterator[Node]:
        """Take in the list of `node`. Yield each node whose distance this sets or shortens."""
        self.read.add(node)
        self._last_level = self.distance[node]
        self._mentions.update(self._steps[node].keys())
        pending = deque([node])
        while pending:
            near = pending.popleft()
            for far, step in self._steps[near].items():
                distance = self.distance[near] + step_length(step)
                if distance < self.distance.get(far, math.inf) and step.get("kind") != ASSET:
                    self.distance[far], self._parent[far] = distance, near
                    if far in self.read:
                        pending.append(far)
                    yield far
                self.queue(far)

    @property
    def next(self) -> Node | None:
        """The node to read next, or None if there is none."""
        while self._heap and self._heap[0][-1] not in self._unread:
            heapq.heappop(self._heap)
        return self._heap[0][-1] if self._heap else None

    @property
    def level(self) -> int:
        """The distance of the next node; or if there is none, of the last one."""
        return self._last_level if (node := self.next) is None else self.distance[node]

    @property
    def requests(self) -> float:
        """The expected cost of the rest of the nearest level."""
        return math.inf if (node := self.next) is None else self._requests[self.distance[node]]

    def way_back(self, node: Node) -> list[Node]:
        """The nodes from `node` to this side's end."""
        nodes = [node]
        while nodes[-1] in self._parent:
            nodes.append(self._parent[nodes[-1]])
        return nodes
