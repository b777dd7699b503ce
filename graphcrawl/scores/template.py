"""Tells, as a crawl goes, the links of a site's template from those in a page's content."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from graphcrawl.model.expansion import Attributes, Node

# A target joins the template when the first share of the pages link to it, and leaves below the
# second. The gap keeps one that is on the border from changing at each visit.
_JOINS, _LEAVES = 0.75, 0.5
_LEAST_PAGES = 3


class Template:
    """The pages that most pages so far link to by the same anchor, such as "About".

    A common anchor is not enough: "Next" leads somewhere new each time, and is often on topic.
    """

    def __init__(self) -> None:
        self.targets: set[Node] = set()
        self._pages = 0
        self._first_anchors: dict[Node, object] = {}
        self._links: Counter[Node] = Counter()

    def add(self, links: Mapping[Node, Attributes]) -> set[Node]:
        """Count a page's links. Return the targets that joined or left the template."""
        anchors = {target: edge["anchor"] for target, edge in links.items() if edge.get("anchor")}
        if not anchors:
            return set()
        self._pages += 1
        counts, first = self._links, self._first_anchors
        counts.update(
            to for to, anchor in anchors.items() if first.setdefault(to, anchor) == anchor
        )
        enough = max(_LEAST_PAGES, _JOINS * self._pages)
        before = self.targets
        self.targets = {target for target in anchors if counts[target] >= enough}
        self.targets.update(target for target in before if counts[target] >= _LEAVES * self._pages)
        return before ^ self.targets
