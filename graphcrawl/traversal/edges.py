"""Copies edges into a graph in bulk."""

from __future__ import annotations

from collections.abc import Iterable

from graphcrawl.model.expansion import Attributes, Graph, Node
from graphcrawl.traversal.digraph import dicts_of


def copy_edges(graph: Graph, edges: Iterable[tuple[Node, Node, Attributes]]) -> None:
    """`add_edges_from` for a DiGraph that has all of their ends, in half the time and memory."""
    _, successors, predecessors, cache = dicts_of(graph)
    for source, target, edge in edges:
        if target in (links := successors[source]):
            links[target].update(edge)
        else:
            links[target] = predecessors[target][source] = edge.copy()
    cache.clear()
