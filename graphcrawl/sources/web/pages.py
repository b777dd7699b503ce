"""Reads an HTML page: its title, its links, and what it tells robots."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from lxml import etree
from w3lib.encoding import html_to_unicode

from graphcrawl import words
from graphcrawl.errors import SettingError
from graphcrawl.sources.web import traps
from graphcrawl.sources.web.directives import header_directives, split_directives
from graphcrawl.sources.web.document import Document
from graphcrawl.sources.web.links import LINK_TAGS, add_links, has_rel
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
    #: An XPath to the elements whose links count.
    region: str | None = None
    obey_nofollow: bool = False
    assets: bool = False
    terms: tuple[str, ...] = ()


def region_xpath(region: str) -> str:
    from cssselect import HTMLTranslator, SelectorError

    try:
        is_xpath = region.lstrip().startswith(("/", "(", "./"))
        xpath = region if is_xpath else HTMLTranslator().css_to_xpath(region, "//")
        found = _compiled(xpath)(Document("<p id=x>x").root)
    except (SelectorError, etree.XPathError) as error:
        raise SettingError(f"region {region!r} is neither CSS nor XPath: {error}") from None
    if not isinstance(found, list):
        raise SettingError(f"region {region!r} must select elements")
    return xpath


_compiled: Any = lru_cache(maxsize=16)(etree.XPath)


def read_page(
    url: str,
    body: bytes,
    content_type: str | None,
    reading: Reading = Reading(),
    robots_headers: Iterable[str] = (),
) -> Expansion:
    if reading.encoding:
        content_type = f"text/html; charset={reading.encoding}"
    encoding, text = decode(url, body, content_type)
    if excess := _excess(text):
        return Expansion(FAILED, excess)
    document = Document(text)
    page = Expansion()
    if title := document.title():
        page.attributes["title"] = title[:LONGEST_TITLE]
    base, canonical, directives = _read_head(document, url, encoding, reading.token)
    resolver = Resolver(base, encoding)
    for target in _resolved(resolver, canonical[:1]):
        page.attributes["canonical"] = target
    directives += header_directives(robots_headers, reading.token)
    if directives:
        page.attributes["robots"] = ", ".join(dict.fromkeys(directives))

    elements = document.find(*LINK_TAGS)
    if reading.region:
        elements = _within_region(document, reading.region, page)
    add_links(page, elements, resolver, in_page_jumps=base == url)
    if reading.obey_nofollow:
        _drop_nofollow(page, every_link=not {"nofollow", "none"}.isdisjoint(directives))
    if reading.assets:
        page.assets = list(dict.fromkeys(_resolved(resolver, _asset_hrefs(document))))
    if reading.terms or traps.may_repeat(url):
        _read_prose(page, url, document.prose(), reading.terms)
    return page


def decode(url: str, body: bytes, content_type: str | None) -> tuple[str, str]:
    # The space keeps w3lib 2.6 from panicking on a body that ends in "<meta".
    return html_to_unicode(content_type, body + b" ", url=url)


def _excess(text: str) -> str | None:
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


def _within_region(document: Document, xpath: str, page: Expansion) -> Iterator[Any]:
    regions = [each for each in _compiled(xpath)(document.root) if etree.iselement(each)]
    if not regions:
        page.attributes["region_missing"] = True
    inside = {element for region in regions for element in region.iter(*LINK_TAGS)}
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
