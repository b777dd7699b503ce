"""The private dicts of a networkx DiGraph, which no other module touches.

Its public methods copy each edge's attributes, at twice the cost of a crawl's own work on an edge.
`tests/traversal/test_digraph.py` fails if networkx changes them.
"""

from __future__ import annotations

from typing import NamedTuple

from graphcrawl.model.expansion import Attributes, Graph, Node

Adjacency = dict[Node, dict[Node, Attributes]]


class Dicts(NamedTuple):
    nodes: dict[Node, Attributes]
    #: Each edge is in both of these, which share its attribute dict.
    successors: Adjacency
    predecessors: Adjacency
    #: networkx's cache of derived data. Clear it after changing the graph.
    cache: dict[str, object]


def dicts_of(graph: Graph) -> Dicts:
    private = vars(graph)
    return Dicts(private["_node"], private["_adj"], private["_pred"], private["__networkx_cache__"])
