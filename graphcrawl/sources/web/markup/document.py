"""Parses HTML so that no link is lost: none after </html>, and none at any depth of nesting."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from itertools import chain
from typing import Any

from lxml import etree


def _parser(**options: Any) -> Any:
    return etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False, **options)


class _Parsers(threading.local):
    """One for each page would cost a tenth of a small one, and one for all would be a queue."""

    def __init__(self) -> None:
        self.own = _parser()


_parsers = _Parsers()


class Document:
    def __init__(self, text: str) -> None:
        source = text.encode()
        root = etree.fromstring(source, _parsers.own)
        if _parsers.own.error_log.filter_from_fatals():
            root = etree.fromstring(source, _parser(target=_Flattener()))
        self.root: Any = etree.Element("html") if root is None else root
        # What follows </html> becomes a sibling of the root.
        self._tops: list[Any] = [self.root, *self.root.itersiblings(etree.Element)]

    def find(self, *tags: str) -> Iterator[Any]:
        return chain.from_iterable(top.iter(*tags) for top in self._tops)

    def prose(self) -> str:
        """The text without scripts, styles and menus, which this removes from the tree."""
        for top in self._tops:
            etree.strip_elements(top, "script", "style", "template", "nav", with_tail=False)
        return " ".join(chain.from_iterable(top.itertext() for top in self._tops))


def text_of(element: Any) -> str:
    if len(element):
        text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    else:
        text = element.text or ""
    return " ".join(text.split())


class _Flattener:
    """A parser target that keeps the tags that links need, side by side, and the text.

    libxml2's own tree stops at depth 2,048.
    """

    _NOT_XML = re.compile("[\0-\x1f\ufffe\uffff]")
    _WITH_TEXT = ("a", "title", "script", "style")
    _TAGS = (*_WITH_TEXT, "area", "frame", "iframe", "meta", "base", "link", "img")
    _KEPT = ("href", "src", "rel", "alt", "name", "http-equiv", "content")

    def __init__(self) -> None:
        self._root = etree.Element("html")
        self._text: list[str] = []
        self._open: Any = None
        self._last: Any = etree.SubElement(self._root, "p")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in self._TAGS:
            self._flush()
            kept = {k: self._NOT_XML.sub("", attributes[k]) for k in self._KEPT if k in attributes}
            self._last = etree.SubElement(self._root, tag, kept)
            self._open = self._last if tag in self._WITH_TEXT else None

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        if self._open is not None and tag == self._open.tag:
            self._flush()

    def _flush(self) -> None:
        text = self._NOT_XML.sub(" ", "".join(self._text))
        if self._open is None:
            self._last.tail = text
        else:
            self._open.text = text
        self._text, self._open = [], None

    def close(self) -> Any:
        self._flush()
        return self._root
