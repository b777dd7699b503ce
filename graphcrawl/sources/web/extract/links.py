"""Turns a page's links into edges."""

from __future__ import annotations

import re
from collections.abc import Iterable

from graphcrawl.http.urls import Resolver
from graphcrawl.model.expansion import Attributes, Expansion
from graphcrawl.sources.web.extract.outline import Row, has_word

LONGEST_ANCHOR = 200
_REFRESH = re.compile(
    r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
)


def add_links(
    page: Expansion, rows: Iterable[Row], resolver: Resolver, in_page_jumps: bool
) -> None:
    links, resolve = page.links, resolver.resolve
    # Repeats far outnumber targets, so each href is resolved once. None: it is no link.
    edges: dict[str, Attributes | None] = {"#": None} if in_page_jumps else {}
    malformed = 0
    for hrefs, texts, alts, rel, src, content in rows:
        if hrefs:
            href = hrefs[0]
        elif href := _other_href(src, content):
            texts = alts = []
        else:
            continue
        if "#" in href:
            href = href.partition("#")[0]
            href += "" if href[-1:] > " " else "#"  # or a space before it would be trimmed
        if href in edges:
            if (edge := edges[href]) is None:
                continue
        else:
            try:
                target = resolve(href)
            except ValueError:
                target = None
                malformed += 1
            if target is None:
                edges[href] = None
                continue
            if (edge := links.get(target)) is None:
                edge = links[target] = {"kind": "link", "count": 0}
                if rel and has_word(rel[0], "nofollow"):
                    edge["nofollow"] = True
            edges[href] = edge
        # An edge has the first anchor that says anything, and is nofollow only if every link is.
        edge["count"] += 1
        if "anchor" not in edge and (words := "".join(texts).split() or " ".join(alts).split()):
            edge["anchor"] = " ".join(words)[:LONGEST_ANCHOR]
        if "nofollow" in edge and not (rel and has_word(rel[0], "nofollow")):
            del edge["nofollow"]
    if malformed:
        page.attributes["malformed_links"] = malformed


def _other_href(src: list[str], content: list[str]) -> str:
    return src[0] if src else refresh_href("".join(content))


def refresh_href(content: str) -> str:
    """The URL in a `Refresh` header or a meta refresh, or nothing."""
    match = _REFRESH.match(content)
    return (match[match.lastindex or 0] or "#") if match else ""
