"""The user's own rules for when two URLs are one page."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import unquote_plus

from graphcrawl.errors import blaming
from graphcrawl.sources.web import urls
from graphcrawl.traversal.expansion import ACTION, Attributes, Expansion


class Speller:
    def __init__(self, drop_params: Iterable[str], normalize: Callable[[str], str] | None) -> None:
        patterns = "|".join(map(fnmatch.translate, drop_params))
        self._dropped = re.compile(patterns, re.IGNORECASE) if patterns else None
        self._normalize = normalize
        self.spell = lru_cache(maxsize=65536)(self._spell)

    def __bool__(self) -> bool:
        return bool(self._dropped or self._normalize)

    def _spell(self, node: str) -> str:
        url, mark, method = node.partition("#")
        if self._dropped:
            address, _, query = url.partition("?")
            folder, _, name = address.rpartition("/")
            name, *in_path = name.split(";")
            url = ";".join([f"{folder}/{name}", *filter(self._keeps, in_path)])
            if query := "&".join(filter(self._keeps, query.split("&"))):
                url += f"?{query}"
        if self._normalize:
            with blaming("normalize", url):
                spelled = self._normalize(url)
                if not (isinstance(spelled, str) and (resolved := urls.resolve(url, spelled))):
                    raise ValueError(f"it gave {spelled!r}, which is no http URL")
                url = resolved
        return url + mark + method

    def _keeps(self, parameter: str) -> bool:
        return not (self._dropped and self._dropped.match(unquote_plus(parameter.split("=")[0])))

    def respell(self, url: str, page: Expansion) -> None:
        if page.redirect is not None:
            # The server insists on its own spelling, and ours would loop.
            if (target := self.spell(page.redirect)) != url:
                page.links, page.redirect = {target: page.links[page.redirect]}, target
            return
        links: dict[str, Attributes] = {}
        for link, edge in page.links.items():
            if (first := links.setdefault(self.spell(link), edge)) is not edge:
                merge_edge(first, edge)
        page.links = links
        page.plans = {self.spell(link): plan for link, plan in reversed(page.plans.items())}
        if "canonical" in page.attributes:
            page.attributes["canonical"] = self.spell(page.attributes["canonical"])


def merge_edge(first: Attributes, later: Attributes) -> None:
    """Make one edge of two that turn out to have the same ends."""
    first["count"] = first.get("count", 1) + later.get("count", 1)
    if "anchor" in later:
        first.setdefault("anchor", later["anchor"])
    for mark in "nofollow", ACTION:  # these hold only if they hold for every link
        if mark not in later:
            first.pop(mark, None)
