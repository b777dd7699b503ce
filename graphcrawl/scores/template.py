"""Tells, as a crawl goes, the links of a site's template from those in a page's content."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping

from graphcrawl.model.expansion import Attributes, Node

# An anchor joins the template when the first share of the pages have it, and leaves below the
# second. The gap keeps one that is on the border from rescoring its targets at each visit.
_JOINS, _LEAVES = 0.75, 0.5
_LEAST_PAGES = 3


class Template:
    """The anchors that most pages so far have, such as "About" or "Edit", wherever they lead."""

    def __init__(self) -> None:
        self.anchors: set[str] = set()
        self._pages = 0
        self._pages_with: Counter[str] = Counter()
        self._targets: defaultdict[str, set[Node]] = defaultdict(set)
        # For each target, how many of the anchors that lead to it are not in the template.
        self._own_anchors: Counter[Node] = Counter()

    def add(self, links: Mapping[Node, Attributes]) -> list[Node]:
        """Count a page's links. Return the targets of the anchors that joined or left."""
        anchors = {to: str(edge["anchor"]) for to, edge in links.items() if edge.get("anchor")}
        if not anchors:
            return []
        for target, anchor in anchors.items():
            if target not in self._targets[anchor]:
                self._targets[anchor].add(target)
                self._own_anchors[target] += anchor not in self.anchors
        on_page, counts = set(anchors.values()), self._pages_with
        counts.update(on_page)
        self._pages += 1
        enough = max(_LEAST_PAGES, _JOINS * self._pages)
        now = {anchor for anchor in on_page if counts[anchor] >= enough}
        now.update(anchor for anchor in self.anchors if counts[anchor] >= _LEAVES * self._pages)
        changed: list[Node] = []
        for anchor in now ^ self.anchors:
            changed += self._targets[anchor]
            for target in self._targets[anchor]:
                self._own_anchors[target] += -1 if anchor in now else 1
        self.anchors = now
        return changed

    def alone_leads_to(self, node: Node) -> bool:
        return self._own_anchors.get(node) == 0
