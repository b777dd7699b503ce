"""Reads an HTML page: its title, its links, and what it tells robots."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lxml import etree
from w3lib.encoding import html_to_unicode

from graphcrawl import words
from graphcrawl.sources.web import traps
from graphcrawl.sources.web.directives import header_directives, split_directives
from graphcrawl.sources.web.document import Document
from graphcrawl.sources.web.links import LINK_TAGS, add_links, has_rel
from graphcrawl.sources.web.selectors import selector
from graphcrawl.sources.web.urls import Resolver, resolve
from graphcrawl.traversal.expansion import FAILED, Expansion

LONGEST_TITLE = 1000
# A tree takes some hundreds of bytes for each tag, and the graph a thousand for each new link.
MOST_LINKS = 100_000
MOST_TAGS = 1_000_000

_LINK_START = re.compile(r"<(?:a|area|i?frame)\s", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """How to read pages."""

    #: Our name in robots meta tags and headers.
    token: str = "graphcrawl"
    encoding: str | None = None
    #: CSS or XPath for the elements whose links count.
    region: str | None = None
    obey_nofollow: bool = False
    assets: bool = False
    terms: tuple[str, ...] = ()
    #: Fields to put on nodes, each with its CSS or XPath.
    extract: tuple[tuple[str, str], ...] = ()


def read_page(
    url: str,
    body: bytes,
    content_type: str | None,
    reading: Reading = Reading(),
    robots_headers: Iterable[str] = (),
) -> Expansion:
    encoding, text = decode(url, body, content_type, reading.encoding)
    if reason := excess(text):
        return Expansion(FAILED, reason)
    html, page = Html(url, text, encoding, reading, robots_headers), Expansion()
    html.add_links(page, reading.region)
    html.describe(page)
    return page


class Html:
    def __init__(
        self, url: str, text: str, encoding: str, reading: Reading, robots_headers: Iterable[str]
    ) -> None:
        self._url, self._reading = url, reading
        self.document = Document(text)
        self._base, self._canonical, self._directives = _read_head(
            self.document, url, encoding, reading.token
        )
        self._directives += header_directives(robots_headers, reading.token)
        self.resolve = Resolver(self._base, encoding)

    def add_links(self, page: Expansion, region: str | None) -> None:
        elements = (
            _within(self.document, region, page) if region else self.document.find(*LINK_TAGS)
        )
        add_links(page, elements, self.resolve, in_page_jumps=self._base == self._url)
        if self._reading.obey_nofollow:
            _drop_nofollow(page, every_link=not {"nofollow", "none"}.isdisjoint(self._directives))

    def describe(self, page: Expansion) -> None:
        """Add all but the links. This comes last, since reading the prose strips the tree."""
        document, reading = self.document, self._reading
        if title := document.title():
            page.attributes["title"] = title[:LONGEST_TITLE]
        for target in _resolved(self.resolve, self._canonical[:1]):
            page.attributes["canonical"] = target
        if self._directives:
            page.attributes["robots"] = ", ".join(dict.fromkeys(self._directives))
        for name, query in reading.extract:
            if (value := selector(query).first(document.root)) is not None:
                page.attributes[name] = value
        if reading.assets:
            page.assets = list(dict.fromkeys(_resolved(self.resolve, _asset_hrefs(document))))
        if reading.terms or traps.may_repeat(self._url):
            _read_prose(page, self._url, document.prose(), reading.terms)


def decode(
    url: str, body: bytes, content_type: str | None, forced: str | None = None
) -> tuple[str, str]:
    if forced:
        content_type = f"text/html; charset={forced}"
    # w3lib 2.6 panics on a body that ends in "<meta".
    return html_to_unicode(
        content_type, body[:-5] if body[-5:].lower() == b"<meta" else body, url=url
    )


def excess(text: str) -> str | None:
    if len(text) > 3 * MOST_LINKS and (tags := text.count("<")) > MOST_LINKS:
        if sum(1 for _ in _LINK_START.finditer(text)) > MOST_LINKS:
            return "too many links"
        if tags > MOST_TAGS:
            return "too many tags"
    return None


def _read_head(
    document: Document, url: str, encoding: str, token: str
) -> tuple[str, list[str], list[str]]:
    """The base URL, the canonical hrefs and the robots directives."""
    bases, canonical, directives = [], [], []
    for element in document.find("base", "link", "meta"):
        if element.tag == "meta":
            if element.get("name", "").strip().lower() in ("robots", token):
                directives += split_directives(element.get("content", ""))
        elif (href := element.get("href")) is None:
            continue
        elif element.tag == "base":
            bases.append(href)
        elif has_rel(element, "canonical"):
            canonical.append(href)
    with suppress(ValueError):
        url = (bases and resolve(url, bases[0], encoding)) or url
    return url, canonical, directives


def _within(document: Document, region: str, page: Expansion) -> Iterator[Any]:
    regions = [each for each in selector(region)(document.root) if etree.iselement(each)]
    if not regions:
        page.attributes["region_missing"] = True
    inside = {element for part in regions for element in part.iter(*LINK_TAGS)}
    return (each for each in document.find(*LINK_TAGS) if each in inside or each.tag == "meta")


def _drop_nofollow(page: Expansion, every_link: bool) -> None:
    kept = {to: edge for to, edge in page.links.items() if not (every_link or "nofollow" in edge)}
    if dropped := len(page.links) - len(kept):
        page.attributes["nofollow_links"] = dropped
    page.links = kept


def _asset_hrefs(document: Document) -> Iterator[str]:
    for element in document.find("img", "script", "link", "source"):
        if element.tag != "link":
            yield element.get("src", "")
            # A candidate is a URL, which may hold commas, and then perhaps a size.
            yield from re.findall(r"[\s,]*(\S*[^\s,])(?:,|\s[^,]*|$)", element.get("srcset", ""))
        elif has_rel(element, "stylesheet") or has_rel(element, "icon"):
            yield element.get("href", "")


def _resolved(resolver: Resolver, hrefs: Iterable[str]) -> Iterator[str]:
    for href in filter(None, hrefs):
        with suppress(ValueError):
            if target := resolver(href):
                yield target


def _read_prose(page: Expansion, url: str, prose: str, terms: tuple[str, ...]) -> None:
    if traps.may_repeat(url):
        page.gist = traps.gist(url, prose)
    if terms:
        said = words.split(prose)
        page.attributes["words"] = len(said)
        for term, count in zip(terms, words.count(terms, said), strict=True):
            page.attributes[words.MENTIONS + term] = count
