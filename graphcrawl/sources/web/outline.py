"""What a crawl needs of a page, from one pass that builds no tree and takes half the time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

# The public functions compile the selectors for each page, or make a dict of each link.
from frostwork._frostwork import Plan

#: A link's href, texts, alts, rel, src and content. Each is a list, which is empty if it has none.
Row: TypeAlias = list[list[str]]

LINK_TAGS = ("a", "area", "frame", "iframe", "meta")
_LINKS = ":is(a[href], area[href], frame[src], iframe[src], meta[http-equiv=refresh i])"
_HEAD = ":is(title, base[href], link[rel*=canonical i], meta[name])"
# Unclosed links nest, and each then holds the text of all the others. That costs a small page little.
_SAFE_LENGTH, _SAFE_TAGS = 150_000, 6000
_MOST_NESTED_BYTES = 20_000_000


def _plan(within: str) -> Plan:
    links = ["./@href", f"{within}text()", f"{within}@alt", "./@rel", "./@src", "./@content"]
    head = ["./text()", "./@href", "./@rel", "./@name", "./@content"]
    groups = [(_LINKS, links), (_HEAD, head)]
    return Plan(["svg title::text"], [(rows, [(q, q) for q in fields]) for rows, fields in groups])


_WHOLE_TEXT, _OWN_TEXT, _NESTED = _plan(".//"), _plan("./"), Plan(["a a::attr(href)"], [])


class Outline:
    def __init__(self, text: str) -> None:
        text, plan = text.replace("\0", "\ufffd"), _WHOLE_TEXT  # as a browser does
        is_large = len(text) > _SAFE_LENGTH or text.count("<") > _SAFE_TAGS
        if is_large and len(_NESTED.extract(text)[0]) * len(text) > _MOST_NESTED_BYTES:
            plan = _OWN_TEXT
        [icon_titles], [self.links, head] = plan.extract_grouped(text)
        self.title = ""
        self.bases: list[str] = []
        self.canonicals: list[str] = []
        #: Each meta tag's name, in lower case, and its content.
        self.metas: list[tuple[str, str]] = []
        icons = Counter(icon_titles) if icon_titles else {}
        for texts, href, rel, name, content in head:
            if name and not href:
                self.metas.append((name[0].strip().lower(), "".join(content)))
            elif rel:
                self.canonicals += href if has_word(rel[0], "canonical") else ()
            elif href:
                self.bases += href
            elif texts and icons.get(texts[0]):
                icons[texts[0]] -= 1
            elif not self.title:
                self.title = " ".join("".join(texts).split())


def rows_of(elements: Iterable[Any]) -> list[Row]:
    """The same rows, for links that were picked out of a tree."""
    rows = []
    for element in elements:
        own = {name: [value] for name, value in element.items()}
        alts = [each.get("alt") for each in element.iter("img", "area") if each.get("alt")]
        href, rel, src, content = (own.get(name, []) for name in ("href", "rel", "src", "content"))
        if (element.tag in ("a", "area") and href) or (element.tag.endswith("frame") and src):
            rows.append([href, list(element.itertext()), alts, rel, src, content])
    return rows


def has_word(rel: str, word: str) -> bool:
    return word in rel.lower().replace(",", " ").split()
