"""`Scorer`: the interface between best-first and a score."""

from __future__ import annotations

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Self, TypeAlias

from graphcrawl.model.errors import SettingError, brief, function_name
from graphcrawl.model.expansion import Graph, Node
from graphcrawl.traversal.digraph import Dicts, dicts_of


class Scorer(ABC):
    """A score that may keep state. Each crawl works on its own shallow copy.

    Scorers and functions add up, with weights: `Importance() + 5 * Keywords("ice")`.
    """

    #: The graph so far. A node has no title or links in it until it is visited.
    graph: Graph
    _dicts: Dicts
    #: Terms that the source should count in each page's text.
    terms: tuple[str, ...] = ()
    #: Whether the seeds come first. With no in-link to score, they could be crowded out.
    seeds_first = False
    #: Whether it measures links received, which pile up on whichever site has been crawled most.
    counts_links = False

    def open(self, graph: Graph) -> Self:
        """A shallow copy of this scorer, started for one crawl of `graph`."""
        scorer = copy.copy(self)
        # The graph's own dicts are read several times faster than networkx's views of them.
        scorer.graph, scorer._dicts = graph, dicts_of(graph)
        scorer.start()
        return scorer

    def start(self) -> None:  # noqa: B027
        """Make the state for one crawl."""

    def update(self, node: Node) -> Iterable[Node]:
        """Called once `node` and its edges are in the graph. Return the nodes to score again."""
        return self._dicts.successors[node]

    @abstractmethod
    def score(self, node: Node) -> float:
        """The current score of a queued node. Higher is sooner."""

    def __add__(self, other: Score) -> Scorer:
        return _Sum(*_parts(self), *_parts(as_scorer(other)))

    def __radd__(self, other: Score | int) -> Scorer:
        # sum() starts from 0.
        return self if isinstance(other, int) else as_scorer(other) + self

    def __mul__(self, weight: float) -> Scorer:
        if not isinstance(weight, Real):
            return NotImplemented
        return _Sum(*((factor * weight, scorer) for factor, scorer in _parts(self)))

    __rmul__ = __mul__

    def __neg__(self) -> Scorer:
        return self * -1

    def __sub__(self, other: Score) -> Scorer:
        return self + -as_scorer(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


Score: TypeAlias = Scorer | Callable[[Node], float] | Callable[[Node, Graph], float]


class _Sum(Scorer):
    def __init__(self, *parts: tuple[float, Scorer]) -> None:
        self.parts = parts
        self.terms = tuple(dict.fromkeys(term for _, part in parts for term in part.terms))
        self.seeds_first = any(part.seeds_first for _, part in parts)
        self.counts_links = all(part.counts_links for _, part in parts)

    def start(self) -> None:
        self.parts = tuple((weight, part.open(self.graph)) for weight, part in self.parts)

    def update(self, node: Node) -> Iterable[Node]:
        return [changed for _, part in self.parts for changed in part.update(node)]

    def score(self, node: Node) -> float:
        return sum(weight * part.score(node) for weight, part in self.parts)

    def __repr__(self) -> str:
        parts = (repr(part) if by == 1 else f"{by:g} * {part!r}" for by, part in self.parts)
        return " + ".join(parts)


def _parts(scorer: Scorer) -> tuple[tuple[float, Scorer], ...]:
    return scorer.parts if isinstance(scorer, _Sum) else ((1, scorer),)


class _Function(Scorer):
    def __init__(self, function: Callable[..., float]) -> None:
        self._function = function
        self._wants_graph = _required_arguments(function) > 1

    def score(self, node: Node) -> float:
        return self._function(node, self.graph) if self._wants_graph else self._function(node)

    def __repr__(self) -> str:
        return function_name(self._function)


def _required_arguments(function: Callable[..., float]) -> int:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # some built-ins publish no signature
        return 1
    return sum(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in parameters)


def as_scorer(score: Score) -> Scorer:
    if isinstance(score, Scorer):
        return score
    is_scorer_class = isinstance(score, type) and Scorer in score.__mro__
    if is_scorer_class or not callable(score):
        raise SettingError(
            f"score must be a function or an object like scores.InDegree(), not {brief(score)}"
        )
    return _Function(score)
