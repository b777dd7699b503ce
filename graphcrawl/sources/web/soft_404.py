"""Confirms that a page which may say "not found" does, by finding the same text at another URL."""

from __future__ import annotations

from graphcrawl.http import urls
from graphcrawl.model.content import SOFT_404
from graphcrawl.model.expansion import Expansion, Graph


class Soft404s:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._first_with: dict[tuple[str, int | None], str] = {}

    def commit(self, url: str, page: Expansion) -> None:
        if page.attributes.get(SOFT_404) is not False:
            return
        del page.attributes[SOFT_404]
        first = self._first_with.setdefault((urls.site(url), page.content_hash), url)
        # The same page under another query, such as a tracking code, confirms nothing.
        if "?" in url and first.partition("?")[0] == url.partition("?")[0] and "?" not in first:
            return
        if first != url:
            page.attributes[SOFT_404] = self._graph.nodes[first][SOFT_404] = True
