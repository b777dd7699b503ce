"""A crawl of followers walks against the edges. Its result has them the right way round."""

from __future__ import annotations

from typing import Final

import networkx as nx

from graphcrawl.traversal.expansion import Graph

# The kinds of step from an account to one on its lists. Only the first is a kind of edge.
FOLLOWS: Final = "follows"
FOLLOWED_BY: Final = "followed by"
MUTUAL: Final = "mutual"


def was_walked_backward(graph: Graph) -> bool:
    return graph.graph.get("direction") in ("followers", "both")


def oriented(walked: Graph) -> Graph:
    """It shares the attribute dicts of the graph and its nodes with `walked`."""
    graph: Graph = nx.DiGraph()
    graph.add_nodes_from(walked)
    vars(graph)["_node"].update(walked.nodes(data=True))
    graph.graph = walked.graph
    for account, other, step in walked.edges(data=True):
        if step["kind"] != FOLLOWED_BY:
            graph.add_edge(account, other, kind=FOLLOWS)
        if step["kind"] != FOLLOWS:
            graph.add_edge(other, account, kind=FOLLOWS)
    return graph


def as_walked(graph: Graph) -> Graph:
    """A view in which each edge leads the way that the crawl could go."""
    if not was_walked_backward(graph):
        return graph
    if graph.graph["direction"] == "followers":
        return graph.reverse(copy=False)
    return graph.to_undirected(as_view=True).to_directed(as_view=True)
