"""What changed between two crawls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from graphcrawl.analysis.common import Crawled, as_result, redirect_target
from graphcrawl.analysis.site import broken_links
from graphcrawl.analysis.table import Table
from graphcrawl.result import Result
from graphcrawl.traversal.expansion import FAILED, QUEUED, REDIRECT, VISITED, Graph, Node

Row = tuple[str, str, Node, Node | None, Any, Any]

_CHANGES = ("broken", "fixed", "added", "removed", "redirected", "changed", "moved")


def diff(before: Crawled, after: Crawled) -> Table:
    """Pages and links that were added, removed, broken, fixed, redirected or moved in depth.

    >>> import networkx as nx
    >>> from graphcrawl import crawl
    >>> old, new = (crawl("S", source=nx.DiGraph(e)) for e in (["SA", "AB"], ["SA", "SB"]))
    >>> [(row["change"], row["page"], row["target"]) for row in diff(old, new)]
    [('moved', 'B', None), ('added', 'S', 'B'), ('removed', 'A', 'B')]
    """
    old, new = as_result(before), as_result(after)
    pages = sorted(_page_changes(old, new), key=lambda row: _CHANGES.index(row[0]))
    links = sorted(_link_changes(old, new), key=lambda row: _CHANGES.index(row[0]))
    counts = Counter(row[:2] for row in pages + links)
    parts = [f"{n:,} {what}{'s' * (n > 1)} {change}" for (change, what), n in counts.items()]
    note = f"{', '.join(parts) or 'Nothing changed'}."
    if unchecked := sum(each.reasons(QUEUED).total() for each in (old, new)):
        note += (
            f" {unchecked:,} pages were still queued, and what lies behind them is not compared."
        )
    return Table(
        ["change", "what", "page", "target", "before", "after"], pages + links, note, unchecked
    )


def _outcome(graph: Graph, node: Node) -> Any:
    own = graph.nodes[node]
    return redirect_target(graph, node) or own.get("reason", own["state"])


def _was_read(graph: Graph, node: Node) -> bool:
    return node in graph and graph.nodes[node]["state"] == VISITED


def _only_in(one: Result, other: Result) -> Iterator[Node]:
    """A crawl that stopped early may just not have come to a page, unless it read a link's page."""
    is_whole = not other.reasons(QUEUED)
    for node in one.graph:
        if node not in other.graph and (
            is_whole or any(_was_read(other.graph, page) for page in one.graph.pred[node])
        ):
            yield node


def _page_changes(old: Result, new: Result) -> Iterator[Row]:
    for node in _only_in(new, old):
        yield "added", "page", node, None, None, _outcome(new.graph, node)
    for node in _only_in(old, new):
        yield "removed", "page", node, None, _outcome(old.graph, node), None
    for node, now in new.graph.nodes(data=True):
        if (then := old.graph.nodes.get(node)) is None:
            continue
        states = then["state"], now["state"]
        outcomes = _outcome(old.graph, node), _outcome(new.graph, node)
        if QUEUED not in states and outcomes[0] != outcomes[1]:
            yield _change_of(*states), "page", node, None, *outcomes
        if then.get("depth") != now.get("depth"):
            yield "moved", "page", node, None, then.get("depth"), now.get("depth")


def _change_of(then: str, now: str) -> str:
    if now == FAILED != then:
        return "broken"
    if now == REDIRECT:
        return "redirected"
    return "fixed" if (then, now) == (FAILED, VISITED) else "changed"


def _link_changes(old: Result, new: Result) -> Iterator[Row]:
    for change, one, other in ("added", new, old), ("removed", old, new):
        whole_pages = set(_only_in(one, other))
        for page, edges in one.graph.adjacency():
            # Nothing is known of the links on a page that the other crawl could not read.
            if _was_read(one.graph, page) and (page in whole_pages or _was_read(other.graph, page)):
                others = other.graph.adj.get(page, ())
                for target, edge in edges.items():
                    if target not in others:
                        anchor = edge.get("anchor")
                        then, now = (None, anchor) if one is new else (anchor, None)
                        yield change, "link", page, target, then, now
    were_broken = {(row["page"], row["target"]) for row in broken_links(old)}
    for row in broken_links(new):
        page, target = row["page"], row["target"]
        was_unknown = target in old.graph and old.graph.nodes[target]["state"] == QUEUED
        if page is not None and (page, target) not in were_broken and not was_unknown:
            yield "broken", "link", page, target, None, row["reason"]
