"""Flattens HTML that is nested too deep to parse in linear time.

Both of our parsers look through all the open elements for a stray end tag, so their work is a
page's depth times its tags. Nested links each hold the text of all those within them.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from graphcrawl.sources.web.extract.scanning import Plan
from graphcrawl.sources.web.extract.text import BLOCKS

#: The limits on a page's depth times its tags, and on links within links.
MOST_WORK = 100_000_000
MOST_NESTED_LINKS = 10
#: A page with no more tags than this is within `MOST_WORK`, however they are arranged.
_FEW_TAGS = 20_000
_USUAL_DEPTH, _LIBXML2_DEPTH = 50, 2000
_MANY_UNCLOSED = 50

_TAG = re.compile(r"<(/?)([a-zA-Z][^\t\n\f\r />]*)")
# Links and metadata need these, and with the others gone none of them can nest.
_KEPT = frozenset(
    """a area base br frame hr iframe img input link meta
    noembed noframes plaintext script style textarea title xmp""".split()  # noqa: SIM905
)
_END_TAG_OPTIONAL = frozenset(("p", "li", "dd", "dt", "tr", "td", "th", "option"))
_NESTED_LINKS = "a[href] " * MOST_NESTED_LINKS + "a[href]::attr(href)"


def limit_nesting(text: str) -> str:
    """`text`, flattened no more than it must be."""
    return next((each for each in flattenings(text) if not is_too_deep(each)), "")


def is_too_deep(text: str) -> bool:
    tags = text.count("<")
    if tags <= _FEW_TAGS:
        return bool(_probe(None).extract(text)[0])
    # A scan can stop early only at text or an attribute, so every element is given some text.
    text = text.replace("><", ">.<")
    limit = min(_LIBXML2_DEPTH, MOST_WORK // tags // _USUAL_DEPTH * _USUAL_DEPTH)
    # A shallow probe is much quicker, and clears nearly every page.
    return all(_probe(depth).extract(text)[0] for depth in (_USUAL_DEPTH, max(limit, _USUAL_DEPTH)))


@cache
def _probe(depth: int | None) -> Plan:
    deeper = f", html{' > *' * depth}::text" if depth else ""
    return Plan([_NESTED_LINKS + deeper], [], [True])


def flattenings(text: str) -> Iterator[str]:
    """`text` as it is; without the elements that it often leaves open; and with no nesting."""
    yield text
    unclosed: Counter[str] = Counter()
    for tag in _TAG.finditer(text):
        unclosed[tag[2].lower()] += -1 if tag[1] else 1
    yield _emptied(
        text, lambda name: unclosed[name] > _MANY_UNCLOSED and name not in _END_TAG_OPTIONAL
    )
    yield _emptied(text, lambda name: True)


def _emptied(text: str, is_chosen: Callable[[str], bool]) -> str:
    """Turn the chosen tags into void elements, which needs no parser.

    >>> _emptied('<div id="d"><b><a href="x">', lambda name: True)
    '<br div id="d"><param b><a href="x">'
    """

    def void(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if name in _KEPT or not is_chosen(name):
            return tag[0]
        return f"<{'br' if name in BLOCKS else 'param'} {tag[2]}"

    return _TAG.sub(void, text)
