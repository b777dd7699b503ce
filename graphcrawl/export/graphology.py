"""Reads graphology's JSON, which is what Gephi exports as JSON."""

from __future__ import annotations

from typing import Any

from graphcrawl.export.builder import GraphBuilder
from graphcrawl.export.columns import label
from graphcrawl.export.reserved import GEPHI_IDS, unprotect
from graphcrawl.model.expansion import Attributes, Graph


def to_graph(data: dict[str, Any]) -> Graph:
    builder = GraphBuilder()
    for row in data["nodes"]:
        node, attributes = row["key"], _attributes(row)
        if attributes.get("label") == label(node, attributes | {"label": None}):
            del attributes["label"]
        builder.add_node(node, attributes)
    undirected = data.get("options", {}).get("type") == "undirected"
    for row in data.get("edges", ()):
        directed = not row.get("undirected", undirected)
        builder.add_edge(row["source"], row["target"], _attributes(row), directed)
    return builder.graph


def _attributes(row: dict[str, Any]) -> Attributes:
    # Gephi's own `size` comes first, so that the graph's `size_` takes its place.
    data = {unprotect(name, GEPHI_IDS): value for name, value in row.get("attributes", {}).items()}
    # Gephi writes a missing value as the text "null".
    return {name: value for name, value in data.items() if value not in (None, "null")}
