"""A page's Markdown, cut into blocks so that a site's template can be removed from it later."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

import orjson


class Block(NamedTuple):
    #: The elements that lead down to it, such as ["div#page", "div.post", "p"].
    path: list[str]
    #: Whether it lies in the page's main element.
    in_main: bool
    markdown: str


Blocks: TypeAlias = list[Block]


def dump_blocks(blocks: Blocks) -> str:
    """One line of JSON, which is cheaper than the objects to hold, send and store."""
    return orjson.dumps(blocks, default=tuple).decode()


def load_blocks(line: str | bytes) -> Blocks:
    return list(map(Block._make, orjson.loads(line)))


def join_blocks(blocks: Blocks) -> str:
    return "\n\n".join(block.markdown for block in blocks)
