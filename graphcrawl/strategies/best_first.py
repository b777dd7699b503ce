from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Sequence

from graphcrawl.errors import ScoreError, check_count
from graphcrawl.scores import InDegree
from graphcrawl.scores.base import Score, as_scorer
from graphcrawl.traversal.expansion import Node
from graphcrawl.traversal.strategy import Strategy


class BestFirst(Strategy):
    """The queued node with the highest current score; on a tie, the earliest discovered.

    `score` is a scorer from `graphcrawl.scores`, or a function of `(node)` or `(node, graph)`.
    A function is called again whenever its node gains a link or a shorter depth.
    `batch=N` takes the best N nodes at once, so that N can be fetched at a time under a budget.

    >>> import networkx as nx
    >>> from graphcrawl import crawl
    >>> links = nx.DiGraph([(0, 1), (0, 5), (5, 9), (5, 1), (9, 0)])
    >>> crawl(0, source=links, strategy=BestFirst(lambda node: node)).order
    [0, 5, 9, 1]
    """

    def __init__(self, score: Score | None = None, *, batch: int = 1) -> None:
        check_count("batch", batch, 1)
        self.scorer = as_scorer(InDegree() if score is None else score)
        self.batch = batch

    def start(self) -> None:
        self._scorer = self.scorer.open(self.graph)
        self._attributes = self.graph.nodes
        self._scores: dict[Node, float] = {}
        # A changed score is pushed anew; an entry that disagrees with `_scores` is out of date.
        self._heap: list[tuple[float, int, Node]] = []

    def observe(self, node: Node, nearer: Sequence[Node]) -> None:
        self._scores.pop(node, None)
        changed = (*self._scorer.update(node), *nearer)
        self._rescore([each for each in changed if each in self._scores])

    def offer(self, nodes: Sequence[Node]) -> None:
        self._rescore([node for node in nodes if node not in self._scores])

    def take(self) -> Node:
        while True:
            negated, _, node = heapq.heappop(self._heap)
            if self._scores.get(node) == -negated:
                del self._scores[node]
                return node

    def _rescore(self, nodes: Iterable[Node]) -> None:
        scores, rank = self._scores, self.discovered
        for node in nodes:
            score = self._score(node)
            if score != scores.get(node):
                scores[node] = self._attributes[node]["score"] = score
                heapq.heappush(self._heap, (-score, rank[node], node))
        if len(self._heap) > 4 * len(scores) + 1024:
            self._heap = [(-score, rank[node], node) for node, score in scores.items()]
            heapq.heapify(self._heap)

    def _score(self, node: Node) -> float:
        try:
            score = float(self._scorer.score(node))
        except Exception as error:
            raise ScoreError(f"the score of {node!r} failed: {error!r}") from error
        if math.isnan(score):
            raise ScoreError(f"the score of {node!r} is NaN")
        return score

    def __repr__(self) -> str:
        batch = "" if self.batch == 1 else f", batch={self.batch}"
        return f"BestFirst({self.scorer!r}{batch})"
