"""Turns a page's links into edges."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from zlib import crc32

from graphcrawl.http.urls import Resolver
from graphcrawl.model.expansion import Attributes, Expansion
from graphcrawl.sources.web.extract.outline import Row, has_word

LONGEST_ANCHOR = 200
# Cloudflare puts this in place of a mailto: link, and its script puts the address back.
_CLOUDFLARE_EMAIL = "/cdn-cgi/l/email-protection"
_USER_INFO = re.compile(r"(?<=//)[^/]*@")


def add_links(
    page: Expansion,
    rows: Iterable[Row],
    resolver: Resolver,
    in_page_jumps: bool,
    route_of: Callable[[str], str | None] | None = None,
) -> None:
    """`route_of` gives the fragment that an href's node keeps, or None if it is not a route."""
    links, resolve, known = page.links, resolver.resolve, resolver.known
    # Repeats far outnumber targets, so each href is resolved once. None: it is no link.
    edges: dict[str, Attributes | None] = {"#": None} if in_page_jumps else {}
    malformed = 0
    for hrefs, texts, alts, rel in rows:
        if not hrefs:
            continue
        href, route = hrefs[0], None
        if "#" in href:
            route = route_of(href) if route_of else None
            href = href.partition("#")[0]
            if href[-1:] <= " ":  # it would be trimmed, were it last
                href += "#"
            if route is not None:
                href = f"{href.removesuffix('#')}{route or '#/'}"
        if href in edges:
            if (edge := edges[href]) is None:
                continue
        else:
            try:
                target = known.get(href) or resolve(href)
            except ValueError:
                target = None
                malformed += 1
            if target is None:
                edges[href] = None
                continue
            if route:
                target += route
            if (edge := links.get(target)) is None:
                edges[href] = links[target] = edge = {"kind": "link", "count": 1}
                if rel and has_word(rel[0], "nofollow"):
                    edge["nofollow"] = True
                if anchor := anchor_of(texts, alts):
                    edge["anchor"] = anchor
                continue
            edges[href] = edge
        # An edge has the first anchor that says anything, and is nofollow only if every link is.
        edge["count"] += 1
        if "anchor" not in edge and (anchor := anchor_of(texts, alts)):
            edge["anchor"] = anchor
        if "nofollow" in edge and not (rel and has_word(rel[0], "nofollow")):
            del edge["nofollow"]
    page.hrefs_hash = crc32((every_href := "".join(edges)).encode(errors="replace"))
    if _CLOUDFLARE_EMAIL in every_href:
        for target in [each for each in links if each.endswith(_CLOUDFLARE_EMAIL)]:
            del links[target]
    if malformed:
        page.attributes["malformed_links"] = malformed


def malformed_hrefs(rows: Iterable[Row], resolver: Resolver) -> dict[str, str]:
    """The hrefs that are no URL, without any password, each with its anchor text."""
    found = {}
    for hrefs, texts, alts, _ in rows:
        try:
            resolver.resolve(hrefs[0] if hrefs else "")
        except ValueError:
            found[_USER_INFO.sub("", hrefs[0])[:LONGEST_ANCHOR]] = anchor_of(texts, alts)
    return found


def anchor_of(texts: list[str], alts: list[str]) -> str:
    return " ".join("".join(texts).split() or " ".join(alts).split())[:LONGEST_ANCHOR]
