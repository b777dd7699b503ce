"""Questions about a site. Each answer says how much the crawl left unchecked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from graphcrawl.analysis.common import Crawled, as_result, final_targets, links_of, redirect_chain
from graphcrawl.analysis.rank import pagerank
from graphcrawl.analysis.table import Table
from graphcrawl.errors import check_count
from graphcrawl.result import Result
from graphcrawl.traversal.expansion import (
    CHECK_OK,
    FAILED,
    LEFT_OUT_DEEP,
    LEFT_OUT_OUTSIDE,
    OUTSIDE,
    QUEUED,
    REDIRECT,
    REDIRECT_LOOP,
    SKIPPED,
    TOO_DEEP,
    TOO_MANY_REDIRECTS,
    VISITED,
    Graph,
    Node,
)


def broken_links(crawled: Crawled) -> Table:
    """Each link that ends at a failed page or check. For a seed, `page` is None."""
    result = as_result(crawled)
    graph, finals = result.graph, final_targets(result.graph)

    def rows() -> Iterator[tuple[Any, ...]]:
        seeds = set(result.seeds)
        for target in graph:
            end = finals.get(target, target)
            own = graph.nodes[end]
            if own["state"] == FAILED or own.get("check", CHECK_OK) != CHECK_OK:
                fault = own.get("check") or own.get("reason"), None if end == target else end
                if target in seeds or not graph.pred[target]:
                    yield None, None, target, *fault
                for page in _holders(graph, target):
                    yield page, graph.edges[page, target].get("anchor"), target, *fault

    return _answer(result, ["page", "anchor", "target", "reason", "redirects_to"], rows())


def redirects(crawled: Crawled) -> Table:
    """Each redirect that is linked or is a seed, followed to its end. Loops, then long chains."""
    result = as_result(crawled)
    graph, seeds = result.graph, set(result.seeds)
    starts = [
        node
        for node, own in graph.nodes(data=True)
        if own["state"] == REDIRECT or own.get("reason") in (REDIRECT_LOOP, TOO_MANY_REDIRECTS)
    ]
    rows = []
    for start in starts:
        if not (holders := _holders(graph, start)) and start not in seeds:
            continue
        chain = redirect_chain(graph, start)
        end, own = chain[-1], graph.nodes[chain[-1]]
        if loop := own.get("reason") == REDIRECT_LOOP:
            chain += redirect_chain(graph, next(iter(graph.adj[end])))
            chain = chain[: len(set(chain)) + 1]
        outcome = own.get("reason", own["state"])
        rows.append((start, len(chain) - 1, loop, end, outcome, len(holders), chain))
    rows.sort(key=lambda row: (not row[2], -row[1]))
    return _answer(
        result, ["start", "hops", "loop", "end", "outcome", "linked_from", "chain"], rows
    )


def pages_by_depth(crawled: Crawled) -> Table:
    """The visited pages by how many clicks they are from a seed, nearest first."""
    result = as_result(crawled)
    rows = sorted(
        (
            (own["depth"], page, own.get("title"))
            for page, own in _visited(result)
            if "depth" in own
        ),
        key=lambda row: row[0],
    )
    counts = Counter(row[0] for row in rows).most_common()
    shown = [f"{depth}: {count:,}" for depth, count in sorted(counts)]
    lead = f"Pages at each depth: {', '.join(shown[:20])}{', ...' if shown[20:] else ''}.\n"
    return _answer(result, ["depth", "page", "title"], rows, lead)


def dead_ends(crawled: Crawled) -> Table:
    """The visited pages, other than files, that lead nowhere else within the scope."""
    result = as_result(crawled)
    graph, finals = result.graph, final_targets(result.graph)
    rows = []
    for page, own in _visited(result):
        ends = {finals.get(target, target) for target in links_of(graph, page)} - {page}
        inside = any(graph.nodes[end].get("reason") not in OUTSIDE for end in ends)
        if not inside and LEFT_OUT_DEEP not in own and "html" in own.get("content_type", "html"):
            outside = len(ends) + own.get(LEFT_OUT_OUTSIDE, 0)
            rows.append((page, own.get("title"), own.get("depth"), outside))
    return _answer(result, ["page", "title", "depth", "outside_links"], rows)


def orphans(crawled: Crawled) -> Table:
    """The pages in a sitemap that no path from the seeds reached."""
    result = as_result(crawled)
    rows = (
        (page, own.get("title"), own.get("reason", own["state"]))
        for page, own in result.graph.nodes(data=True)
        if own.get("in_sitemap")
        and "depth" not in own
        and own["state"] != QUEUED
        and own.get("reason") not in (TOO_DEEP, *OUTSIDE)
    )
    return _answer(result, ["page", "title", "outcome"], rows)


def top_pages(crawled: Crawled, count: int | None = 20) -> Table:
    """The pages with the highest PageRank, or all of them in that order."""
    if count is not None:
        check_count("count", count, 1)
    result = as_result(crawled, any_graph=True)
    graph, ranks = result.graph, pagerank(result)
    pages = sorted(ranks, key=lambda page: -ranks[page])[:count]
    rows = (
        (page, own.get("title"), ranks[page], own.get("depth"), own.get("state"))
        for page, own in ((page, graph.nodes[page]) for page in pages)
    )
    return _answer(result, ["page", "title", "pagerank", "depth", "state"], rows)


def _visited(result: Result) -> Iterator[tuple[Node, dict[str, Any]]]:
    nodes = result.graph.nodes
    return ((page, nodes[page]) for page in result.order if nodes[page]["state"] == VISITED)


def _holders(graph: Graph, target: Node) -> list[Node]:
    return [page for page, edge in graph.pred[target].items() if edge.get("kind") != REDIRECT]


def _answer(
    result: Result, columns: Sequence[str], rows: Iterable[Sequence[Any]], lead: str = ""
) -> Table:
    record, nodes = result.graph.graph, result.graph.nodes.values()
    unchecked = Counter(
        own.get("unchecked") or own.get("reason", QUEUED)
        for own in nodes
        if own.get("state") in (SKIPPED, QUEUED) and "check" not in own
    )
    checked = sum("order" in own or "check" in own for own in nodes)
    unchecked += Counter(record.get("left_out", {}))
    if "left_out" not in record:  # CSV keeps no record, so count the links instead of their targets
        links = sum(own.get(LEFT_OUT_DEEP, 0) + own.get(LEFT_OUT_OUTSIDE, 0) for own in nodes)
        unchecked += Counter({"links to targets left out": links})
    if unchecked:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in unchecked.most_common())
        note = f"Checked: {checked:,}. Unchecked: {unchecked.total():,} ({reasons})."
    else:
        note = "Nothing went unchecked."
    return Table(columns, rows, lead + note, unchecked.total())
