"""What `traversal/digraph.py` assumes of networkx's private dicts, against its public methods."""

import networkx as nx
from worlds import same_graph

from graphcrawl.traversal.digraph import dicts_of

EDGES = [("s", "b"), ("s", "a"), ("b", "a"), ("a", "s")]


def built_by_networkx():
    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"label": node}) for node in "sba")
    graph.add_edges_from((*edge, {"anchor": "".join(edge)}) for edge in EDGES)
    return graph


def test_a_graph_written_through_the_dicts_is_one_that_networkx_could_have_built():
    graph, expected = nx.DiGraph(), built_by_networkx()
    nodes, successors, predecessors, _ = dicts_of(graph)
    assert not graph.edges  # a view that is made now must see what follows
    for node in "sba":
        nodes[node], successors[node], predecessors[node] = {"label": node}, {}, {}
    for node, target in EDGES:
        successors[node][target] = predecessors[target][node] = {"anchor": node + target}

    assert same_graph(graph, expected)
    assert list(graph.in_edges(data=True)) == list(expected.in_edges(data=True))
    assert list(graph.degree) == list(expected.degree)
    assert list(nx.bfs_edges(graph, "s")) == [("s", "b"), ("s", "a")]
    assert state_of(graph) == state_of(expected)


def state_of(graph):
    """All that a graph holds but its views. A new index or counter of networkx's would be here."""
    return {name: value for name, value in vars(graph).items() if not hasattr(nx.DiGraph, name)}


def test_the_dicts_follow_changes_that_networkx_makes():
    graph = built_by_networkx()
    nodes, successors, predecessors, _ = dicts_of(graph)
    graph.remove_nodes_from(["b"])
    graph.add_edge("a", "c", count=2)
    assert nodes == {"s": {"label": "s"}, "a": {"label": "a"}, "c": {}}
    assert successors == nx.to_dict_of_dicts(graph)
    assert predecessors == nx.to_dict_of_dicts(graph.reverse())
    assert nodes["c"] is graph.nodes["c"]
    assert successors["a"]["c"] is predecessors["c"]["a"] is graph.edges["a", "c"]


def test_the_cache_is_the_one_that_networkx_clears_after_a_change():
    graph = built_by_networkx()
    cache = dicts_of(graph).cache
    cache["stale"] = True
    graph.add_edge("a", "b")
    assert cache == {}
    assert dicts_of(graph).cache is cache
