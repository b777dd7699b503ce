"""GraphML, streamed both ways."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import IO, Any, NamedTuple, TextIO

from graphcrawl.export import igraph
from graphcrawl.export.columns import (
    Column,
    edge_columns,
    label,
    node_columns,
    remembering,
    text_ids,
)
from graphcrawl.export.markup import (
    DECLARATION,
    describe,
    escape,
    escape_content,
    no_number,
    restore,
    value_reader,
)
from graphcrawl.export.reserved import (
    EDGE_APPEARANCE,
    NODE_APPEARANCE,
    column_ids,
    protect,
    unprotect,
)
from graphcrawl.export.xml_reader import QUOTED, SPACE, TEXT, Tag, Values, read_xml
from graphcrawl.model.errors import brief
from graphcrawl.model.expansion import Attributes, Graph

_RECORD = "graphcrawl"
# Gephi takes these names for appearance whatever their key's id, and igraph keeps ids in `id`.
_RESERVED = {"node": ("id", *NODE_APPEARANCE), "edge": ("id", "weight", *EDGE_APPEARANCE)}
_DRAWN_LABEL = "\0"  # the key for a label in yEd's drawing, which no file can use
_NOT_IN_AN_ID = re.compile(r"[^\w.:-]")


def write(graph: Graph, file: TextIO) -> None:
    ids = text_ids(graph, escape)
    file.write(
        f'{DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        f'<key id="g" for="graph" attr.name="{_RECORD}" attr.type="string"/>\n'
    )
    others = [column for column in node_columns(graph) if column.name != "label"]
    columns = [Column("label", "string"), *others], edge_columns(graph)
    names = ([_NOT_IN_AN_ID.sub("_", str(column.name)) for column in each] for each in columns)
    node_keys, edge_keys = column_ids(*names)
    node_data = _declare(file, "node", columns[0], node_keys)
    edge_data = _declare(file, "edge", columns[1], edge_keys)
    file.write(f'<graph edgedefault="directed">\n<data key="g">{describe(graph)}</data>\n')
    for node, attributes in graph.nodes(data=True):
        data = node_data(attributes | {"label": label(node, attributes)})
        file.write(f'<node id="{ids[node]}">{data}</node>\n')
    for source, target, edge in graph.edges(data=True):
        ends = f'source="{ids[source]}" target="{ids[target]}"'
        file.write(f"<edge {ends}>{edge_data(edge)}</edge>\n")
    file.write("</graph>\n</graphml>\n")


def _declare(
    file: TextIO, owner: str, columns: list[Column], keys: list[str]
) -> Callable[[Attributes], str]:
    cells: dict[Any, Callable[[Any], str]] = {}
    for key, column in zip(keys, columns, strict=True):
        name = escape(str(column.name))
        name = name if column.is_weight else protect(name, _RESERVED[owner])
        file.write(
            f'<key id="{key}" for="{owner}" attr.name="{name}" attr.type="{column.type}"/>\n'
        )
        cells[column.name] = column.cells(_data(key))

    def data(attributes: Attributes) -> str:
        return "".join([cells[name](value) for name, value in attributes.items()])

    return remembering(data, columns) if owner == "edge" else data


def _data(key: str) -> Callable[[str], str]:
    return lambda text: f'<data key="{key}">{escape_content(text)}</data>'


class _Key(NamedTuple):
    name: str
    parse: Callable[[str], Any]
    default: Any


def read(file: IO[bytes]) -> Graph:
    """Unlike `nx.read_graphml`, this applies defaults and allows edges of both kinds."""
    dialect = _Dialect()
    graph = read_xml(file, dialect)
    if not dialect.keys:
        raise ValueError("it holds no graph")
    graph.graph.update(dialect.record)
    if any(igraph.wrote(key["id"], key.get("attr.name")) for key, _ in dialect.declared):
        graph = igraph.restore(graph)
    for node, attributes in graph.nodes(data=True):
        if "label" in attributes and attributes["label"] == str(attributes.get("title") or node):
            del attributes["label"]
    return restore(graph, graph.graph.pop(_RECORD, None))


class _Dialect:
    root = "graphml"
    declarations: tuple[str, ...] = ("key", "graph")
    plain_content = f"{SPACE}(?:<data key={QUOTED}>{TEXT}</data>{SPACE})*+"
    plain_value = re.compile('<data key="([^"]*)">([^<]*)')

    def __init__(self) -> None:
        self.declared: list[Any] = []
        self.keys: dict[str, dict[str, _Key | None]] = {}
        self.record: Attributes = {}
        self._defaults: dict[str, Attributes] = {}

    def declare(self, kind: str, element: Any) -> None:
        if kind == "key":
            self.declared.append((dict(element.attrib), element.findtext("{*}default")))
        else:
            self.record |= self._data("graph", self.values(element))

    def values(self, element: Any) -> Values:
        for data in element.iterchildren("{*}data"):
            if not len(data):
                yield data.get("key"), data.text or ""
            elif text := data.findtext(".//{*}NodeLabel") or data.findtext(".//{*}EdgeLabel"):
                yield _DRAWN_LABEL, text

    def default_direction(self, edge: Any) -> str | None:
        direction: str | None = edge.getparent().get("edgedefault")
        return direction

    def node(self, node: str, tag: Tag, values: Values) -> Attributes:
        return self._data("node", values)

    def edge(self, tag: Tag, values: Values) -> tuple[Attributes, bool | None]:
        directed = tag.get("directed")
        return self._data("edge", values), None if directed is None else directed.lower() == "true"

    def _data(self, owner: str, values: Values) -> Attributes:
        if not self.keys:
            self._settle_keys()
        data, keys = self._defaults[owner].copy(), self.keys[owner]
        for key_id, text in values:
            try:
                if (key := keys[key_id]) and (value := key.parse(text)) is not None:
                    data[key.name] = value
            except ValueError:
                raise no_number(key.name if key else key_id, text) from None
            except KeyError:
                raise ValueError(f"no <key> for {owner}s has the id {brief(key_id)}") from None
        return data

    def _settle_keys(self) -> None:
        for owner in "graph", "node", "edge":
            keys = _keys(self.declared, owner)
            self.keys[owner] = keys | {_DRAWN_LABEL: _Key("label", str, None)}
            self._defaults[owner] = {
                key.name: key.default for key in keys.values() if key and key.default is not None
            }


def _keys(declared: Iterable[Any], owner: str) -> dict[str, _Key | None]:
    """The keys of `owner`, by id. Gephi's `size` is None if it shadows a real attribute."""
    keys = {}
    for key, default in declared:
        if key.get("for", "all") in (owner, "all"):
            name, parse = key.get("attr.name", key["id"]), value_reader(key.get("attr.type"))
            if key["id"] == igraph.IDS and name == "id":
                name = igraph.IDS
            elif name in key["id"]:  # a file with numbered keys has its names as they are
                name = unprotect(name, _RESERVED.get(owner, ()))
            keys[key["id"]] = _Key(name, parse, None if default is None else parse(default))
    protected = {key.name for key_id, key in keys.items() if key_id.startswith(f"{key.name}_")}
    return {
        key_id: None if key_id == key.name and key_id in protected else key
        for key_id, key in keys.items()
    }
