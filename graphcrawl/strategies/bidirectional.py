"""The strategy behind `shortest_path`.

A path that the search has not seen leaves the start's side at a node whose list is unread or
incomplete, and joins the goal's side at another such node. So it is at least as long as the least
distances of those two, plus the edge between them. That bound ends the search and proves its
answer. It also means that no node is needed by both sides.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Protocol

from graphcrawl.model.expansion import FAILED, QUEUED, REDIRECT, VISITED, ListSize, Node
from graphcrawl.model.reasons import TOO_DEEP
from graphcrawl.scores.base import Score
from graphcrawl.strategies.best_first import BestFirst
from graphcrawl.strategies.search_side import Side
from graphcrawl.traversal import path_record
from graphcrawl.traversal.strategy import Strategy


class Searchable(Protocol):
    """What a search needs of a `SourceSession`."""

    has_redirects: bool

    def search(self, is_backward: Callable[[], bool]) -> bool: ...

    def list_size(self, node: Node, backward: bool) -> ListSize: ...


class Opened(Protocol):
    """A source that the crawl opens before its strategy starts."""

    @property
    def session(self) -> Searchable: ...

    def notify(self, message: str) -> None: ...


class Bidirectional(Strategy):
    """Searches for a path from the first seed to the last, always extending the cheaper side.

    It has only the start's side if the source cannot be read backward, or if a score guides it.
    """

    fetches_ahead = False

    def __init__(self, source: Opened, score: Score | None = None) -> None:
        self._source = source
        self._guide = None if score is None else BestFirst(score)
        self.terms = self._guide.terms if self._guide else ()

    def start(self) -> None:
        source, record = self._source.session, self.graph.graph
        self._is_two_way = source.search(lambda: self._side is self._backward) and not self._guide
        self._least_edge = 0 if source.has_redirects else 1
        # Where the goal cannot be read backward, only a request shows where it redirects.
        self.resolves_seeds = source.has_redirects and not self._is_two_way
        self._longest = record.get("max_depth", math.inf)
        self._guide = self._guide and self._guide.open(self.graph, self.discovered)
        self._forward = Side(self.graph, self.discovered, lambda n: source.list_size(n, False))
        self._backward = Side(self.graph, self.discovered, lambda n: source.list_size(n, True))
        self._side = self._forward
        self._with_gap: set[Side] = set()
        # The length of the best path so far, and the node where its halves meet.
        self._length = math.inf
        self._meeting: Node | None = None
        self._has_longer_path = False
        self._goal = record["seeds"][-1]
        self._forward.begin_at(record["seeds"][0])
        self._backward.begin_at(self._goal)
        self._meet(self._goal)

    def observe(self, node: Node, nearer: Sequence[Node]) -> None:
        self._forward.drop(node)
        self._backward.drop(node)
        if self._guide:
            self._guide.observe(node, nearer)
        is_redirect = self.graph.nodes[node]["state"] == REDIRECT
        # A redirect gives its target, which is no use to a side that asked what leads to it.
        if node in self._side.distance and not (is_redirect and self._side is self._backward):
            for reached in self._side.extend(node):
                self._meet(reached)
        if node == self._goal and is_redirect:
            self._goal = next(iter(self.graph.succ[node]))
            self._backward.begin_at(self._goal)
            self._meet(self._goal)
        elif (
            node == self._goal
            and self._meeting is None
            and self.graph.nodes[node]["state"] == FAILED
        ):
            reason = self.graph.nodes[node].get("reason")
            self._source.notify(f"the goal failed ({reason}); still looking for a link to it")

    def _meet(self, node: Node) -> None:
        length = sum(side.distance.get(node, math.inf) for side in (self._forward, self._backward))
        if length > self._longest:
            self._has_longer_path |= length < math.inf
        elif length < self._length:
            self._length, self._meeting = length, node

    def offer(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._forward.readmit(node)
            self._backward.readmit(node)
        if self._guide:
            self._guide.offer([node for node in nodes if node in self._forward.distance])

    @property
    def is_done(self) -> bool:
        return not self._fetched_ends() and self._is_settled()

    def _fetched_ends(self) -> list[Node]:
        """The ends that were requested for their redirects, and are not yet in the graph."""
        forward = self._forward.next
        is_start = forward is not None and not self._forward.distance[forward]
        ends = [forward] * is_start + [self._goal] if self.resolves_seeds else []
        return [end for end in ends if self.graph.nodes[end]["state"] == QUEUED]

    def _is_settled(self) -> bool:
        if self._guide and self._meeting is not None:
            return True
        sides = (self._forward, self._backward) if self._is_two_way else (self._forward,)
        spent = [side for side in sides if side.next is None]
        if len(spent) == len(sides) or not all(map(self._has_gap, spent)):
            return True
        # Gaps are left out of this bound, since closing one could take the whole graph.
        bound = sum(side.level for side in sides) + self._least_edge
        return bound >= self._length or bound - sum(side.level for side in spent) > self._longest

    def _has_gap(self, spent: Side) -> bool:
        """Whether a side that has run out may lack nodes, so that the other must go on alone."""
        if spent not in self._with_gap and self._nearest_unknown(spent)[0] < math.inf:
            self._with_gap.add(spent)
        return spent in self._with_gap

    def take(self) -> Node:
        if ends := self._fetched_ends():
            return ends[0]
        if self._guide:
            return self._guide.take()
        is_backward = self._is_two_way and self._backward.requests < self._forward.requests
        self._side = self._backward if is_backward else self._forward
        return self._side.next

    def finish(self) -> None:
        nodes = self.graph.nodes
        if self._meeting is not None:
            path = self._forward.way_back(self._meeting)[::-1]
            for step, node in enumerate(path + self._backward.way_back(self._meeting)[1:]):
                nodes[node][path_record.PATH_STEP] = step
        doubt = self._doubt()
        nodes[self._goal][path_record.PATH_PROVEN] = doubt is None
        if doubt:
            nodes[self._goal][path_record.PATH_DOUBT] = doubt

    def _doubt(self) -> str | None:
        """Why the answer is not proven, or None if it is."""
        if self._guide and 0 < self._length < math.inf:
            return "a score guided the search"
        ahead, gap = self._nearest_unknown(self._forward)
        behind, other_gap = self._nearest_unknown(self._backward) if self._is_two_way else (0, None)
        bound = ahead + behind + self._least_edge
        if bound >= self._length and (self._meeting is not None or not self._has_longer_path):
            return None
        if not self._is_settled():
            return path_record.STOPPED_EARLY
        if bound > self._longest:
            return f"none is within max_depth={self._longest}"
        return gap or other_gap or path_record.STOPPED_EARLY

    def _nearest_unknown(self, side: Side) -> tuple[float, str | None]:
        """The least distance at which a side may lack a neighbour, and the gap there, if any."""
        least, found = math.inf, None
        for node, distance in side.distance.items():
            data = self.graph.nodes[node]
            if data["state"] == QUEUED or data.get("reason") == TOO_DEEP:
                gap = None
            elif node not in side.read and data["state"] in (VISITED, REDIRECT):
                gap = "read only the other way"
            elif not (gap := path_record.gap_in(data, "service" in self.graph.graph)):
                continue
            if distance < least or (distance == least and not found):
                least, found = distance, gap and f"{gap} at {data.get('label', node)}"
        return least, found

    def __repr__(self) -> str:
        return f"Bidirectional({self._guide.scorer!r})" if self._guide else "Bidirectional()"
