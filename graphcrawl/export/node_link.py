"""Node-link JSON, as `nx.node_link_graph` reads it."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import partial
from typing import IO, Any, TextIO

from graphcrawl.export import graphology
from graphcrawl.export.builder import GraphBuilder
from graphcrawl.export.columns import edge_columns, remembering, to_json
from graphcrawl.export.reserved import protect, unprotect
from graphcrawl.model.expansion import Attributes, Graph

_NODE_KEYS = ("id",)
_EDGE_KEYS = ("source", "target")


def write(graph: Graph, file: TextIO) -> None:
    file.write(f'{{"directed": true, "multigraph": false, "graph": {to_json(graph.graph)},\n')
    ids = {node: to_json(node) for node in graph}
    nodes = (f'"id": {ids[node]}{_members(data, _NODE_KEYS)}' for node, data in graph.nodes.items())
    _write_list(file, "nodes", nodes)
    file.write(",\n")
    members = remembering(partial(_members, reserved=_EDGE_KEYS), edge_columns(graph))
    edges = (
        f'"source": {ids[source]}, "target": {ids[target]}{members(edge)}'
        for source, target, edge in graph.edges(data=True)
    )
    _write_list(file, "edges", edges)
    file.write("}\n")


def _members(data: Attributes, reserved: tuple[str, ...]) -> str:
    """The attributes as further members of a JSON object, each after a comma."""
    kept = {protect(str(name), reserved): each for name, each in data.items() if each is not None}
    return f", {to_json(kept)[1:-1]}" if kept else ""


def _write_list(file: TextIO, name: str, rows: Iterable[str]) -> None:
    file.write(f'"{name}": [')
    for number, row in enumerate(rows):
        file.write(f",\n{{{row}}}" if number else f"\n{{{row}}}")
    file.write("\n]")


def read(file: IO[bytes]) -> Graph:
    data = json.load(file)
    if any("key" in row and "id" not in row for row in data["nodes"][:1]):
        return graphology.to_graph(data)
    builder = GraphBuilder()
    graph = builder.graph
    graph.graph.update(data.get("graph", {}))
    if "seeds" in graph.graph:
        graph.graph["seeds"] = [_node(seed) for seed in graph.graph["seeds"]]
    for row in data["nodes"]:
        builder.add_node(_node(row.pop("id")), _attributes(row, _NODE_KEYS))
    # Older networkx and D3 say "links", and may name a node by its place in the list.
    places = {} if any(type(node) is int for node in graph) else dict(enumerate(graph))
    for row in data["edges" if "edges" in data else "links"]:
        source, target = _node(row.pop("source")), _node(row.pop("target"))
        source, target = places.get(source, source), places.get(target, target)
        edge = builder.compact(_attributes(row, _EDGE_KEYS))
        builder.add_edge(source, target, edge, data.get("directed", True))
    return graph


def _attributes(row: Attributes, reserved: tuple[str, ...]) -> Attributes:
    data = {unprotect(name, reserved): value for name, value in row.items() if value is not None}
    if "parent" in data:
        data["parent"] = _node(data["parent"])
    if data.get("score") in ("Infinity", "-Infinity"):
        data["score"] = float(data["score"])
    return data


def _node(value: Any) -> Any:
    return tuple(map(_node, value)) if isinstance(value, list) else value
