"""Finds the files that a page or a stylesheet loads."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

#: The elements that may load a file, and the fields of each that `asset_hrefs` takes.
ASSET_ELEMENTS = (
    ":is(img, script[src], link[href], source, video, audio, track, embed, object, input[src],"
    ' use, image, iframe[data-src], [style*="url(" i])'
)
_PLAIN = ["src", "poster", "data"]
# Scripts that load images lazily copy these to src and srcset.
_LAZY, _SETS = ["data-src", "data-lazy-src", "data-original"], ["data-srcset", "data-lazy-srcset"]
ASSET_FIELDS = [
    f"./@{name}" for name in ("href", "rel", "style", "srcset", *_PLAIN, *_LAZY, *_SETS)
]

_LOADED = re.compile(r"stylesheet|icon|preload|manifest", re.IGNORECASE)
# A candidate in a srcset is a URL, which may hold commas, and then perhaps a size.
_CANDIDATE = re.compile(r"([^\s,](?:\S*[^\s,])?)(?:,|\s[^,]*|$)")
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
# Comments, namespaces and other strings are matched only so that nothing in them is.
_CSS = re.compile(
    rf"/\*.*?(?:\*/|\Z)|@namespace[^;]*+|@import\s*+({_STRING})"
    rf"|(?<![\w-])url\(\s*+({_STRING}|(?:[^\s)\\]|\\[0-9a-f]{{1,6}}\s|\\.)*+)|{_STRING}",
    re.IGNORECASE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))")


def asset_hrefs(rows: Iterable[list[list[str]]], stylesheets: Iterable[str]) -> Iterator[str]:
    """The hrefs in the fields of each asset element, and in the text of each `<style>`."""
    for href, rel, style, srcset, *others in rows:
        if href and (_LOADED.search(rel[0]) if rel else "#" in href[0][1:]):  # or an SVG sprite
            yield href[0]
        for name, values in zip((*_PLAIN, *_LAZY, *_SETS), others, strict=True):
            if values and (name in _PLAIN or "{" not in values[0]):  # a template, as in {width}
                yield from _CANDIDATE.findall(values[0]) if name in _SETS else values
        if srcset:
            yield from _CANDIDATE.findall(srcset[0])
        if style:
            yield from css_hrefs(style[0])
    for css in stylesheets:
        yield from css_hrefs(css)


def css_hrefs(css: str) -> Iterator[str]:
    """The hrefs of `url()` and `@import`.

    >>> list(css_hrefs("@import 'a.css'; /* url(no) */ p {b: URL( c.png ); fill: url(#own)}"))
    ['a.css', 'c.png']
    """
    for imported, url in _CSS.findall(css):
        href = imported or url
        if href.startswith(("'", '"')):
            href = href[1:].removesuffix(href[0])
        if href and not href.startswith("#"):
            yield _ESCAPE.sub(_unescape, href)


def _unescape(match: re.Match[str]) -> str:
    if not match[1]:
        return match[2] or ""
    code = int(match[1], 16)
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
