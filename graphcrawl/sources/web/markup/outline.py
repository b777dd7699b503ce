"""What a crawl needs of a page, from one pass that builds no tree and takes half the time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

# The public functions compile the selectors for each page, or make a dict of each link.
from frostwork._frostwork import Plan, audit_schema

from graphcrawl.sources.web.markup.document import text_of

#: A link's href, texts, alts, rel, src and content. Each is a list, which is empty if it has none.
Row: TypeAlias = list[list[str]]

LINK_TAGS = ("a", "area", "frame", "iframe")
_REFRESH = "meta[http-equiv=refresh i]"
_LINKS = f":is(a[href], area[href], frame[src], iframe[src], {_REFRESH})"
_HEAD = ":is(title, base[href], link[rel*=canonical i], meta[name])"
_LINK_FIELDS = ["./@href", ".//text()", ".//@alt", "./@rel", "./@src", "./@content"]
_HEAD_FIELDS = ["./text()", "./@href", "./@rel", "./@name", "./@content"]
# Scripts send these links with another method than GET: Rails, Turbo, Phoenix, htmx, Unpoly,
# ASP.NET, October, Laravel and CakePHP. A plain link to the same URL leads to a page.
_METHODS = ("data-method", "data-turbo-method", "up-method", "data-ajax-method")
_SENDS = ["hx-post", "hx-put", "hx-patch", "hx-delete", "data-request", 'onclick*=".submit("']
_SENDS += [f"{name}={verb} i" for name in _METHODS for verb in ("post", "put", "patch", "delete")]
_ASKS = ["data-confirm", "data-turbo-confirm", "data-ajax-confirm", "hx-confirm", "up-confirm"]
_ASKS += ['onclick*="confirm" i']
# Unclosed links nest, and cost the square of their number. In a small page that is still little.
_SAFE_LENGTH, _SAFE_TAGS = 150_000, 6000
_MOST_NESTED = 50


def _any_of(attributes: list[str]) -> str:
    return ", ".join(f"[{each}]" for each in attributes)


def _none_of(attributes: list[str]) -> str:
    return "".join(f":not([{each}])" for each in attributes)


def _plan(*groups: tuple[str, list[str]]) -> Plan:
    flat = ["svg title::text", f"a:is({_any_of(_SENDS + _ASKS)})::attr(href)"]
    return Plan(flat, [(rows, [(q, q) for q in fields]) for rows, fields in groups])


_WHOLE = _plan((_HEAD, _HEAD_FIELDS), (_LINKS, _LINK_FIELDS))
_HEAD_ONLY = _plan((_HEAD, _HEAD_FIELDS), (_REFRESH, _LINK_FIELDS))
_NESTED = Plan(["a a::attr(href)"], [])
_GETS = Plan(
    [f"a{only}{_none_of(_SENDS)}::attr(href)" for only in ("", f":is({_any_of(_ASKS)})")], []
)
_PASSWORD = "input[type=password i]:not([autocomplete=new-password i])::attr(type)"
_LOGIN_SIGNS = Plan([_PASSWORD, "a::attr(href)", "form::attr(action)", "a::attr(data-url)"], [])


def scanner(css: str) -> Plan | None:
    """For the source of the first match, or its attribute. None if that takes a tree."""
    return Plan([css], [], [True]) if audit_schema([css], [])[0][0][0] else None


class Outline:
    def __init__(self, text: str) -> None:
        text = self.text = text.replace("\0", "\ufffd")  # as a browser does
        is_large = self.is_large = len(text) > _SAFE_LENGTH or text.count("<") > _SAFE_TAGS
        #: If so, `links` has only its refreshes, and the rest must come from a tree.
        self.is_tangled = is_large and len(_NESTED.extract(text)[0]) > _MOST_NESTED
        plan = _HEAD_ONLY if self.is_tangled else _WHOLE
        [icon_titles, self._scripted], [head, self.links] = plan.extract_grouped(text)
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

    def action_hrefs(self) -> set[str]:
        """The hrefs whose links ask for confirmation, or are never followed with a GET."""
        if not self._scripted:
            return set()
        gets, confirmed = _GETS.extract(self.text)
        return set(self._scripted).difference(gets).union(confirmed)


def login_signs(text: str) -> tuple[int, list[str]]:
    """How many fields ask for an existing password, and where the links and forms lead."""
    passwords, *targets = _LOGIN_SIGNS.extract(text)
    return len(passwords), [target for each in targets for target in each]


def rows_of(elements: Iterable[Any]) -> list[Row]:
    """The same rows, for links that were picked out of a tree."""
    rows = []
    for element in elements:
        own = {name: [value] for name, value in element.items()}
        alts = [each.get("alt") for each in element.iter("img", "area") if each.get("alt")]
        href, rel, src, content = (own.get(name, []) for name in ("href", "rel", "src", "content"))
        if (element.tag in ("a", "area") and href) or (element.tag.endswith("frame") and src):
            rows.append([href, [text_of(element)], alts, rel, src, content])
    return rows


def has_word(rel: str, word: str) -> bool:
    return word in rel.lower().replace(",", " ").split()
