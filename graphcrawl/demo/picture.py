"""Several orders of one small site, side by side."""

from __future__ import annotations

from collections import defaultdict

import networkx as nx
from matplotlib.figure import Figure

from graphcrawl.result import Result


def draw_orders(results: dict[str, Result]) -> Figure:
    graph = next(iter(results.values())).graph
    columns = defaultdict(list)
    for node, own in graph.nodes(data=True):
        columns[own["depth"]].append(node)
    places = {
        node: (depth, -(row + 0.5) / len(column))
        for depth, column in columns.items()
        for row, node in enumerate(column)
    }
    figure = Figure(figsize=(5 * len(results), 7), layout="constrained")
    for ax, (name, result) in zip(figure.subplots(1, len(results)), results.items(), strict=True):
        tree = [(own["parent"], n) for n, own in result.graph.nodes(data=True) if "parent" in own]
        turns = {node: turn for turn, node in enumerate(result.order)}
        nx.draw_networkx_edges(graph, places, ax=ax, arrows=False, edge_color="0.9")
        nx.draw_networkx_edges(graph, places, tree, ax=ax, edge_color="0.35")
        nx.draw_networkx_nodes(graph, places, ax=ax, node_color="0.85")
        nx.draw_networkx_nodes(
            graph, places, result.order, ax=ax, node_color=list(turns.values()), cmap="summer_r"
        )
        nx.draw_networkx_labels(graph, places, turns, ax=ax, font_size=9)
        ax.set_title(name)
        ax.set_axis_off()
    return figure
