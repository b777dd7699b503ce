"""GEXF 1.3, streamed both ways."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import IO, Any, TextIO

import networkx as nx

from graphcrawl.export.columns import (
    Column,
    blocks,
    edge_columns,
    label,
    node_columns,
    text_ids,
    values_of,
)
from graphcrawl.export.edges import add_edge
from graphcrawl.export.markup import (
    DECLARATION,
    describe,
    discard,
    elements,
    escape,
    restore,
    value_reader,
)
from graphcrawl.export.reserved import column_ids
from graphcrawl.model.expansion import Attributes, Graph, Node
from graphcrawl.model.version import VERSION

_PAGES_AT_ONCE = 50
_META = ("creator", "description")


@dataclass(frozen=True)
class Appearance:
    """Positions, sizes, colours and times for Gephi. Each mapping is empty or has every node."""

    positions: Mapping[Node, tuple[float, float]] = field(default_factory=dict)
    sizes: Mapping[Node, float] = field(default_factory=dict)
    colors: Mapping[Node, tuple[int, ...]] = field(default_factory=dict)
    #: When each node appears on the timeline. An edge appears with the later of its ends.
    starts: Mapping[Node, int] = field(default_factory=dict)

    def elements(self, node: Node) -> str:
        # In GEXF's own namespace, where the schema puts them. Gephi takes them in any.
        text = ""
        if self.positions:
            text += '<position x="{:.2f}" y="{:.2f}" z="0"/>'.format(*self.positions[node])
        if self.sizes:
            text += f'<size value="{self.sizes[node]:.2f}"/>'
        if self.colors:
            text += '<color r="{}" g="{}" b="{}"/>'.format(*self.colors[node])
        return text


def write(graph: Graph, file: TextIO, appearance: Appearance | None = None) -> None:
    look = appearance or Appearance()
    starts = look.starts
    end = max(starts.values(), default=0) + 1
    mode = 'mode="dynamic" timeformat="double"' if starts else 'mode="static"'
    ids = text_ids(graph, escape)
    file.write(
        f'{DECLARATION}<gexf xmlns="http://gexf.net/1.3" version="1.3">\n'
        f"<meta><creator>graphcrawl {VERSION}</creator>"
        f"<description>{describe(graph)}</description></meta>\n"
        f'<graph defaultedgetype="directed" {mode}>\n'
    )
    columns = node_columns(graph), edge_columns(graph)
    node_ids, edge_ids = column_ids(*([escape(str(c.name)) for c in each] for each in columns))
    node_values = _declare(file, "node", columns[0], node_ids)
    edge_values = _declare(file, "edge", columns[1], edge_ids)
    file.write("<nodes>\n")
    for block in blocks(graph.nodes(data=True)):
        nodes, rows = zip(*block, strict=True)
        heads = [
            f'<node id="{ids[node]}" label="{escape(label(node, data))}"' for node, data in block
        ]
        times = [f' start="{starts[node]}" end="{end}"' for node in nodes] if starts else repeat("")
        looks = map(look.elements, nodes) if appearance else repeat("")
        _write_rows(file, heads, times, *node_values(rows), looks, repeat("</node>\n"))
    file.write("</nodes>\n<edges>\n")
    for pages in blocks(graph.adjacency(), _PAGES_AT_ONCE):
        firsts = (repeat(f'<edge source="{ids[page]}" target="', len(data)) for page, data in pages)
        targets = map(ids.__getitem__, chain.from_iterable(data for _, data in pages))
        edges = list(chain.from_iterable(data.values() for _, data in pages))
        ends = ((starts[page], starts[to]) for page, data in pages for to in data)
        times = [f'" start="{max(each)}" end="{end}"' for each in ends] if starts else repeat('"')
        parts = chain.from_iterable(firsts), targets, times, *edge_values(edges)
        _write_rows(file, *parts, repeat("</edge>\n"))
    file.write("</edges>\n</graph>\n</gexf>\n")


def _write_rows(file: TextIO, *columns: Iterable[str]) -> None:
    """Column by column, so that no Python code runs for an edge whose values were seen before."""
    file.write("".join(chain.from_iterable(zip(*columns, strict=False))))


def _declare(
    file: TextIO, owner: str, columns: list[Column], ids: list[str]
) -> Callable[[Sequence[Attributes]], list[Iterable[str]]]:
    """Write the attribute declarations. Return a function that renders rows' values as XML."""
    cells: dict[Any, Callable[[Any], str]] = {}
    weights: dict[Any, Callable[[Any], str]] = {}
    file.write(f'<attributes class="{owner}" mode="static">\n')
    for column, column_id in zip(columns, ids, strict=True):
        if owner == "edge" and column.is_weight:
            weights["weight"] = column.cells(lambda v: f' weight="{v.replace("Infinity", "INF")}"')
            continue
        title = escape(str(column.name))
        file.write(f'<attribute id="{column_id}" title="{title}" type="{column.type}"/>\n')
        cells[column.name] = column.cells(_attvalue(column_id))
    file.write("</attributes>\n")

    def values(rows: Sequence[Attributes]) -> list[Iterable[str]]:
        before, inside = (
            [map(cell, values_of(rows, name)) for name, cell in each.items()]
            for each in (weights, cells)
        )
        return [*before, repeat("><attvalues>"), *inside, repeat("</attvalues>")]

    return values


def _attvalue(column_id: str) -> Callable[[str], str]:
    return lambda text: f'<attvalue for="{column_id}" value="{escape(text)}"/>'


def read(file: IO[bytes]) -> Graph:
    """Reads any version, so a file that Gephi saved again loads too."""
    graph: Graph = nx.DiGraph()
    columns: dict[str, dict[str, tuple[str, Callable[[str], Any]]]] = {"node": {}, "edge": {}}
    defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
    ids: dict[str, str] = {}
    meta: dict[str, str] = {}
    direction = None
    for kind, element in elements(file, "gexf", *_META, "attribute", "node", "edge"):
        parent = element.getparent()
        if kind in _META:
            meta[kind] = element.text or ""
        elif kind == "attribute":
            name = element.get("title") or element.get("id")
            parse = value_reader(element.get("type"), meta.get("creator", "").startswith("Gephi"))
            columns[parent.get("class")][element.get("id")] = name, parse
            default = element.findtext("{*}default")
            if default is not None and parse(default) is not None:
                defaults[parent.get("class")][name] = parse(default)
        else:
            data = defaults[kind].copy()
            for attvalue in element.iter("{*}attvalue"):
                name, parse = columns[kind].get(attvalue.get("for")) or (attvalue.get("for"), str)
                if (value := parse(attvalue.get("value"))) is not None:
                    data[name] = value
            if kind == "node":
                node = ids[element.attrib["id"]] = element.attrib["id"]
                if element.get("label", label(node, data)) != label(node, data):
                    data["label"] = element.get("label")
                graph.add_nodes_from([(node, data)])
            else:
                direction = direction or parent.getparent().get("defaultedgetype", "undirected")
                _add_edge(graph, element, data, ids, direction)
            discard(element)
    return restore(graph, meta.get("description"))


def _add_edge(
    graph: Graph, element: Any, data: Attributes, ids: dict[str, str], direction: str
) -> None:
    source, target = element.attrib["source"], element.attrib["target"]
    source, target = ids.get(source, source), ids.get(target, target)
    if (weight := element.get("weight")) is not None:
        data["weight"] = float(weight)
    for name in "kind", "label":  # where Gephi puts a spreadsheet's columns of these names
        if value := element.get(name):
            data.setdefault(name, value)
    add_edge(graph, source, target, data, element.get("type", direction) == "directed")
