"""The report's charts, as SVG. They hold no crawled text."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Mapping
from itertools import cycle
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graphcrawl.queries.colorings import GREY, HUES
from graphcrawl.queries.crawled_graph import CrawledGraph

_MOST_POINTS = 1000
_MOST_BARS = 100
_CURVES = {
    "pagerank": "Share of all PageRank",
    "frontier": "Size of the frontier",
    "targets": "Share of the targets",
    "on_topic": "Share of all relevance",
}


def depths(result: CrawledGraph) -> str:
    nodes = [data for data in result.graph.nodes.values() if isinstance(data.get("depth"), int)]
    if not nodes:
        return ""
    ax = _axes("depth", "nodes")
    deepest = max(data["depth"] for data in nodes)
    step = deepest // _MOST_BARS + 1
    places = range(0, deepest + 1, step)
    counts = Counter((data["depth"] // step * step, "order" in data) for data in nodes)
    fetched, others = ([counts[place, position] for place in places] for position in (True, False))
    ax.bar(places, fetched, 0.8 * step, color=HUES[0], label="fetched")
    if any(others):
        ax.bar(places, others, 0.8 * step, fetched, color=GREY, label="other")
        ax.legend(frameon=False)
    return _section("Nodes at each depth", ax)


def order(result: CrawledGraph) -> str:
    found = [result.graph.nodes[node].get("depth") for node in result.order]
    if not found:
        return ""
    ax = _axes("visit", "depth")
    positions = range(0, len(found), len(found) // _MOST_POINTS + 1)
    ax.plot(
        positions, [found[position] for position in positions], ".", color=HUES[0], markersize=4
    )
    return _section("Depth of each visit, in order", ax)


def curves(by_measure: Mapping[str, Mapping[str, Any]]) -> str:
    """A chart for each measure of a comparison, with a line for each strategy."""
    sections = []
    for measure in filter(by_measure.__contains__, _CURVES):
        ax, lines = _axes("visits", ""), by_measure[measure]
        for curve, color in zip(lines.values(), cycle(HUES)):
            step = len(curve) // _MOST_POINTS + 1
            ax.plot(range(1, len(curve) + 1, step), curve[::step], color=color)
        if measure != "frontier":
            ax.yaxis.set_major_locator(MaxNLocator(5))
            ax.yaxis.set_major_formatter("{x:.0%}")
        for text in ax.legend(ax.lines, map(str, lines), frameon=False).get_texts():
            text.set_parse_math(False)
        sections.append(_section(_CURVES[measure], ax))
    return "".join(sections)


def _axes(across: str, up: str) -> Any:
    ax = Figure(figsize=(6, 2.6), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    ax.spines[["top", "right"]].set_visible(False)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axis.set_major_formatter("{x:,.0f}")
    return ax


def _section(heading: str, ax: Any) -> str:
    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": heading}):
        ax.figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return f"<section><h2>{heading}</h2><svg{text.getvalue().partition('<svg')[2]}</section>"
