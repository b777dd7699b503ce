"""Scores from the links seen so far."""

from graphcrawl.scores.base import Scorer
from graphcrawl.traversal.expansion import Node


class InDegree(Scorer):
    """How many of the nodes committed so far link to it."""

    def start(self) -> None:
        self._predecessors = self.graph.pred

    def score(self, node: Node) -> float:
        return len(self._predecessors[node])
