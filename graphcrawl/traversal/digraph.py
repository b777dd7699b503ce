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
    #: An edge stands in both of these, with one dict of attributes.
    successors: Adjacency
    predecessors: Adjacency
    #: What networkx has worked out from the graph. Clear it after a change.
    cache: dict[str, object]


def dicts_of(graph: Graph) -> Dicts:
    private = vars(graph)
    return Dicts(private["_node"], private["_adj"], private["_pred"], private["__networkx_cache__"])
