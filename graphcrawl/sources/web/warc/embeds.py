"""Finds the files that a browser loads to show a page: images, styles, scripts and fonts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from graphcrawl.http import urls
from graphcrawl.sources.web.extract.document import Document
from graphcrawl.sources.web.extract.pages import decode, excess

STYLESHEET = "text/css"

_URL_ATTRIBUTES = {
    "img": ("src", "data-src", "data-lazy-src"),
    "script": ("src",),
    "input": ("src",),
    "embed": ("src",),
    "object": ("data",),
    "video": ("src", "poster"),
    "audio": ("src",),
    "source": ("src",),
    "track": ("src",),
    "use": ("href", "xlink:href"),
    "image": ("href", "xlink:href"),
    "body": ("background",),
}
_LOADED = {"stylesheet", "icon", "preload", "modulepreload"}
# A candidate in a srcset is a URL, which may hold commas, and then perhaps a size.
_CANDIDATE = re.compile(r"([^\s,](?:\S*[^\s,])?)(?:,|\s[^,]*|$)")
# Comments and other strings are matched too, so that nothing is found inside them.
_CSS_URL = re.compile(
    r"""/\*.*?(?:\*/|\Z)|(?:url\(|@import)\s*+(?:"([^"]*+)"|'([^']*+)')|url\(\s*+([^\s)]*+)"""
    r"""|"[^"\n]*+"|'[^'\n]*+'""",
    re.DOTALL | re.IGNORECASE,
)


def in_stylesheet(url: str, body: bytes) -> list[str]:
    """
    >>> in_stylesheet("http://h.test/", b'@import "a.css"; /* url(no) */ b { top: url(b.png) }')
    ['http://h.test/a.css', 'http://h.test/b.png']
    """
    return resolved(url, _css_hrefs(body.decode(errors="replace")))


def in_page(url: str, body: bytes, content_type: str | None, forced: str | None) -> list[str]:
    text = decode(url, body, content_type, forced)[1]
    if excess(text):
        return []
    document = Document(text)
    bases = resolved(url, (each.get("href", "") for each in document.find("base")))
    return resolved(next(iter(bases), url), _html_hrefs(document))


def _html_hrefs(document: Document) -> Iterator[str]:
    for element in document.find(*_URL_ATTRIBUTES, "link", "style"):
        if element.tag == "style":
            yield from _css_hrefs(element.text or "")
        elif element.tag != "link":
            yield from (element.get(name, "") for name in _URL_ATTRIBUTES[element.tag])
            for name in "srcset", "data-srcset":
                yield from _CANDIDATE.findall(element.get(name, ""))
        elif _LOADED.intersection(element.get("rel", "").lower().split()):
            yield element.get("href", "")
    for style in document.root.xpath("//@style[contains(., '(')]"):
        yield from _css_hrefs(style)


def _css_hrefs(css: str) -> Iterator[str]:
    return map("".join, _CSS_URL.findall(css))


def resolved(base: str, hrefs: Iterable[str]) -> list[str]:
    found = []
    for href in dict.fromkeys(hrefs):
        if href.strip() and not href.startswith(("#", "data:")):
            with suppress(ValueError):
                found.append(urls.resolve(base, href))
    return [url for url in dict.fromkeys(found) if url and len(url) <= urls.LONGEST_URL]
