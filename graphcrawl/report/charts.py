"""The report's charts, as SVG. They hold no crawled text."""

from __future__ import annotations

import io
from collections import Counter
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graphcrawl.queries.crawled_graph import CrawledGraph

_MOST_POINTS = 1000
_MOST_BARS = 100
_BLUE, _GREY = "#4269d0", "#b8bcc4"


def depths(result: CrawledGraph) -> str:
    nodes = [data for data in result.graph.nodes.values() if "depth" in data]
    if not nodes:
        return ""
    ax = _axes("depth", "nodes")
    deepest = max(data["depth"] for data in nodes)
    step = deepest // _MOST_BARS + 1
    places = range(0, deepest + 1, step)
    counts = Counter((data["depth"] // step * step, "order" in data) for data in nodes)
    fetched, others = ([counts[place, position] for place in places] for position in (True, False))
    ax.bar(places, fetched, 0.8 * step, color=_BLUE, label="fetched")
    if any(others):
        ax.bar(places, others, 0.8 * step, fetched, color=_GREY, label="other")
        ax.legend(frameon=False)
    return _section("Nodes at each depth", ax)


def order(result: CrawledGraph) -> str:
    found = [result.graph.nodes[node].get("depth") for node in result.order]
    if not found:
        return ""
    ax = _axes("visit", "depth")
    positions = range(0, len(found), len(found) // _MOST_POINTS + 1)
    ax.plot(positions, [found[position] for position in positions], ".", color=_BLUE, markersize=4)
    return _section("Depth of each visit, in order", ax)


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
