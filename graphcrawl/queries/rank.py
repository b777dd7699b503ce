"""PageRank of a whole graph."""

from __future__ import annotations

import networkx as nx

from graphcrawl.model.expansion import Graph, Node
from graphcrawl.model.reasons import ASSET
from graphcrawl.queries.common import Crawled, as_result, final_targets, links_of


def pagerank(crawled: Crawled) -> dict[Node, float]:
    """Each node's PageRank. A repeated link counts once, and redirects are followed."""
    graph: Graph = as_result(crawled, any_graph=True).graph
    finals = final_targets(graph)
    assets = {node for node, data in graph.nodes(data=True) if data.get("reason") == ASSET}
    if finals or assets:
        pages = [node for node in graph if node not in finals and node not in assets]
        links = [(page, finals.get(to, to)) for page in pages for to in links_of(graph, page)]
        graph = nx.DiGraph()
        graph.add_nodes_from(pages)
        graph.add_edges_from(links)
    # networkx multiplies its tolerance by the number of nodes, too loose on a large graph.
    return dict(nx.pagerank(graph, weight=None, tol=1e-6 / max(len(graph), 1), max_iter=200))
