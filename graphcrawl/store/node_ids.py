"""Node ids as the text that a store's columns hold."""

from __future__ import annotations

from typing import Any

import orjson

from graphcrawl.model.expansion import Node
from graphcrawl.serialization.codec import Codec

_MARK = "="


class ClasslessCodec(Codec):
    """Reads an id of one of the user's classes as text, such as `Point(x=1)`, without the class."""

    def restore(self, data: Any) -> Any:
        value = super().restore(data)
        if type(data) is dict and data.get("$") == "record":
            return f"{data['v'][0]}({', '.join(f'{k}={v!r}' for k, v in value.items())})"
        return value


class NodeIds:
    """Converts node ids of any type to text and back. Most strings are stored unchanged.

    >>> ids = NodeIds(Codec())
    >>> [ids.to_text(node) for node in ("numpy", 7, "=7")], ids.from_text("=7")
    (['numpy', '=7', '="=7"'], 7)
    """

    def __init__(self, codec: Codec) -> None:
        self._codec = codec

    def to_text(self, node: Node) -> str:
        is_plain = type(node) is str and node.isprintable() and not node.startswith(_MARK)
        return node if is_plain else _MARK + self._codec.dumps(node)

    def from_text(self, text: str) -> Node:
        return self._codec.loads(text[1:]) if text.startswith(_MARK) else text

    def parent_in(self, attributes: str) -> Node:
        """The id of the `parent` in a node's stored attributes."""
        return self._codec.restore(orjson.loads(attributes)["parent"])

    def links_to_text(self, links: dict[Node, Any]) -> dict[str, Any]:
        return {self.to_text(target): edge for target, edge in links.items()}

    def links_from_text(self, links: dict[str, Any]) -> dict[Node, Any]:
        return {self.from_text(target): edge for target, edge in links.items()}


class TextIds(NodeIds):
    """The identity conversion, for a source whose node ids are all strings."""

    def to_text(self, node: Node) -> str:
        text: str = node
        return text

    def from_text(self, text: str) -> Node:
        return text

    def links_to_text(self, links: dict[Any, Any]) -> dict[Any, Any]:
        return links

    links_from_text = links_to_text
