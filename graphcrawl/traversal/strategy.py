"""`Strategy`: the interface between the traversal and a frontier."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Literal, Self

from graphcrawl.model.expansion import Graph, Node


class Strategy(ABC):
    """A frontier: it is offered queued nodes, and says which is next.

    Each crawl works on its own shallow copy, so one object serves any number of crawls as long
    as `start` makes its containers.

    >>> import heapq, networkx as nx
    >>> from graphcrawl import crawl
    >>> class Lowest(Strategy):
    ...     def start(self):
    ...         self.heap = []
    ...     def offer(self, nodes):
    ...         for node in nodes:
    ...             heapq.heappush(self.heap, node)
    ...     def take(self):
    ...         return heapq.heappop(self.heap)
    >>> crawl(0, source=nx.DiGraph([(0, 3), (0, 1), (1, 2), (2, 0)]), strategy=Lowest()).order
    [0, 1, 2, 3]
    """

    #: True if nodes leave in the order of their first offer, whatever is offered later.
    #: The crawler can then fetch ahead under a page budget.
    first_in_first_out: ClassVar[bool] = False
    #: True if a node's parent is the last page to offer it, rather than the first.
    last_offer_wins: ClassVar[bool] = False
    #: True if `take` may also return a visited node. That is a free step: it fetches nothing and
    #: spends no budget. Every step is then recorded, for `Result.steps`, and `batch` is ignored.
    revisits: ClassVar[bool] = False
    #: How many nodes are taken at once, and committed before the next take.
    batch: int | Literal["auto"] = 1
    #: Terms that the source should count in each page's text.
    terms: tuple[str, ...] = ()
    #: False if the crawl may end before a queued node's turn, so that none is fetched ahead.
    fetches_ahead: ClassVar[bool] = True
    #: Whether the seeds are all fetched first, to follow their redirects.
    resolves_seeds: bool = True

    #: The graph so far.
    graph: Graph
    #: Each node's rank in order of discovery.
    discovered: Mapping[Node, int]

    def open(self, graph: Graph, discovered: Mapping[Node, int]) -> Self:
        """A shallow copy of this strategy, started for one crawl of `graph`."""
        frontier = copy.copy(self)
        frontier.graph = graph
        frontier.discovered = discovered
        frontier.start()
        return frontier

    @abstractmethod
    def start(self) -> None:
        """Make an empty frontier."""

    @abstractmethod
    def offer(self, nodes: Sequence[Node]) -> None:
        """Receive the seeds, or a page's queued links in document order, new or linked again."""

    @abstractmethod
    def take(self) -> Node:
        """Remove and return the next node.

        Called only while a node waits. A node that no longer waits (a repeat, or one that was
        reached through a redirect) is ignored, and `take` is called again. With `revisits`, a
        visited node first counts as a step.
        """

    def next_batch(self) -> int:
        """How many nodes to take now, at least 1. All are committed before the next call."""
        assert isinstance(self.batch, int), "a strategy with no fixed batch overrides next_batch"
        return self.batch

    def observe(self, node: Node, nearer: Sequence[Node]) -> None:  # noqa: B027
        """Called between committing `node` and `offer`. `nearer` are nodes now at less depth."""

    @property
    def is_done(self) -> bool:
        """Whether the crawl is finished, though nodes may still be queued."""
        return False

    def finish(self) -> None:  # noqa: B027
        """Called when the crawl ends, for any reason. It may add attributes to the graph."""

    def peek(self) -> Iterable[Node]:
        """The nodes in the frontier, next first. By default, in order of discovery.

        They are shown, and fetched ahead, in this order. It must not change the frontier.
        """
        return self.discovered

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
