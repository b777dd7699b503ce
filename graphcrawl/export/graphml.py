"""GraphML, streamed out."""

from __future__ import annotations

from collections.abc import Callable
from typing import IO, Any, TextIO

import networkx as nx

from graphcrawl.export.columns import (
    Column,
    edge_columns,
    label,
    node_columns,
    remembering,
    text_ids,
)
from graphcrawl.export.markup import DECLARATION, describe, escape, restore
from graphcrawl.traversal.expansion import Attributes, Graph

_RECORD = "graphcrawl"


def write(graph: Graph, file: TextIO) -> None:
    ids = text_ids(graph, escape)
    file.write(
        f'{DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        f'<key id="g" for="graph" attr.name="{_RECORD}" attr.type="string"/>\n'
    )
    others = [column for column in node_columns(graph) if column.name != "label"]
    node_data = _declare(file, "node", [Column("label", "string"), *others])
    edge_data = _declare(file, "edge", edge_columns(graph))
    file.write(f'<graph edgedefault="directed">\n<data key="g">{describe(graph)}</data>\n')
    for node, own in graph.nodes(data=True):
        data = node_data(own | {"label": label(node, own)})
        file.write(f'<node id="{ids[node]}">{data}</node>\n')
    for source, target, edge in graph.edges(data=True):
        ends = f'source="{ids[source]}" target="{ids[target]}"'
        file.write(f"<edge {ends}>{edge_data(edge)}</edge>\n")
    file.write("</graph>\n</graphml>\n")


def _declare(file: TextIO, owner: str, columns: list[Column]) -> Callable[[Attributes], str]:
    cells: dict[Any, Callable[[Any], str]] = {}
    for number, column in enumerate(columns):
        key, name = f"{owner[0]}{number}", escape(str(column.name))
        file.write(
            f'<key id="{key}" for="{owner}" attr.name="{name}" attr.type="{column.type}"/>\n'
        )
        cells[column.name] = column.cells(_data(key))

    def data(own: Attributes) -> str:
        return "".join([cells[name](value) for name, value in own.items()])

    return remembering(data, columns) if owner == "edge" else data


def _data(key: str) -> Callable[[str], str]:
    return lambda text: f'<data key="{key}">{escape(text)}</data>'


def read(file: IO[bytes]) -> Graph:
    graph: Graph = nx.DiGraph(nx.read_graphml(file))
    for node, own in graph.nodes(data=True):
        if "label" in own and own["label"] == str(own.get("title") or node):
            del own["label"]
    for name in ("node_default", "edge_default"):
        graph.graph.pop(name, None)
    return restore(graph, graph.graph.pop(_RECORD, None))
