"""Reads the title and the links of an HTML page."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from lxml import etree
from w3lib.encoding import html_to_unicode

from graphcrawl import words
from graphcrawl.sources.web.urls import Resolver, resolve
from graphcrawl.traversal.expansion import Attributes, Expansion

LONGEST_TITLE = 1000
LONGEST_ANCHOR = 200

_LINK_TAGS = ("a", "area", "frame", "iframe", "meta")
_TAGS = (*_LINK_TAGS, "base", "title")
_TITLE_IN_HEAD: Any = etree.XPath("head/title")
_TITLE_ANYWHERE: Any = etree.XPath("//title[not(ancestor::svg)]")
_REFRESH = re.compile(
    r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
)
# Guards the one parser's error log. A parser for each page would cost a tenth of a small one.
_parser_lock = threading.Lock()


def read_page(
    url: str, body: bytes, content_type: str | None, terms: tuple[str, ...] = ()
) -> Expansion:
    # The space keeps w3lib 2.6 from panicking on a body that ends in "<meta".
    encoding, text = html_to_unicode(content_type, body + b" ", url=url)
    tops = _parse(text.encode())
    page = _read(url, tops, encoding)
    if terms:
        page.attributes |= _mentions(tops, terms)
    return page


def _mentions(tops: list[Any], terms: tuple[str, ...]) -> Attributes:
    said: list[str] = []
    for top in tops:
        if isinstance(top.tag, str):  # not a comment
            etree.strip_elements(top, "script", "style", "template", "nav", with_tail=False)
            said += words.split(" ".join(top.itertext()))
    counts = zip(terms, words.count(terms, said), strict=True)
    return {"words": len(said)} | {words.MENTIONS + term: count for term, count in counts}


def _parse(document: bytes) -> list[Any]:
    """The top elements. What follows </html> becomes a sibling of the root."""
    with _parser_lock:
        root = etree.fromstring(document, _PARSER)
        gave_up = _PARSER.error_log.filter_from_fatals()
    if gave_up:
        root = etree.fromstring(document, _parser(target=_Flattener()))
    return [] if root is None else [root, *root.itersiblings()]


def _read(url: str, tops: list[Any], encoding: str) -> Expansion:
    page = Expansion()
    if title := _title(tops):
        page.attributes["title"] = title
    base = _base_url(url, tops, encoding)
    resolver = Resolver(base, encoding)
    links = page.links
    # Repeats far outnumber targets, so each href is resolved once. None: it is no link.
    edges: dict[str, Attributes | None] = {"#": None} if base == url else {}
    malformed = 0
    for element in _find(tops, *_LINK_TAGS):
        href = element.get("href") if element.tag == "a" else _other_href(element)
        if href is None:
            continue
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
            if target and target not in links:
                edge = links[target] = {"kind": "link", "count": 0}
                if _is_nofollow(element):
                    edge["nofollow"] = True
            edge = edges[href] = links.get(target)
        if edge is None:
            continue
        # An edge has the first anchor that says anything, and is nofollow only if every link is.
        edge["count"] += 1
        if "anchor" not in edge and (anchor := _anchor(element)):
            edge["anchor"] = sys.intern(anchor[:LONGEST_ANCHOR])
        if "nofollow" in edge and not _is_nofollow(element):
            del edge["nofollow"]
    if malformed:
        page.attributes["malformed_links"] = malformed
    return page


def _find(tops: list[Any], *tags: str) -> Iterator[Any]:
    return chain.from_iterable(top.iter(*tags) for top in tops)


def _title(tops: list[Any]) -> str:
    found = tops and (_TITLE_IN_HEAD(tops[0]) or _TITLE_ANYWHERE(tops[0]))
    return _text(found[0])[:LONGEST_TITLE] if found else ""


def _base_url(url: str, tops: list[Any], encoding: str) -> str:
    for element in _find(tops, "base"):
        if (href := element.get("href")) is not None:
            with suppress(ValueError):
                return resolve(url, href, encoding) or url
            break
    return url


def _other_href(element: Any) -> str | None:
    if element.tag != "meta":
        return element.get("href" if element.tag == "area" else "src") or None
    is_refresh = element.get("http-equiv", "").lower() == "refresh"
    match = _REFRESH.match(element.get("content", "")) if is_refresh else None
    return match[match.lastindex or 0] if match else None


def _parser(**options: Any) -> Any:
    return etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False, **options)


_PARSER = _parser()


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
