"""Finds the files that a browser loads to show a page: images, styles, scripts and fonts."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from graphcrawl.http import urls
from graphcrawl.sources.web.extract.assets import asset_hrefs, css_hrefs
from graphcrawl.sources.web.extract.outline import Outline
from graphcrawl.sources.web.extract.pages import decode, excess

STYLESHEET = "text/css"


def in_stylesheet(url: str, body: bytes) -> list[str]:
    """
    >>> in_stylesheet("http://h.test/", b'@import "a.css"; /* url(no) */ b { top: url(b.png) }')
    ['http://h.test/a.css', 'http://h.test/b.png']
    """
    return resolved(url, css_hrefs(body.decode(errors="replace")))


def in_page(url: str, body: bytes, content_type: str | None, forced: str | None) -> list[str]:
    text = decode(url, body, content_type, forced)[1]
    if excess(text):
        return []
    outline = Outline(text)
    base = next(iter(resolved(url, outline.values("base")[:1])), url)
    return resolved(base, asset_hrefs(outline.tree))


def resolved(base: str, hrefs: Iterable[str]) -> list[str]:
    found = []
    for href in dict.fromkeys(hrefs):
        if href.strip() and not href.startswith(("#", "data:")):
            with suppress(ValueError):
                found.append(urls.resolve(base, href))
    return [url for url in dict.fromkeys(found) if url and len(url) <= urls.LONGEST_URL]
