"""What a picture shows of a result: which nodes, where, how large, in which group."""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass

from graphcrawl.export.columns import label
from graphcrawl.model.expansion import FAILED, VISITED, Graph, Node
from graphcrawl.queries.common import is_follow_graph
from graphcrawl.queries.crawled_graph import CrawledGraph
from graphcrawl.queries.follows import community_of, expanded
from graphcrawl.queries.layouts import Positions, layout
from graphcrawl.queries.menus import without_web_menus
from graphcrawl.queries.sampling import best_connected

MOST_NODES = 20_000
MOST_EDGES = 100_000

_HUES = ["#4269d0", "#efb118", "#3ca951", "#a463f2", "#6cc5b0", "#ff8ab7", "#9c6b4e", "#97bbf5"]
_DEPTHS = ["#3b0f70", "#2c5aa0", "#21918c", "#5ec962", "#c9c41f", "#e69f00"]
_RED, _GREY = "#d62728", "#b8bcc4"

Grouping = tuple[list[tuple[str, str]], list[Node], dict[Node, int]]


@dataclass
class Scene:
    #: The nodes that are shown, each with the index of its group.
    nodes: dict[Node, int]
    edges: list[tuple[Node, Node]]
    #: Each group's name and colour.
    groups: list[tuple[str, str]]
    #: The most followed account of each community that has a colour.
    leaders: list[Node]
    positions: Positions
    #: From 0 to 1, by in-degree.
    sizes: dict[Node, float]
    #: The accounts whose lists were not read, which are drawn pale.
    faint: set[Node]
    note: str


def scene_of(result: CrawledGraph, by_community: bool = False) -> Scene:
    graph = result.graph
    shown = best_connected(graph, MOST_NODES) if len(graph) > MOST_NODES else graph
    nodes = [node for node in graph if node in shown]
    edges = [(one, to) for one in nodes for to in graph.adj[one] if to in shown and to != one]
    followers = {node: len(pages) for node, pages in graph.pred.items()}
    notes = [f"The {len(nodes):,} best connected nodes are shown."] * (len(nodes) < len(graph))
    if len(edges) > MOST_EDGES:  # drop links to the most linked pages, which say least
        edges = heapq.nsmallest(MOST_EDGES, edges, key=lambda edge: followers[edge[1]])
        notes.append(f"Of the edges, the {MOST_EDGES:,} to the least linked nodes are shown.")
    follows = is_follow_graph(graph)
    groups, leaders, numbers = (
        _by_community(result) if follows or by_community else _by_depth(graph)
    )
    most = max(followers.values(), default=0) or 1
    return Scene(
        {node: numbers[node] for node in nodes},
        edges,
        groups,
        leaders,
        layout(result),
        {node: math.sqrt(followers[node] / most) for node in nodes},
        set(nodes) - expanded(graph) if follows else set(),
        " ".join(notes),
    )


def _by_community(result: CrawledGraph) -> Grouping:
    graph, leaders = without_web_menus(result.graph), dict[int, Node]()
    numbers = {node: min(number, len(_HUES)) for node, number in community_of(result).items()}
    for node in sorted(
        graph, key=lambda node: (node not in result.seeds[:1], len(graph.pred[node]))
    ):
        leaders[numbers[node]] = node
    named = [leaders[number] for number in range(len(_HUES)) if number in leaders]
    names = [f"around {label(node, graph.nodes[node])}" for node in named]
    return [*zip(names, _HUES, strict=False), ("smaller communities", _GREY)], named, numbers


def _by_depth(graph: Graph) -> Grouping:
    last = len(_DEPTHS) - 1
    groups = [(f"depth {n}" + " or more" * (n == last), color) for n, color in enumerate(_DEPTHS)]
    numbers = {}
    for node, data in graph.nodes(data=True):
        if data.get("state") == FAILED:
            numbers[node] = last + 1
        elif data.get("state") == VISITED and "depth" in data:
            numbers[node] = min(data["depth"], last)
        else:
            numbers[node] = last + 2
    return [*groups, ("failed", _RED), ("other", _GREY)], [], numbers
