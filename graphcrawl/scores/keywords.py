from __future__ import annotations

from collections.abc import Iterable
from itertools import compress

from graphcrawl.model.expansion import Node
from graphcrawl.scores.base import Scorer
from graphcrawl.util.words import as_terms, count, known_of, split

_NONE: frozenset[str] = frozenset()


class Keywords(Scorer):
    """Scores a queued page by keywords, without fetching it.

    Each word counts 1 in the URL, 1 in an anchor that leads there, and 0.5 in the title of a page
    that links there. In a list, an item may be a phrase.
    """

    def __init__(self, words: str | Iterable[str]) -> None:
        self.words = as_terms(words)

    def start(self) -> None:
        self._in_url: dict[Node, int] = {}
        self._in_anchors: dict[Node, frozenset[str]] = {}
        self._in_titles: dict[Node, frozenset[str]] = {}

    def _found(self, text: object) -> frozenset[str]:
        if not text:
            return _NONE
        counts = count(self.words, split(str(text)))
        return frozenset(compress(self.words, counts)) if any(counts) else _NONE

    def update(self, node: Node) -> Iterable[Node]:
        in_title = self._found(self._dicts.nodes[node].get("title"))
        changed = []
        for target, edge in self._dicts.successors[node].items():
            in_anchor = self._found(edge.get("anchor"))
            if in_anchor or in_title:
                self._in_anchors[target] = self._in_anchors.get(target, _NONE) | in_anchor
                self._in_titles[target] = self._in_titles.get(target, _NONE) | in_title
                changed.append(target)
        return changed

    def score(self, node: Node) -> float:
        if node not in self._in_url:
            self._in_url[node] = len(self._found(known_of(node, self._dicts.nodes[node])))
        anchors, titles = self._in_anchors.get(node, ()), self._in_titles.get(node, ())
        return self._in_url[node] + len(anchors) + len(titles) / 2

    def __repr__(self) -> str:
        return f"Keywords({list(self.words)!r})"
