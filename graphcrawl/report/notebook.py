"""A result in Jupyter: its summary, its DataFrames and its widget."""

from __future__ import annotations

from html import escape
from importlib import import_module
from typing import TYPE_CHECKING, Any

import networkx as nx

from graphcrawl.export.columns import label
from graphcrawl.export.reserved import protect
from graphcrawl.model.errors import MissingExtraError
from graphcrawl.model.expansion import Attributes, Graph

if TYPE_CHECKING:
    import pandas

    from graphcrawl.queries.crawled_graph import CrawledGraph

# ipysigma puts labels and ids into its page as HTML, so what could open a tag becomes a look-alike.
_HARMLESS = str.maketrans("<>\"'", "\u2039\u203a\u201d\u2019")


def _needed(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {name}, which comes with the notebook extra"
        ) from error


def summary_table(result: CrawledGraph) -> str:
    head, rows = result.overview()
    cells = "".join(
        f'<tr><th>{name}</th><td>{count:,}</td><td style="text-align:left">{escape(why)}</td></tr>'
        for name, count, why in rows
    )
    # The classes keep Jupyter from reading $...$ in a reason as mathematics.
    body = f"<p>{escape(head)}</p><table>{cells}</table>"
    body += "".join(
        f'<pre style="white-space:pre-wrap">{escape(hint)}</pre>' for hint in result.hints()
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def node_frame(graph: Graph) -> pandas.DataFrame:
    index = _needed("pandas").Index(list(graph), name="id", tupleize_cols=False)
    return _frame(list(graph.nodes.values()), index)


def edge_frame(graph: Graph) -> pandas.DataFrame:
    adjacency = [edges for _, edges in graph.adjacency()]
    frame = _frame([edge for edges in adjacency for edge in edges.values()])
    frame = frame.rename(columns=lambda name: protect(str(name), ("source", "target")))
    frame.insert(0, "source", [node for node, edges in graph.adjacency() for _ in edges])
    frame.insert(1, "target", [target for edges in adjacency for target in edges])
    return frame


def _frame(rows: list[Attributes], index: Any = None) -> pandas.DataFrame:
    frame: pandas.DataFrame = _needed("pandas").DataFrame(rows, index=index)
    # A column of whole numbers with a gap in it has turned to floats.
    for name in frame.select_dtypes("float").columns:
        values = [row.get(name) for row in rows]
        if set(map(type, values)) == {int, type(None)}:
            frame[name] = _needed("pandas").array(values)
    return frame


def widget(result: CrawledGraph, options: dict[str, Any]) -> Any:
    from graphcrawl.queries.scene import scene_of

    sigma, scene = _needed("ipysigma").Sigma, scene_of(result)
    ids = {node: _plain(str(node)) for node in scene.nodes}
    groups = [_plain(name) for name, _ in scene.groups]
    graph: Graph = nx.DiGraph()
    for node, group in scene.nodes.items():
        data = result.graph.nodes[node]
        shown = {_plain(str(name)): _plain(value) for name, value in data.items()}
        shown |= dict(zip("xy", scene.positions[node], strict=True))
        shown |= {"label": _plain(label(node, data)), "group": groups[group]}
        graph.add_nodes_from([(ids[node], shown | {"in_degree": len(result.graph.pred[node])})])
    graph.add_edges_from((ids[one], ids[other]) for one, other in scene.edges)
    defaults = {"node_size": "in_degree", "default_edge_color": "#ddd", "name": scene.note or None}
    if "node_color" not in options:
        palette = dict(zip(groups, (color for _, color in scene.groups), strict=True))
        options = {"node_color": "group", "node_color_palette": palette} | options
    return sigma(graph, **defaults | options)


def _plain(value: Any) -> Any:
    return value if isinstance(value, int | float) else str(value).translate(_HARMLESS)
