"""After the traversal: tests that outside links and assets answer. A check is no visit."""

from __future__ import annotations

from graphcrawl.sources.base import Reader, RunErrands
from graphcrawl.traversal.expansion import ASSET, CHECK_OK, QUEUED, SKIPPED, Graph, Node


def add_assets(graph: Graph, assets: dict[Node, list[Node]]) -> None:
    """Added last, so that an asset never changes the order or a page's depth."""
    nodes = graph.nodes
    for page, targets in assets.items():
        for target in targets:
            if target not in graph:
                graph.add_node(target, state=SKIPPED, reason=ASSET, parent=page)
            if nodes[target].get("reason") == ASSET and "depth" in nodes[page]:
                depth = nodes[page]["depth"] + 1
                nodes[target]["depth"] = min(depth, nodes[target].get("depth", depth))
            if not graph.has_edge(page, target):
                graph.add_edge(page, target, kind=ASSET)


def run_checks(
    graph: Graph, assets: dict[Node, list[Node]], reader: Reader, run: RunErrands
) -> None:
    used = {target for targets in assets.values() for target in targets}
    nodes = [
        node
        for node, own in graph.nodes(data=True)
        if own.get("reason") in reader.checks
        or (node in used and own["state"] in (SKIPPED, QUEUED))
    ]
    for node, outcome in zip(nodes, run([reader.check(node) for node in nodes]), strict=True):
        graph.nodes[node].update(outcome.attributes)
        if outcome.state == SKIPPED:
            graph.nodes[node]["unchecked"] = outcome.reason
        else:
            graph.nodes[node]["check"] = outcome.reason or CHECK_OK
