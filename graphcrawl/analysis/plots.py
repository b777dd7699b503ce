"""Pictures of a graph, small or large. Each takes `ax=`, and returns its axes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from graphcrawl.analysis.comparison import Comparison
from graphcrawl.analysis.figures import new_axes
from graphcrawl.model.errors import SettingError
from graphcrawl.model.expansion import REDIRECT, Graph, Node
from graphcrawl.queries.common import Crawled, as_result, printable
from graphcrawl.queries.crawled_graph import CrawledGraph
from graphcrawl.queries.layouts import Positions, layout
from graphcrawl.queries.scene import scene_of
from graphcrawl.queries.trees import children_by_parent, preorder

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELLED = 50
_MOST_WITH_EDGES = 400
_MOST_LINES = 20_000
_LONGEST_LABEL = 20
_UNVISITED = "0.85"


def plot_orders(
    orders: Comparison | Mapping[str, Crawled] | Crawled,
    *,
    ax: Axes | Sequence[Axes] | None = None,
    positions: Positions | None = None,
    first: int | None = None,
) -> list[Axes]:
    """Plot visit orders side by side on one layout, colouring each page by when it was visited.

    `first=N` colours only the first N pages. On a large graph the default is the first tenth, which
    is where orders differ.
    """
    results = _named_results(orders)
    axes = new_axes(len(results), 5.2, 5.4) if ax is None else list(np.ravel(np.array(ax, object)))
    if len(axes) != len(results):
        raise SettingError(f"{len(results)} orders need as many axes, not {len(axes)}")
    whole = _union(result.graph for result in results.values())
    places = positions or layout(whole)
    pages = max(len(result.order) for result in results.values())
    large = len(whole) > _MOST_WITH_EDGES
    pages = first or (min(pages, len(whole) // 10) if large else pages)
    for each, (name, result) in zip(axes, results.items(), strict=True):
        points = _draw_order(each, whole, result, result.order[:pages], places, pages)
        each.set_title(name)
        rings = "Each ring is a click further out. " if large and not positions else ""
        each.text(0.5, 0, f"{rings}Grey: not among the {pages:,} visited.", **_caption(each))
    axes[0].figure.colorbar(points, ax=axes, label="Visit order", shrink=0.6, aspect=30, pad=0.01)
    return axes


def _caption(ax: Axes) -> dict[str, Any]:
    return {"transform": ax.transAxes, "ha": "center", "va": "top", "size": 8, "color": "0.4"}


def _named_results(orders: Comparison | Mapping[str, Crawled] | Crawled) -> dict[str, CrawledGraph]:
    if isinstance(orders, Comparison):
        return dict(orders.results)
    if isinstance(orders, Mapping):
        return {name: as_result(each) for name, each in orders.items()}
    result = as_result(orders)
    return {result.graph.graph.get("strategy", ""): result}


def _union(graphs: Iterable[Graph]) -> Graph:
    largest, *others = sorted(graphs, key=len, reverse=True)
    if all(node in largest for other in others for node in other):
        return largest
    return nx.compose_all([largest, *others])


def _draw_order(
    ax: Axes, whole: Graph, result: CrawledGraph, order: list[Node], places: Positions, pages: int
) -> Any:
    labelled = len(whole) <= _MOST_LABELLED
    area = 230.0 if labelled else min(90.0, max(1.5, 28_000 / len(whole)))
    shown = set(order)
    tree = [
        (data["parent"], node)
        for node, data in result.graph.nodes(data=True)
        if "parent" in data and (node in shown or data["state"] == REDIRECT)
    ]
    if len(whole) <= _MOST_WITH_EDGES:
        _lines(ax, [(places[u], places[v]) for u, v in whole.edges], "0.9", 0.6)
    if labelled:
        nx.draw_networkx_edges(whole, places, tree, ax=ax, edge_color="0.35", node_size=int(area))
    elif len(whole) <= _MOST_WITH_EDGES:
        _lines(ax, [(places[u], places[v]) for u, v in tree], "0.5", 0.6)
    _dots(ax, [places[node] for node in whole if node not in shown], area, color=_UNVISITED)
    if len(order) < len(whole) / 4 and not labelled:
        area *= 2
    # The earliest pages go on top.
    positions = range(len(order))[::-1]
    points = _dots(
        ax,
        [places[order[position]] for position in positions],
        area,
        c=positions,
        vmin=0,
        vmax=max(pages - 1, 1),
    )
    if labelled:
        for position, node in enumerate(order):
            ink = "white" if position < pages * 0.6 else "black"
            ax.text(
                *places[node], str(position), ha="center", va="center", size=8, color=ink, zorder=4
            )
        for node in whole:
            _name(ax, whole, node, places[node], (0, -9), ha="center", va="top")
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.06 if labelled else 0.02)
    ax.set_axis_off()
    return points


def plot_communities(crawled: Crawled, *, ax: Axes | None = None) -> Axes:
    """Plot accounts, coloured by community and sized by followers. Pale ones were not crawled."""
    result = as_result(crawled, any_graph=True)
    graph, scene = result.graph, scene_of(result, by_community=True)
    ax, places = ax or new_axes(1, 9, 6.5)[0], scene.positions
    edges = scene.edges[:: len(scene.edges) // _MOST_LINES + 1]
    _lines(ax, [(places[one], places[other]) for one, other in edges], "0.88", 0.3)
    least = min(30.0, max(2.0, 6000 / (len(scene.nodes) or 1)))
    for number, (name, color) in enumerate(scene.groups):
        if nodes := [node for node, group in scene.nodes.items() if group == number]:
            areas: Any = [least + 260 * scene.sizes[node] ** 2 for node in nodes]
            alphas = [0.35 if node in scene.faint else 1 for node in nodes]
            _dots(ax, [places[node] for node in nodes], areas, color=color, alpha=alphas)
            ax.plot([], "o", color=color, label=f"{printable(name)[:40]} ({len(nodes):,})")
    for node in filter(places.__contains__, [*result.seeds[:1], *scene.leaders]):
        _name(ax, graph, node, places[node], (0, 10), ha="center", size=9)
    for text in ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1)).get_texts():
        text.set_parse_math(False)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def plot_tree(crawled: Crawled, *, ax: Axes | None = None) -> Axes:
    """The traversal tree from left to right, coloured by true depth."""
    from matplotlib import colormaps
    from matplotlib.ticker import MaxNLocator

    graph = as_result(crawled).graph
    children = children_by_parent(graph)
    nodes = preorder(children)
    labelled = len(graph) <= _MOST_LABELLED
    places = _tree_positions(graph, children, nodes, labelled)
    ax = ax or new_axes(1, 9, 6)[0]

    edges = [(places[p], places[child]) for p in nodes for child in children.get(p, ())]
    _lines(ax, edges, "0.7" if labelled else "0.8", min(1.0, 10 / math.sqrt(len(graph) or 1)))
    area = min(60.0, max(5.0, 6000 / (len(graph) or 1)))
    pages = dict.fromkeys(node for node in nodes if {"order", "depth"} <= graph.nodes[node].keys())
    others = [places[node] for node in nodes if node not in pages]
    _dots(ax, others, area, color=_UNVISITED)
    depths = [graph.nodes[node]["depth"] for node in pages]
    deepest = max(depths, default=0)
    scale = {
        "cmap": colormaps["viridis"].resampled(deepest + 1),
        "vmin": -0.5,
        "vmax": deepest + 0.5,
    }
    points = _dots(ax, [places[node] for node in pages], area, c=depths, **scale)
    if labelled:
        for node in nodes:
            _name(ax, graph, node, places[node], (5, 3), ha="left", va="bottom")
    ticks = MaxNLocator(integer=True)
    ax.figure.colorbar(points, ax=ax, label="Clicks from a seed", shrink=0.6, ticks=ticks)
    ax.set(xlabel="Level in the traversal tree", yticks=[], title=graph.graph.get("strategy", ""))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    sizes = Counter(int(level) for level, _ in places.values())
    if not labelled and len(sizes) <= 10:
        ax.set_xticks(list(sizes), [f"{level}\n({size:,})" for level, size in sizes.items()])
        ax.set_xlabel("Level in the traversal tree (and its nodes)")
    ax.margins(0.08 if labelled else 0.03, 0.04)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def _tree_positions(
    graph: Graph, children: dict[Node | None, list[Node]], nodes: list[Node], labelled: bool
) -> Positions:
    levels = dict.fromkeys(children[None], 0)
    for node in nodes:
        step = graph.nodes[node]["state"] != REDIRECT
        levels.update(dict.fromkeys(children.get(node, ()), levels[node] + step))
    # With labels, every node has a row of its own. Without, a parent stands amid its children.
    rows = {node: -float(row) for row, node in enumerate(nodes)}
    if not labelled:
        for node in reversed(nodes):
            if node in children:
                rows[node] = (rows[children[node][0]] + rows[children[node][-1]]) / 2
    return {node: (levels[node], rows[node]) for node in nodes}


def _lines(ax: Axes, segments: list[Any], color: str, width: float) -> None:
    from matplotlib.collections import LineCollection

    ax.add_collection(LineCollection(segments, colors=color, linewidths=width, zorder=0))


def _dots(ax: Axes, places: list[tuple[float, float]], area: float, **style: Any) -> Any:
    x, y = np.reshape(places, (-1, 2)).T
    return ax.scatter(x, y, area, linewidths=0, zorder=3, **style)


def _name(
    ax: Axes, graph: Graph, node: Node, place: Any, offset: tuple[int, int], **align: Any
) -> None:
    data = graph.nodes[node]
    name = printable(data.get("label") or data.get("title") or str(node).rstrip("/").split("/")[-1])
    if len(name) > _LONGEST_LABEL:
        name = name[: _LONGEST_LABEL - 1] + "…"
    # A title with dollar signs is not mathematics.
    style = {"size": 7, "color": "0.2", "parse_math": False, "zorder": 5, **align}
    style["bbox"] = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}
    ax.annotate(name, place, offset, textcoords="offset points", **style)
