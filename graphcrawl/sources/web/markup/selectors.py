"""CSS and XPath."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from lxml import etree

from graphcrawl.errors import SettingError
from graphcrawl.sources.web.markup.document import Document, text_of
from graphcrawl.sources.web.markup.outline import scanner

_PSEUDO = re.compile(r"(.*?)\s*::(?:(text)|attr\(\s*([\w:-]+)\s*\))\s*", re.DOTALL)
_SIMPLE = re.compile(r"(?:[.#]?[a-zA-Z][\w-]*+|\[[a-z-]++(?:=[\w\"'./: -]++)?]| > | )++", re.ASCII)
# A page need not write these tags, and then has no source for them.
_IMPLIED = re.compile(r"(?<![\w.#-])(html|head|body)$", re.IGNORECASE)


class Selector:
    """CSS may end in `::text`, for each element's whole text, or in `::attr(name)`."""

    def __init__(self, text: str, is_xpath: bool) -> None:
        from cssselect import HTMLTranslator, SelectorError

        match = None if is_xpath else _PSEUDO.fullmatch(text)
        query = match[1] if match else text
        self._text = bool(match and match[2])
        self._attribute = match[3] if match else None
        #: Finds the first match with no tree, if the query is simple enough for that.
        self.scanner = None
        if not is_xpath and _SIMPLE.fullmatch(query) and not _IMPLIED.search(query):
            self.scanner = scanner(query + (f"::attr({match[3]})" if match and match[3] else ""))
        try:
            if is_xpath:
                self._within = self._whole = etree.XPath(query, smart_strings=False)
            else:
                translate = HTMLTranslator().css_to_xpath
                self._within = etree.XPath(translate(query or "*"))
                # From the very top, to reach what follows </html> too.
                self._whole = etree.XPath(translate(query or "*", "//"))
            self(Document("<p>x").root)
        except (SelectorError, etree.XPathError) as error:
            raise SettingError(f"{text!r} is neither CSS nor XPath: {error}") from None

    def __call__(self, element: Any) -> list[Any]:
        found: Any = (self._whole if element.getparent() is None else self._within)(element)
        if not isinstance(found, list):  # such as count(...)
            return [found]
        if self._attribute:
            values = (each.get(self._attribute) for each in found)
            return [value for value in values if value is not None]
        return [text_of(each) for each in found] if self._text else found

    def first(self, element: Any) -> Any:
        """The text of the first match, or None."""
        found = next(iter(self(element)), None)
        return text_of(found) if etree.iselement(found) else found

    def first_in_source(self, text: str) -> str | None:
        """As `first`, from a scan that ends at the match."""
        assert self.scanner is not None
        [found] = self.scanner.extract(text)
        if not found or self._attribute:
            return next(iter(found), None)
        return text_of(Document(found[0]).root)


@lru_cache(maxsize=512)
def selector(text: str, is_xpath: bool | None = None) -> Selector:
    if is_xpath is None:
        is_xpath = bool(re.match(r"\s*(\.?/|\(|@|[a-z-]+\()", text))
    return Selector(text, is_xpath)
