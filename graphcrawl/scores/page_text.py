"""The text that `Semantic` embeds for a node, without what a site repeats on every page."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from graphcrawl.model.expansion import Attributes, Node
from graphcrawl.util.words import EXCERPT, known_of, split

_LONGEST_PAGE_TEXT = 500
_MOST_WORDS = 40
# Each new anchor has its target embedded again, so only the first few count.
_MOST_ANCHORS = 3
# An anchor that has led to more nodes than this, such as "next", describes none of them.
_MOST_TARGETS = 2
# A run of this many words is boilerplate once it was on two pages, and a third of all so far.
_SHINGLE, _LEAST_PAGES, _LEAST_SHARE = 3, 2, 1 / 3
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp)\b")


class LinkTexts:
    """What is known of each node before its visit: the words of its id, profile and anchors."""

    def __init__(self) -> None:
        self._anchors: dict[Node, list[str]] = defaultdict(list)
        self._targets: Counter[str] = Counter()

    def add_anchor(self, node: Node, anchor: str) -> bool:
        """Record an anchor that leads to `node`, and return whether it is used."""
        anchors, anchor = self._anchors[node], " ".join(_words(anchor))
        if not anchor or anchor in anchors or len(anchors) == _MOST_ANCHORS:
            return False
        if self._targets[anchor] == _MOST_TARGETS:
            return False
        self._targets[anchor] += 1
        anchors.append(anchor)
        return True

    def of(self, node: Node, attributes: Attributes) -> str:
        known = _EXTENSION.sub(" ", known_of(node, attributes))
        words = _words(" ".join([*self._anchors.get(node, ()), known]))
        return " ".join(list(dict.fromkeys(words))[:_MOST_WORDS])


def _words(text: str) -> list[str]:
    return [word for word in split(text) if not word.isdigit()]


class PageTexts:
    """The start of each visited page's text, without the menus that earlier pages had too."""

    def __init__(self) -> None:
        self._pages = 0
        self._pages_with: Counter[tuple[str, ...]] = Counter()

    def add(self, attributes: Attributes) -> str:
        """Record a visited page, and return its text. That is empty if it has none."""
        # An excerpt begins with the title.
        text = attributes.get(EXCERPT) or " ".join(
            str(attributes.get(name) or "") for name in ("title", "text")
        )
        words = str(text)[:_LONGEST_PAGE_TEXT].split()
        shingles = [tuple(words[at : at + _SHINGLE]) for at in range(len(words) - _SHINGLE + 1)]
        least = max(_LEAST_PAGES, _LEAST_SHARE * self._pages)
        repeated: set[int] = set()
        for at, shingle in enumerate(shingles):
            if self._pages_with[shingle] >= least:
                repeated.update(range(at, at + _SHINGLE))
        self._pages += 1
        self._pages_with.update(set(shingles))
        return " ".join(word for at, word in enumerate(words) if at not in repeated)
