"""What a crawl needs of a page, from one pass that builds no tree and takes half the time."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Container
from functools import cache
from html import unescape
from itertools import pairwise
from typing import Any, TypeAlias

from graphcrawl.sources.web.extract.assets import ASSET_ELEMENTS, ASSET_FIELDS
from graphcrawl.sources.web.extract.content import BODY_TEXTS, MAIN_TEXTS, may_have_main, without
from graphcrawl.sources.web.extract.document import Document
from graphcrawl.sources.web.extract.nesting import is_too_deep, limit_nesting
from graphcrawl.sources.web.extract.scanning import Plan, audit_schema
from graphcrawl.sources.web.extract.text import BLOCKS, text_of

#: A link's href, texts, alts and rel. Each is a list, which is empty if it has none.
Row: TypeAlias = list[list[str]]

LINK_TAGS = ("a", "area", "frame", "iframe")
_REFRESH = "meta[http-equiv=refresh i]"
_WITHOUT_HREF = f"frame[src], iframe[src], {_REFRESH}"
_LINKS = f":is(a[href], area[href], {_WITHOUT_HREF})"
_HEAD = ":is(title, base[href], link[rel*=canonical i], link[rel~=next i], meta[name])"
_TEXTS = ":not(script):not(style)::text"
_LINK_FIELDS = ["./@href", _TEXTS, ".//@alt", "./@rel"]
# Each field adds a tenth to a scan, so those that few links have are in a group of their own.
_RARE_FIELDS = ["./@href", "./@src", "./@content"]
_HEAD_FIELDS = ["./text()", "./@href", "./@rel", "./@name", "./@content"]
# Scripts send these links with another method than GET: Rails, Turbo, Phoenix, htmx, Unpoly,
# ASP.NET, October, Laravel and CakePHP. A plain link to the same URL leads to a page.
_METHODS = ("data-method", "data-turbo-method", "up-method", "data-ajax-method")
_SENDS = ["hx-post", "hx-put", "hx-patch", "hx-delete", "data-hx-post", "data-hx-delete"]
_SENDS += ["data-request", 'onclick*=".submit("', 'onclick*=".requestSubmit("']
_MAY_SEND = [*_SENDS, *_METHODS]  # fewer tests for each link of each page
_SENDS += [f"{name}={verb} i" for name in _METHODS for verb in ("post", "put", "patch", "delete")]
_ASKS = ["data-confirm", "data-turbo-confirm", "data-ajax-confirm", "hx-confirm", "up-confirm"]
_ASKS += ["data-confirm-message", "data-toggle=confirmation", 'onclick*="confirm" i']
# A small page is read quickly however it is nested, so it is spared the check.
_SAFE_LENGTH, _SAFE_TAGS = 150_000, 6000
# A link that holds any tag but the commonest inline ones.
_COMPLEX_LINK = re.compile(
    r"<[aA]\s(?:[^<]*+</?(?:span|code|em|strong|b|i|img)[ >])*+[^<]*+<(?!/a>)"
)
_BLOCK_TAG = re.compile(rf"<(?=/?(?:{'|'.join(sorted(BLOCKS))})[\s/>])", re.IGNORECASE)
_REFRESH_CONTENT = re.compile(
    r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
)


def _any_of(attributes: list[str]) -> str:
    return ", ".join(f"[{each}]" for each in attributes)


def _none_of(attributes: list[str]) -> str:
    return "".join(f":not([{each}])" for each in attributes)


_PASSWORD = "input[type=password i]:not([autocomplete=new-password i])::attr(type)"
_SCRIPTED = f"a:is({_any_of(_MAY_SEND + _ASKS)})::attr(href)"


_IDS = ["[id]::attr(id)", "a[name]::attr(name)"]
_ANY_ID = re.compile(r"""\s(?:id|name)=(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""", re.IGNORECASE)
_TEMPLATE_IDS = Plan([f"template {each}" for each in _IDS], [])


@cache
def _plan(has_main: bool | None, for_checks: bool) -> Plan:
    """With `has_main` None, it reads no content."""
    values = ["svg title::text", _SCRIPTED, "a template ::text", _PASSWORD]
    groups = [
        (_HEAD, [(q, q) for q in _HEAD_FIELDS]),
        (_LINKS, [(q, q) for q in _LINK_FIELDS]),
        (f":is({_WITHOUT_HREF})", [(q, q) for q in _RARE_FIELDS]),
    ]
    if for_checks:
        values += ["style::text", *_IDS]
        groups.append((ASSET_ELEMENTS, [(q, q) for q in ASSET_FIELDS]))
    if has_main is not None:
        values += MAIN_TEXTS if has_main else BODY_TEXTS
    return Plan(values, groups)


@cache
def _text_plan(has_main: bool) -> Plan:
    return Plan(MAIN_TEXTS if has_main else BODY_TEXTS, [])


_LINK_SOURCES = Plan([_LINKS], [])
_GETS = Plan(
    [f"a{only}{_none_of(_SENDS)}::attr(href)" for only in ("", f":is({_any_of(_ASKS)})")], []
)
_LOGIN_SIGNS = Plan([_PASSWORD, "a::attr(href)", "form::attr(action)", "a::attr(data-url)"], [])


def scanner(css: str) -> Plan | None:
    """For the source of the first match, or its attribute. None if that takes a tree."""
    return Plan([css], [], [True]) if audit_schema([css], [])[0][0][0] else None


class Outline:
    def __init__(self, text: str, for_checks: bool = False, reads_content: bool = True) -> None:
        text = text.replace("\0", "\ufffd")  # as a browser does
        self.is_large = _is_large(text)
        self._source = text
        text = self.text = limit_nesting(text) if self.is_large else text
        has_main = may_have_main(text)
        values, groups = _plan(has_main if reads_content else None, for_checks).extract_grouped(
            text
        )
        if reads_content and has_main and not any(map(str.strip, values[-2])):
            values, groups = _plan(has_main := False, for_checks).extract_grouped(text)
        self._has_main = has_main
        head, self.links, rare = groups[:3]
        icon_titles, self._scripted, hidden, passwords = values[:4]
        self.asks_password = bool(passwords)
        #: The text nodes of the page's own content.
        self.content = without(*values[-2:]) if reads_content else []
        #: For checks: the elements that load a file, and the text of each `<style>`.
        self.assets: list[Row] = groups[3] if for_checks else []
        self.styles, *self._ids = values[4:7] if for_checks else ([], [], [])
        if hidden or any(_may_join_words(row[1]) for row in self.links if len(row[1]) > 1):
            self._parse_anchors(every=bool(hidden))
        #: The rows among `links` that are a meta refresh.
        self.refreshes: list[Row] = []
        if rare:
            self._fill_in_hrefs(rare)
        self.title = ""
        self.bases: list[str] = []
        self.canonicals: list[str] = []
        #: The hrefs of `<link rel=next>`.
        self.next_pages: list[str] = []
        #: Each meta tag's name, in lower case, and its content.
        self.metas: list[tuple[str, str]] = []
        icons = Counter(icon_titles) if icon_titles else {}
        for texts, href, rel, name, content in head:
            if name and not href:
                self.metas.append((name[0].strip().lower(), "".join(content)))
            elif rel:
                self.canonicals += href if has_word(rel[0], "canonical") else ()
                self.next_pages += href if has_word(rel[0], "next") else ()
            elif href:
                self.bases += href
            elif texts and icons.get(texts[0]):
                icons[texts[0]] -= 1
            elif not self.title:
                self.title = " ".join("".join(texts).split())

    def _fill_in_hrefs(self, rare: list[Row]) -> None:
        """Give frames and meta refreshes their address as an href, and no anchor text."""
        rows = [row for row in self.links if not row[0]]
        for row, (_, src, content) in zip(rows, (r for r in rare if not r[0]), strict=True):
            href = src[0] if src else refresh_href("".join(content))
            row[:3] = [href] if href else [], [], []
            if not src:
                self.refreshes.append(row)

    def _parse_anchors(self, every: bool) -> None:
        """A scan cannot tell whether a block lies between two pieces of a link's text."""
        if not _COMPLEX_LINK.search(self.text) or is_too_deep(self.text):
            return
        for row, source in zip(self.links, _LINK_SOURCES.extract(self.text)[0], strict=True):
            if (every or _may_join_words(row[1])) and _COMPLEX_LINK.match(source):
                row[1] = [text_of(Document(source).root)]

    def ids(self) -> list[str]:
        """For checks: what a fragment can name. A template's content is no part of the page."""
        if self.text != self._source:  # it was nested too deeply, and has lost elements
            return [unescape("".join(each)) for each in _ANY_ID.findall(self._source)]
        ids, names = self._ids
        if (ids or names) and "<template" in self.text:
            inert_ids, inert_names = _TEMPLATE_IDS.extract(self.text)
            return list(Counter(ids + names) - Counter(inert_ids + inert_names))
        return ids + names

    def prose(self) -> str:
        """The content as a browser shows it, where only a block sets words apart."""
        spaced = _BLOCK_TAG.sub(" <", self.text)
        return "".join(without(*_text_plan(self._has_main).extract(spaced)))

    def action_hrefs(self) -> set[str]:
        """The hrefs whose links ask for confirmation, or are never followed with a GET."""
        if not self._scripted:
            return set()
        gets, confirmed = _GETS.extract(self.text)
        return set(self._scripted).difference(gets).union(confirmed)


def _is_large(text: str) -> bool:
    # A tag takes at least three characters.
    return len(text) > _SAFE_LENGTH or (len(text) > 3 * _SAFE_TAGS and text.count("<") > _SAFE_TAGS)


def _may_join_words(texts: list[str]) -> bool:
    return any(a[-1:].strip() and b[:1].strip() for a, b in pairwise(texts))


def login_signs(text: str) -> tuple[int, list[str]]:
    """How many fields ask for an existing password, and where the links and forms lead."""
    passwords, *targets = _LOGIN_SIGNS.extract(limit_nesting(text) if _is_large(text) else text)
    return len(passwords), [target for each in targets for target in each]


def rows_within(outline: Outline, document: Document, inside: Container[Any]) -> list[Row]:
    """The rows whose elements are `inside` a region of the tree, and any meta refresh.

    The tree only picks among the scan's links, so a region cannot change what a link is. The nth
    row with some address belongs to the nth element with it.
    """
    is_inside: defaultdict[str, deque[bool]] = defaultdict(deque)
    for element in document.find(*LINK_TAGS):
        if ("src" if element.tag.endswith("frame") else "href") in element.attrib:
            is_inside[element.get("href", element.get("src"))].append(element in inside)

    def is_picked(row: Row) -> bool:
        queue = is_inside["".join(row[0])]
        return bool(queue) and queue.popleft()

    refreshes = set(map(id, outline.refreshes))
    return [row for row in outline.links if id(row) in refreshes or is_picked(row)]


def refresh_href(content: str) -> str:
    """The URL in a `Refresh` header or a meta refresh, or nothing."""
    match = _REFRESH_CONTENT.match(content)
    return (match[match.lastindex or 0] or "#") if match else ""


def has_word(rel: str, word: str) -> bool:
    return word in rel.lower().replace(",", " ").split()
