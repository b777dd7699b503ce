"""What changed between two crawls."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from graphcrawl.model.expansion import CHECK_OK, FAILED, QUEUED, REDIRECT, VISITED, Graph, Node
from graphcrawl.queries.common import Crawled, as_result, final_targets, redirect_target
from graphcrawl.queries.coverage import Coverage
from graphcrawl.queries.crawled_graph import CrawledGraph
from graphcrawl.queries.site import broken_links
from graphcrawl.queries.table import Table

Row = tuple[str, str, Node, Node | None, Any, Any]

_CHANGES = ("broken", "fixed", "added", "removed", "redirected", "changed", "moved")


def diff(before: Crawled, after: Crawled) -> Table:
    """Pages and links that were added, removed, broken, fixed, redirected or moved in depth.

    A change is listed only where both crawls could see it.

    >>> import networkx as nx
    >>> from graphcrawl import crawl
    >>> old, new = (crawl("S", source=nx.DiGraph(e)) for e in (["SA", "AB"], ["SA", "SB"]))
    >>> [(row["change"], row["page"], row["target"]) for row in diff(old, new)]
    [('moved', 'B', None), ('added', 'S', 'B'), ('removed', 'A', 'B')]
    """
    old, new = as_result(before), as_result(after)
    by_old, by_new = Coverage(old, new), Coverage(new, old)
    pages = sorted(_page_changes(old.graph, new.graph, by_old, by_new), key=_rank)
    links = sorted(_link_changes(old, new, by_old, by_new), key=_rank)
    counts = Counter(row[:2] for row in pages + links)
    parts = [f"{n:,} {what}{'s' * (n > 1)} {change}" for (change, what), n in counts.items()]
    unchecked = len(
        {*_uncompared(old.graph, new.graph, by_new), *_uncompared(new.graph, old.graph, by_old)}
    )
    note = f"{', '.join(parts) or ('No change was seen' if unchecked else 'Nothing changed')}."
    if unchecked:
        note += f" Pages not compared, since a crawl did not get to them: {unchecked:,}."
    return Table(
        ["change", "what", "page", "target", "before", "after"], pages + links, note, unchecked
    )


def _rank(row: Row) -> int:
    return _CHANGES.index(row[0])


def _outcome(graph: Graph, node: Node) -> Any:
    data = graph.nodes[node]
    return redirect_target(graph, node) or data.get("reason", data["state"])


def _was_answered(graph: Graph, node: Node) -> bool:
    """Whether the site decided the node's outcome, and not the crawl's own limits or rules."""
    data = graph.nodes.get(node, {})
    return data.get("state") in (VISITED, FAILED, REDIRECT) or data.get("reason") == "robots"


def _uncompared(one: Graph, other: Graph, by_other: Coverage) -> Iterator[Node]:
    for node, data in one.nodes(data=True):
        is_open = node in by_other.least_depths and not _was_answered(other, node)
        if is_open and (data["state"] == QUEUED or _was_answered(one, node)):
            yield node


def _page_changes(old: Graph, new: Graph, by_old: Coverage, by_new: Coverage) -> Iterator[Row]:
    for node in old:
        if node not in by_new.least_depths:
            yield "removed", "page", node, None, _outcome(old, node), None
    for node, now in new.nodes(data=True):
        if node not in by_old.least_depths:
            yield "added", "page", node, None, None, _outcome(new, node)
        if (then := old.nodes.get(node)) is None:
            continue
        outcomes = _outcome(old, node), _outcome(new, node)
        if outcomes[0] != outcomes[1] and _was_answered(old, node) and _was_answered(new, node):
            yield _change_of(then["state"], now["state"]), "page", node, None, *outcomes
        is_deeper = by_new.least_depths[node] > then.get("depth", math.inf)
        if is_deeper or by_old.least_depths[node] > now.get("depth", math.inf):
            yield "moved", "page", node, None, then.get("depth"), now.get("depth")


def _change_of(then: str, now: str) -> str:
    if now == FAILED != then:
        return "broken"
    if now == REDIRECT:
        return "redirected"
    return "fixed" if (then, now) == (FAILED, VISITED) else "changed"


def _link_changes(
    old: CrawledGraph, new: CrawledGraph, by_old: Coverage, by_new: Coverage
) -> Iterator[Row]:
    added = _links_only_in(new.graph, old.graph, by_old)
    for (page, target), anchor in added.items():
        yield "added", "link", page, target, None, anchor
    for (page, target), anchor in _links_only_in(old.graph, new.graph, by_new).items():
        yield "removed", "link", page, target, anchor, None
    finals = final_targets(old.graph)
    for row in broken_links(new):
        page, target = row["page"], row["target"]
        then = old.graph.nodes.get(finals.get(target, target), {})
        worked = then.get("state") == VISITED or then.get("check") == CHECK_OK
        if page is not None and (worked or (page, target) in added):
            yield "broken", "link", page, target, None, row["reason"]


def _links_only_in(one: Graph, other: Graph, by_other: Coverage) -> dict[tuple[Node, Node], Any]:
    """The links that are in `one` and known to be absent from `other`, each with its anchor."""
    return {
        (page, target): edge.get("anchor")
        for page, target, edge in one.edges(data=True)
        if ((page, target) in by_other.lacks or page not in by_other.least_depths)
        # A page that became a redirect, or ceased to be one, has its own row.
        and REDIRECT not in (graph.nodes.get(page, {}).get("state") for graph in (one, other))
    }
