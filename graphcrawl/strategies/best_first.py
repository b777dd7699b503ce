from __future__ import annotations

import heapq
import math
from collections import deque
from collections.abc import Iterable, Sequence

from graphcrawl.model.errors import ScoreError, brief, check_count
from graphcrawl.model.expansion import Node
from graphcrawl.scores import Importance
from graphcrawl.scores.base import Score, as_scorer
from graphcrawl.traversal.strategy import Strategy


class BestFirst(Strategy):
    """Visits the queued node with the highest current score; on a tie, the earliest found.

    `score` is a scorer from `graphcrawl.scores` (by default `Importance()`), or a function of
    `(node)` or `(node, graph)`. A function is called again when its node gains a link or a
    shorter depth. `batch=N` takes the best N at once, so that a budget allows N fetches at a time.

    >>> import networkx as nx
    >>> from graphcrawl import crawl
    >>> links = nx.DiGraph([(0, 1), (0, 5), (5, 9), (5, 1), (9, 0)])
    >>> crawl(0, source=links, strategy=BestFirst(lambda node: node)).order
    [0, 5, 9, 1]
    """

    def __init__(self, score: Score | None = None, *, batch: int = 1) -> None:
        check_count("batch", batch, 1)
        self.scorer = as_scorer(Importance() if score is None else score)
        self.batch = batch
        self.terms = self.scorer.terms

    def start(self) -> None:
        self._scorer = self.scorer.open(self.graph)
        self._attributes = self.graph.nodes
        self._scores: dict[Node, float] = {}
        # A changed score is pushed anew; an entry that disagrees with `_scores` is out of date.
        self._heap: list[tuple[float, int, Node]] = []
        self._seeds: deque[Node] | None = None

    def observe(self, node: Node, nearer: Sequence[Node]) -> None:
        self._scores.pop(node, None)
        try:
            changed = self._scores.keys() & {*self._scorer.update(node), *nearer}
        except Exception as error:
            raise ScoreError(
                f"scoring failed on the visit to {brief(node)}: {brief(error)}"
            ) from error
        self._rescore(changed)

    def offer(self, nodes: Sequence[Node]) -> None:
        if self._seeds is None:
            self._seeds = deque(nodes if self._scorer.seeds_first else ())
        self._rescore([node for node in nodes if node not in self._scores])

    def take(self) -> Node:
        if self._seeds:
            self._scores.pop(self._seeds[0], None)
            return self._seeds.popleft()
        while True:
            negated, _, node = heapq.heappop(self._heap)
            if self._scores.get(node) == -negated:
                del self._scores[node]
                return node

    def peek(self) -> Iterable[Node]:
        ranked = sorted(self._scores, key=lambda node: (-self._scores[node], self.discovered[node]))
        return [*(self._seeds or ()), *ranked]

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
            raise ScoreError(f"the score of {brief(node)} failed: {brief(error)}") from error
        if math.isnan(score):
            raise ScoreError(f"the score of {brief(node)} is NaN")
        return score

    def __repr__(self) -> str:
        batch = "" if self.batch == 1 else f", batch={self.batch}"
        return f"BestFirst({self.scorer!r}{batch})"
