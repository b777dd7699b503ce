"""Attributes as typed columns: what GEXF, GraphML and CSV have in common."""

from __future__ import annotations

import json
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

from graphcrawl.errors import OutputError
from graphcrawl.traversal.expansion import Attributes, Graph, Node


@dataclass(frozen=True)
class Column:
    name: Any
    #: `long`, `double`, `boolean` or `string`: the narrowest that fits every value.
    type: str
    #: False if some value, such as a list, cannot be a cache key.
    plain: bool = True

    def text(self, value: Any) -> str:
        if self.name == "parent":  # spelled like the id that it names
            return str(value)
        return _WRITERS[self.type](value)

    def cells(self, render: Callable[[str], str]) -> Callable[[Any], str]:
        """Renders a value, or "" for None. Most values repeat, so recent ones are kept."""

        def cell(value: Any) -> str:
            return "" if value is None else render(self.text(value))

        return lru_cache(maxsize=4096, typed=True)(cell) if self.plain else cell


def node_columns(graph: Graph) -> list[Column]:
    return _columns(own for _, own in graph.nodes(data=True))


def edge_columns(graph: Graph) -> list[Column]:
    return _columns(edge for _, edges in graph.adjacency() for edge in edges.values())


def _columns(rows: Iterable[Mapping[Any, Any]]) -> list[Column]:
    kinds: defaultdict[Any, set[type]] = defaultdict(set)
    for row in rows:
        for name, value in row.items():
            kind = type(value)
            kinds[name].add(str if kind is int and value.bit_length() > 63 else kind)
    return [
        Column(name, _common_type(types), types <= {str, int, float, bool, type(None)})
        for name, types in kinds.items()
    ]


def _common_type(kinds: set[type]) -> str:
    types = {_type(kind) for kind in kinds - {type(None)}}
    if types == {"long", "double"}:
        return "double"
    return types.pop() if len(types) == 1 else "string"


def _type(kind: type) -> str:
    if kind.__name__ in ("bool", "bool_"):  # numpy's too
        return "boolean"
    if issubclass(kind, Integral):
        return "long"
    return "double" if issubclass(kind, Real) else "string"


def _double(value: Any) -> str:
    number = float(value)
    # JSON's "NaN" and "Infinity" are spellings that both Java and Python read.
    return repr(number) if math.isfinite(number) else json.dumps(number)


def _string(value: Any) -> str:
    if isinstance(value, list | tuple | set | frozenset | dict):
        return to_json(value)
    return value.isoformat() if isinstance(value, date) else str(value)


_WRITERS: dict[str, Callable[[Any], str]] = {
    "boolean": lambda value: "true" if value else "false",
    "long": lambda value: str(int(value)),
    "double": _double,
    "string": _string,
}


def reader_for(type_name: str | None) -> Callable[[str], Any]:
    if type_name in ("long", "integer", "int", "short", "byte", "biginteger"):
        return int
    if type_name in ("double", "float", "bigdecimal"):
        return float
    if type_name == "boolean":
        return lambda text: text.strip().lower() in ("true", "1")
    return sys.intern


def to_json(value: Any) -> str:
    return json.dumps(_jsonable(value), ensure_ascii=False)


def _jsonable(value: Any) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, dict):
        return {str(name): _jsonable(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(each) for each in value]
    if isinstance(value, set | frozenset):
        return [_jsonable(each) for each in sorted(value, key=str)]
    type_name = _type(type(value))
    if type_name == "double" and not math.isfinite(value):  # JSON has no such numbers
        return _double(value)
    return reader_for(type_name)(_WRITERS[type_name](value))


def label(node: Node, attributes: Attributes) -> str:
    return str(attributes.get("label") or attributes.get("title") or node)


def text_ids(graph: Graph, render: Callable[[str], str]) -> dict[Node, str]:
    ids = {node: render(str(node)) for node in graph}
    if len(set(ids.values())) < len(ids):
        owners: dict[str, Node] = {}
        for node, text in ids.items():
            if (other := owners.setdefault(text, node)) is not node:
                raise OutputError(f"the nodes {other!r} and {node!r} would share one id in a file")
    return ids
