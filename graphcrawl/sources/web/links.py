"""Turns a page's link elements into edges."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from graphcrawl.sources.web.document import text_of
from graphcrawl.sources.web.urls import Resolver
from graphcrawl.traversal.expansion import Attributes, Expansion

LONGEST_ANCHOR = 200
LINK_TAGS = ("a", "area", "frame", "iframe", "meta")
_REFRESH = re.compile(
    r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
)


def add_links(
    page: Expansion, elements: Iterable[Any], resolver: Resolver, in_page_jumps: bool
) -> None:
    links = page.links
    # Repeats far outnumber targets, so each href is resolved once. None: it is no link.
    edges: dict[str, Attributes | None] = {"#": None} if in_page_jumps else {}
    malformed = 0
    for element in elements:
        href = element.get("href")
        if href is None and (href := _other_href(element)) is None:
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
                if has_rel(element, "nofollow"):
                    edge["nofollow"] = True
            edge = edges[href] = links.get(target)
        if edge is None:
            continue
        # An edge has the first anchor that says anything, and is nofollow only if every link is.
        edge["count"] += 1
        if "anchor" not in edge and (anchor := _anchor(element)):
            edge["anchor"] = anchor[:LONGEST_ANCHOR]
        if "nofollow" in edge and not has_rel(element, "nofollow"):
            del edge["nofollow"]
    if malformed:
        page.attributes["malformed_links"] = malformed


def _other_href(element: Any) -> str | None:
    if element.tag != "meta":
        return element.get("src") or None if element.tag.endswith("frame") else None
    is_refresh = element.get("http-equiv", "").lower() == "refresh"
    match = _REFRESH.match(element.get("content", "")) if is_refresh else None
    return match[match.lastindex or 0] if match else None


def has_rel(element: Any, name: str) -> bool:
    rel = element.get("rel")
    return rel is not None and name in rel.lower().replace(",", " ").split()


def _anchor(element: Any) -> str:
    if element.tag == "a" and (text := text_of(element)):
        return text
    described = (each.get("alt", "") for each in element.iter("img", "area"))
    return " ".join(" ".join(described).split())
