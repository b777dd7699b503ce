"""Reads the title and the links of an HTML page."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lxml import etree
from w3lib.encoding import html_to_unicode

from graphcrawl.sources.web.urls import Resolver, resolve
from graphcrawl.traversal.expansion import Attributes, Expansion

LONGEST_TITLE = 1000
LONGEST_ANCHOR = 200

_TAGS = ("a", "area", "frame", "iframe", "meta", "base", "title")
_REFRESH = re.compile(
    r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
)
# Idle parsers. One serves a thread at a time, and making one costs a tenth of a small page.
_parsers: list[Any] = []


def read_page(url: str, body: bytes, content_type: str | None) -> Expansion:
    # The space keeps w3lib 2.6 from panicking on a body that ends in "<meta".
    encoding, text = html_to_unicode(content_type, body + b" ", url=url)
    page = Expansion()
    base = None
    found: list[tuple[str, Any]] = []
    for element in _elements(text.encode()):
        tag = element.tag
        if tag == "a" or tag == "area":
            href = element.get("href")
        elif tag == "meta":
            href = _refresh_target(element)
        elif tag == "base":
            if base is None:
                base = element.get("href")
            continue
        elif tag == "title":
            if "title" not in page.attributes and next(element.iterancestors("svg"), None) is None:
                page.attributes["title"] = _text(element)[:LONGEST_TITLE]
            continue
        else:
            href = element.get("src") or None
        if href is not None:
            found.append((href, element))
    if not page.attributes.get("title"):
        page.attributes.clear()
    _add_links(page, found, url, _base_url(url, base, encoding), encoding)
    return page


def _elements(document: bytes) -> Iterator[Any]:
    parser = _parsers.pop() if _parsers else _parser()
    root = etree.fromstring(document, parser)
    gave_up = any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log)
    _parsers.append(parser)
    if gave_up:
        root = etree.fromstring(document, _parser(target=_Flattener()))
    if root is not None:
        # What follows </html> becomes a sibling of the root.
        for top in (root, *root.itersiblings()):
            yield from top.iter(_TAGS)


def _parser(**options: Any) -> Any:
    return etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False, **options)


class _Flattener:
    """A parser target that keeps only what links need. libxml2's own tree stops at depth 2,048."""

    _NOT_XML = re.compile("[\0-\x1f\ufffe\uffff]")
    _KEPT = ("href", "src", "rel", "alt", "http-equiv", "content")

    def __init__(self) -> None:
        self._root = etree.Element("html")
        self._text: list[str] | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _TAGS:
            self.end(tag)
            kept = {k: self._NOT_XML.sub("", attributes[k]) for k in self._KEPT if k in attributes}
            etree.SubElement(self._root, tag, kept)
            self._text = []

    def data(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def end(self, tag: str) -> None:
        if tag in _TAGS and self._text is not None:
            self._root[-1].text = self._NOT_XML.sub(" ", "".join(self._text))
            self._text = None

    def close(self) -> Any:
        return self._root


def _refresh_target(meta: Any) -> str | None:
    is_refresh = meta.get("http-equiv", "").lower() == "refresh"
    match = _REFRESH.match(meta.get("content", "")) if is_refresh else None
    return match[match.lastindex or 0] if match else None


def _base_url(url: str, base: str | None, encoding: str) -> str:
    with suppress(ValueError):
        return resolve(url, base, encoding) or url if base else url
    return url


def _add_links(
    page: Expansion, found: list[tuple[str, Any]], url: str, base: str, encoding: str
) -> None:
    resolver = Resolver(base, encoding)
    # Repeats far outnumber targets, so each href is resolved once. None: it is no link.
    edges: dict[str, Attributes | None] = {}
    if base == url:
        edges["#"] = None  # a jump within the page
    malformed = 0
    for href, element in found:
        if "#" in href:
            href = href[: href.index("#") + 1]
        if href in edges:
            edge = edges[href]
        else:
            try:
                target = resolver(href)
            except ValueError:
                target = None
                malformed += 1
            edge = page.links.setdefault(target, {"kind": "link", "count": 0}) if target else None
            edges[href] = edge
        if edge is not None:
            _count(edge, element)
    if malformed:
        page.attributes["malformed_links"] = malformed


def _count(edge: Attributes, element: Any) -> None:
    """An edge has the first anchor that says anything, and is nofollow only if every link is."""
    if not edge["count"]:
        if _is_nofollow(element):
            edge["nofollow"] = True
    elif "nofollow" in edge and not _is_nofollow(element):
        del edge["nofollow"]
    edge["count"] += 1
    if "anchor" not in edge and (anchor := _anchor(element)):
        edge["anchor"] = sys.intern(anchor[:LONGEST_ANCHOR])


def _is_nofollow(element: Any) -> bool:
    rel = element.get("rel")
    return rel is not None and "nofollow" in rel.lower().split()


def _anchor(element: Any) -> str:
    if element.tag == "a" and (text := _text(element)):
        return text
    described = (each.get("alt", "") for each in element.iter("img", "area"))
    return " ".join(" ".join(described).split())


def _text(element: Any) -> str:
    if len(element):
        text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    else:
        text = element.text or ""
    return " ".join(text.split())
