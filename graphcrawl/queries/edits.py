"""The pages whose content, title or fields differ between two crawls."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from graphcrawl.export.columns import to_json
from graphcrawl.model.attributes import RECORDED_ATTRIBUTES
from graphcrawl.model.content import CONTENT_HASH, SOFT_404, SUM_MODULUS, chunk_sum
from graphcrawl.model.expansion import (
    LIST_ATTRIBUTES,
    TRAVERSAL_ATTRIBUTES,
    VISITED,
    Attributes,
    Graph,
    Node,
)
from graphcrawl.queries.common import is_follow_graph
from graphcrawl.queries.views import origin
from graphcrawl.util.words import EXCERPT

CONTENT, TITLE = "content", "title"
# What the crawl and the analyses record. Any other attribute is a field.
_NOT_FIELDS = TRAVERSAL_ATTRIBUTES.union(
    LIST_ATTRIBUTES,
    RECORDED_ATTRIBUTES,
    (EXCERPT, "pagerank", "community", "in_degree", "out_degree"),
)
# An account's counts are left out, since they drift and its links show them.
_PROFILE = "label", "name", "bio", "url", "account_type", "moved_to"


class Edit(NamedTuple):
    #: The values before and after, by the name of each field that differs.
    fields: dict[str, tuple[Any, Any]]
    #: If the content differs, by how much its hash shifted. The same edit gives the same shift.
    shift: int | None
    hashes: tuple[str | None, str | None]

    def describe(self, side: int) -> str:
        """The values before (0) or after (1), as text."""
        parts = [(name, pair[side]) for name, pair in self.fields.items()]
        parts += [] if self.shift is None else [(CONTENT, self.hashes[side])]
        return "; ".join(f"{name}: {'(none)' if each is None else each}" for name, each in parts)


class Edits:
    def __init__(self, old: Graph, new: Graph, views: set[Node]) -> None:
        self.pages: dict[Node, Edit] = {}
        #: The pages that had a change of their site's template, which is not in `pages`.
        self.in_template: list[Node] = []
        #: The web pages that both crawls read.
        self.compared: set[Node] = set()
        #: How many had a content hash in only one crawl.
        self.unhashed = 0
        is_follows = is_follow_graph(new)
        # A field that one crawl lacks altogether was not asked for.
        names = _PROFILE if is_follows else sorted(_field_names(old) & _field_names(new))
        for node, now in new.nodes(data=True):
            then = old.nodes.get(node, {})
            if node in views or not (is_follows or (_is_read(then) and _is_read(now))):
                continue
            if "html" in now.get("content_type", ""):
                self.compared.add(node)
            hashes = then.get(CONTENT_HASH), now.get(CONTENT_HASH)
            self.unhashed += hashes.count(None) == 1
            shift = None
            if hashes[0] and hashes[1] and hashes[0] != hashes[1]:
                shift = (chunk_sum(hashes[1]) - chunk_sum(hashes[0])) % SUM_MODULUS
            pairs = ((name, (then.get(name), now.get(name))) for name in names)
            fields = {
                name: pair
                for name, pair in pairs
                # A list of accounts may give only part of each profile.
                if not _is_same(*pair) and not (is_follows and None in pair)
            }
            if fields or shift is not None:
                self.pages[node] = Edit(fields, shift, hashes)
        self._sizes = Counter(map(origin, self.compared))
        self._drop_template()

    def is_site_wide(self, pages: list[Node]) -> bool:
        """Whether so many pages of one site changed alike that it was their template.

        On a small site, one post and the listings that quote it can be most of the pages.
        """
        share = len(pages) / max(self._sizes[origin(pages[0])], 1)
        return (len(pages) >= 10 and share > 0.5) or (len(pages) >= 3 and share > 0.7)

    def _drop_template(self) -> None:
        alike: defaultdict[tuple[str, str, Hashable], list[Node]] = defaultdict(list)
        for page, edit in self.pages.items():
            for part, change in _changes(edit) if page in self.compared else ():
                alike[origin(page), part, change].append(page)
        found: dict[Node, None] = {}
        for (_, part, _), pages in alike.items():
            for page in pages if self.is_site_wide(pages) else ():
                found[page] = None
                if part == CONTENT:
                    self.pages[page] = self.pages[page]._replace(shift=None)
                else:
                    del self.pages[page].fields[TITLE]
        self.in_template = list(found)
        self.pages = {p: e for p, e in self.pages.items() if e.fields or e.shift is not None}


def _changes(edit: Edit) -> Iterator[tuple[str, Hashable]]:
    """The parts of an edit that a template can cause, in a form that is the same on every page."""
    if edit.shift is not None:
        yield CONTENT, edit.shift
    if TITLE in edit.fields:
        titles = [str(each or "") for each in edit.fields[TITLE]]
        for _ in "start", "end":
            common = len(os.path.commonprefix(titles))  # noqa: RUF071
            titles = [each[common:][::-1] for each in titles]
        yield TITLE, tuple(titles)


def _is_read(data: Attributes) -> bool:
    return data.get("state") == VISITED and not data.get(SOFT_404)


def _field_names(graph: Graph) -> set[str]:
    names = set().union(*graph.nodes.values()) - _NOT_FIELDS
    return {name for name in names if isinstance(name, str) and not name.startswith("mentions:")}


def _is_same(one: Any, other: Any) -> bool:
    """Whether two values are equal, though a file may have turned one into text."""
    if isinstance(one, str | None) and isinstance(other, str | None):
        return (one or "") == (other or "")
    is_equal = one == other  # for an array, this is an array
    return is_equal is True or not _spellings(one).isdisjoint(_spellings(other))


def _spellings(value: Any) -> set[str]:
    return {value} if isinstance(value, str) else {str(value), to_json(value).strip('"')}
