"""Enforces `max_pages_per_site`, in visit order."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable

from graphcrawl.model.expansion import Node


class SiteBudgets:
    def __init__(self, budget: int, site: Callable[[Node], Hashable]) -> None:
        self._budget = budget
        self._site = site
        self.spent: Counter[Hashable] = Counter()
        # By site, the nodes taken from the frontier: those sure to be within budget, and the rest.
        self._promised: defaultdict[Hashable, set[Node]] = defaultdict(set)
        self._behind: defaultdict[Hashable, deque[Node]] = defaultdict(deque)
        self._changed: dict[Hashable, None] = {}

    def is_spent(self, node: Node) -> bool:
        return self.spent[self._site(node)] >= self._budget

    def commit(self, node: Node, spends: bool) -> None:
        site = self._site(node)
        self.spent[site] += spends
        self._promised[site].discard(node)
        self._changed[site] = None

    def certain(self, fixed: Iterable[Node], is_open: Callable[[Node], bool]) -> list[Node]:
        """Add nodes newly taken from the frontier. Return those now certain to be within budget."""
        for node in fixed:
            site = self._site(node)
            self._behind[site].append(node)
            self._changed[site] = None
        nodes = []
        for site in self._changed:
            behind, promised = self._behind[site], self._promised[site]
            while behind and self.spent[site] + len(promised) < self._budget:
                if is_open(node := behind.popleft()):
                    promised.add(node)
                    nodes.append(node)
        self._changed.clear()
        return nodes
