"""Reads graphology's JSON, which is what Gephi exports as JSON."""

from __future__ import annotations

from typing import Any

import networkx as nx

from graphcrawl.export.columns import label
from graphcrawl.export.edges import add_edge
from graphcrawl.export.reserved import GEPHI_IDS, unprotect
from graphcrawl.model.expansion import Attributes, Graph


def to_graph(data: dict[str, Any]) -> Graph:
    graph: Graph = nx.DiGraph()
    for row in data["nodes"]:
        node, attributes = row["key"], _attributes(row)
        if attributes.get("label") == label(node, attributes | {"label": None}):
            del attributes["label"]
        graph.add_nodes_from([(node, attributes)])
    undirected = data.get("options", {}).get("type") == "undirected"
    for row in data.get("edges", ()):
        directed = not row.get("undirected", undirected)
        add_edge(graph, row["source"], row["target"], _attributes(row), directed)
    return graph


def _attributes(row: dict[str, Any]) -> Attributes:
    # Gephi's own `size` comes first, so that the graph's `size_` takes its place.
    data = {unprotect(name, GEPHI_IDS): value for name, value in row.get("attributes", {}).items()}
    # Gephi writes a missing value as the text "null".
    return {name: value for name, value in data.items() if value not in (None, "null")}
