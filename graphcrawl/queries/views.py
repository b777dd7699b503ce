"""Takes out of two crawls what differs on each visit, though the site has not changed.

That is where a link such as Special:Random leads, and which views the crawl happened to sample.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict, deque
from typing import NamedTuple

import networkx as nx

from graphcrawl.model.attributes import is_nofollow, is_noindex
from graphcrawl.model.content import CONTENT_HASH, SOFT_404
from graphcrawl.model.expansion import FAILED, VISITED, Graph, Node
from graphcrawl.model.reasons import VIEW, Reason
from graphcrawl.queries.common import edge_length, final_targets, redirect_target
from graphcrawl.traversal.edges import copy_edges

_TEMPORARY = 302, 303, 307


class Steady(NamedTuple):
    """Two graphs in which views and random redirects have no links, with depths to match."""

    old: Graph
    new: Graph
    views: set[Node]
    random_redirects: list[Node]


def steady(old: Graph, new: Graph) -> Steady:
    random = _random_redirects(old, new)
    views = _views(old, new)
    if not (leaves := views.union(random)):
        return Steady(old, new, views, random)
    depths = _depths(old, leaves), _depths(new, leaves)
    # Of the nodes that only those links lead to, real pages can still be compared.
    kept = set()
    for node in old.nodes.keys() & new.nodes.keys() - depths[0].keys() - depths[1].keys():
        pair = old.nodes[node], new.nodes[node]
        if all(CONTENT_HASH in data and not is_noindex(data) for data in pair):
            kept.add(node)
    either = kept.union(*depths)
    pruned = (
        _pruned(graph, leaves, own, either) for graph, own in zip((old, new), depths, strict=True)
    )
    return Steady(next(pruned), next(pruned), views, random)


def _random_redirects(old: Graph, new: Graph) -> list[Node]:
    """The redirects that were temporary both times and led to different pages that worked."""
    finals = final_targets(old), final_targets(new)

    def is_working(graph: Graph, node: Node, end: Node) -> bool:
        data = graph.nodes[end]
        is_broken = data["state"] == FAILED or data.get(SOFT_404)
        return graph.nodes[node].get("status") in _TEMPORARY and not is_broken

    return [
        node
        for node in finals[1]
        if node in finals[0]
        and not _is_seed(new, node)
        and redirect_target(old, node) != redirect_target(new, node)
        and is_working(old, node, finals[0][node])
        and is_working(new, node, finals[1][node])
    ]


def _views(old: Graph, new: Graph) -> set[Node]:
    """The nodes that either crawl skipped as views, and their like that were visited."""
    views, shapes = set(), set()
    for graph in old, new:
        for node, data in graph.nodes(data=True):
            if "reason" in data and (reason := Reason.parse(data["reason"])).code == VIEW:
                views.add(node)
                shapes.add((origin(node), reason.detail or ""))
    cut = defaultdict(list)
    for site, shape in shapes:
        cut[site].append(_pattern(shape))
    # On a site that says `noindex` everywhere, that marks nothing.
    indexed = {
        origin(node)
        for node, data in new.nodes(data=True)
        if CONTENT_HASH in data and not is_noindex(data)
    }

    def looks_like_view(graph: Graph, url: str) -> bool:
        data, site = graph.nodes[url], origin(url)
        noindex = is_noindex(data) and site in indexed
        canonical = data.get("canonical", url)
        # Some sites name their home page as the canonical of every page.
        is_copy = canonical != url and canonical in graph and not _is_seed(graph, canonical)
        if "?" in url and noindex and is_nofollow(data):
            return True
        return (noindex or is_copy) and any(each.match(url, len(site)) for each in cut[site])

    marked = {
        node
        for graph in (old, new)
        for node, data in graph.nodes(data=True)
        if "robots" in data or "canonical" in data
    }
    for node in marked:
        visits = [each for each in (old, new) if each.nodes.get(node, {}).get("state") == VISITED]
        if isinstance(node, str) and visits and all(looks_like_view(g, node) for g in visits):
            views.add(node)
    return {
        node
        for node in views
        if not any(_is_seed(graph, node) for graph in (old, new) if node in graph)
    }


def _pattern(shape: str) -> re.Pattern[str]:
    """What matches the path and query of the URLs of a shape, such as /w/*?action=edit&id=*."""
    path, _, query = shape.partition("?")
    # Each * takes the shortest match and keeps it, so that a crawled URL cannot make this slow.
    first, *rest = map(re.escape, path.split("*"))
    pattern = first + "".join(f"(?>[^?]*?{each})" for each in rest)
    for part in query.split("&") if query else ():
        pattern += f"(?=.*[?&;]{re.escape(part.partition('*')[0])})"
    return re.compile(pattern if rest else pattern + r"/?(?:\?|$)")


def origin(node: Node) -> str:
    """The scheme and host of a URL. Nodes that are no URLs all have the same."""
    return "/".join(node.split("/", 3)[:3]) if isinstance(node, str) and "://" in node else ""


def _is_seed(graph: Graph, node: Node) -> bool:
    return bool(graph.nodes[node].get("depth") == 0)


def _depths(graph: Graph, leaves: set[Node]) -> dict[Node, float]:
    """The depths with no links from `leaves`. What only a sitemap leads to is infinitely deep."""
    depths: dict[Node, float] = {}
    seeds = [node for node in graph if _is_seed(graph, node)]
    listed = [
        n for n, data in graph.nodes(data=True) if "depth" not in data or "in_sitemap" in data
    ]
    for starts, depth in (seeds, 0.0), (listed, math.inf):
        queue = deque((node, depth) for node in starts)
        while queue:
            node, depth = queue.popleft()
            if node in depths:
                continue
            depths[node] = depth
            for target, edge in () if node in leaves else graph.adj[node].items():
                if (length := edge_length(node, target, edge)) == 0:
                    queue.appendleft((target, depth))
                elif length and target not in depths:
                    queue.append((target, depth + length))
    return depths


def _pruned(graph: Graph, leaves: set[Node], depths: dict[Node, float], kept: set[Node]) -> Graph:
    pruned: Graph = nx.DiGraph()
    pruned.graph.update(graph.graph)
    pruned.add_nodes_from(each for each in graph.nodes(data=True) if each[0] in kept)
    for node, data in pruned.nodes(data=True):
        data.pop("depth", None)
        if depths.get(node, math.inf) < math.inf:
            data["depth"] = int(depths[node])
    edges = (
        (page, target, edge)
        for page, target, edge in graph.edges(data=True)
        if page in kept and target in kept and page not in leaves
    )
    copy_edges(pruned, edges)
    return pruned
