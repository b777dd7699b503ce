import networkx as nx

from graphcrawl.traversal.edges import copy_edges


def test_copying_edges_gives_what_networkx_would():
    edges = [("S", "B", {"n": 1}), ("S", "A", {}), ("A", "B", {"n": 2}), ("B", "S", {})]
    edges += [("S", "B", {"anchor": "again"}), ("A", "A", {})]
    ours, theirs = nx.empty_graph("ABS", nx.DiGraph), nx.empty_graph("ABS", nx.DiGraph)
    copy_edges(ours, edges)
    theirs.add_edges_from(edges)
    assert list(ours.edges(data=True)) == list(theirs.edges(data=True))
    assert list(ours.in_edges(data=True)) == list(theirs.in_edges(data=True))
    assert ours.succ["S"]["B"] is ours.pred["B"]["S"]
    assert edges[0][2] == {"n": 1}
