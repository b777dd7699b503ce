"""Adds a file's edges, which may be parallel or undirected, to a `DiGraph`."""

from __future__ import annotations

from graphcrawl.model.expansion import Attributes, Graph, Node


def add_edge(graph: Graph, source: Node, target: Node, data: Attributes, directed: bool) -> None:
    """An undirected edge leads both ways. Parallel edges become one, with their weights summed."""
    _add(graph, source, target, data)
    if not directed and source != target:
        _add(graph, target, source, data)


def _add(graph: Graph, source: Node, target: Node, data: Attributes) -> None:
    if (earlier := graph.get_edge_data(source, target)) is not None:
        # An edge with no weight counts as 1, as it does in Gephi and in networkx.
        summed = ["weight", "count"] if "count" in earlier or "count" in data else ["weight"]
        for name in summed:
            parts = earlier.get(name, 1), data.get(name, 1)
            if all(isinstance(part, int | float) for part in parts):
                data = data | {name: sum(parts)}
    graph.add_edges_from([(source, target, data)])
