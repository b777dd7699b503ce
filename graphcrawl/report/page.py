"""The report: one self-contained HTML file that works offline."""

from __future__ import annotations

import hashlib
import json
from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, TextIO

from graphcrawl.export.columns import label
from graphcrawl.model.errors import SettingError
from graphcrawl.model.expansion import FAILED, Node
from graphcrawl.model.version import VERSION
from graphcrawl.queries.common import is_follow_graph
from graphcrawl.queries.crawled_graph import CrawledGraph
from graphcrawl.queries.follows import bridges, most_followed
from graphcrawl.queries.scene import Scene, scene_of
from graphcrawl.queries.site import broken_links, top_pages
from graphcrawl.queries.table import Table
from graphcrawl.report import charts

_MOST_ROWS = 500
_LONGEST_TEXT = 300
_LIBRARIES = {"graphology": "graphology.umd.min.js", "sigma": "sigma.min.js"}


def write_report(result: CrawledGraph, file: TextIO) -> None:
    graph, scene = result.graph, scene_of(result)
    numbers = {node: number for number, node in enumerate(scene.nodes)}
    seeds = [label(seed, graph.nodes[seed]) for seed in result.seeds[:3] if seed in graph]
    head, outcomes = result.overview()
    facts = [head, graph.graph.get("strategy"), str(graph.graph.get("started", ""))[:10]]
    scripts = [
        f"/* {name}\n{_asset(f'vendor/{name}.LICENSE')}*/\n{_asset(f'vendor/{code}')}"
        for name, code in _LIBRARIES.items()
    ] + [_asset("report.js")]
    page = Template(_asset("report.html")).substitute(
        title=escape(", ".join(seeds) + ", ..." * (len(result.seeds) > 3) or "A graph"),
        facts=escape(" · ".join(map(str, filter(None, facts)))),
        outcomes="".join(
            f"<li><b>{count:,}</b> {name}<small>{escape(why)}</small></li>"
            for name, count, why in outcomes
        ),
        hints="".join(f'<pre class="hint">{escape(hint)}</pre>' for hint in result.hints()),
        note=escape(scene.note),
        charts=charts.depths(result) + charts.order(result),
        tables="".join(_table(*each, numbers) for each in _tables(result)),
        # No "<" is left in it, so that no title can end the element.
        data=json.dumps(_data(result, scene, numbers), separators=(",", ":")).replace(
            "<", "\\u003c"
        ),
        style=_asset("report.css"),
        hashes=" ".join(f"'sha256-{_hash(script)}'" for script in scripts),
        scripts="".join(f"<script>{script}</script>" for script in scripts),
        version=VERSION,
    )
    file.write(page)


def _asset(name: str) -> str:
    return files("graphcrawl.report").joinpath(name).read_text("utf-8")


def _hash(script: str) -> str:
    return b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _data(result: CrawledGraph, scene: Scene, numbers: dict[Node, int]) -> dict[str, Any]:
    graph, nodes = result.graph, []
    ins, outs = ("followed by", "follows") if is_follow_graph(graph) else ("links in", "links out")
    for node, group in scene.nodes.items():
        data = graph.nodes[node]
        details = {str(name): str(value)[:_LONGEST_TEXT] for name, value in data.items()}
        details[ins] = str(len(graph.pred[node]))
        if node not in scene.faint:
            details[outs] = str(len(graph.adj[node]))
        for name in "label", "title", "parent", "url":
            details.pop(name, None)
        x, y = (round(each, 4) for each in scene.positions[node])
        name, url = label(node, data)[:_LONGEST_TEXT], str(data.get("url", node))
        nodes.append(
            [name, url, x, y, round(scene.sizes[node], 3), group, node in scene.faint, details]
        )
    edges = [numbers[node] for edge in scene.edges for node in edge]
    return {"nodes": nodes, "edges": edges, "groups": scene.groups}


def _tables(result: CrawledGraph) -> list[tuple[str, Table, list[str], str]]:
    """Each table as (heading, table, columns to show, the column with its row's node)."""
    if is_follow_graph(result.graph):
        failed = (
            (label(node, data), data.get("reason"), node)
            for node, data in result.graph.nodes(data=True)
            if data.get("state") == FAILED
        )
        return [
            (
                "Most followed",
                most_followed(result),
                ["account", "followed_by", "follows"],
                "id",
            ),
            ("Bridges", bridges(result), ["account", "betweenness", "communities"], "id"),
            (
                "Accounts that failed",
                Table(["account", "reason", "id"], failed),
                ["account", "reason"],
                "id",
            ),
        ]
    columns = ["page", "title", "pagerank", "content_pagerank", "depth"]
    tables = [("Top pages", top_pages(result), columns, "page")]
    try:
        broken = broken_links(result)
    except SettingError:  # the graph did not come from a crawl
        return tables
    return [*tables, ("Broken links", broken, ["page", "anchor", "target", "reason"], "page")]


def _table(
    heading: str, table: Table, columns: list[str], key: str, numbers: dict[Node, int]
) -> str:
    rows = []
    for row in table[:_MOST_ROWS]:
        cells = [_cell(row[name]) for name in columns]
        if row[key] in numbers:
            cells[0] = f'<button data-node="{numbers[row[key]]}">{cells[0]}</button>'
        rows.append(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>")
    head = "".join(f"<th>{name.replace('_', ' ')}</th>" for name in columns)
    body = (
        f'<div class="rows"><table><tr>{head}</tr>{"".join(rows)}</table></div>'
        if rows
        else "<p>None.</p>"
    )
    cut = f"The first {_MOST_ROWS} of {len(table):,}. " * (len(table) > _MOST_ROWS)
    return (
        f'<section><h2>{heading}</h2>{body}<p class="note">{cut}{escape(table.note)}</p></section>'
    )


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "" if value is None else escape(str(value)[:_LONGEST_TEXT])
