"""Any networkx graph as a source, with no network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import networkx as nx

from graphcrawl.http import urls
from graphcrawl.model import reasons
from graphcrawl.model.errors import SettingError, brief
from graphcrawl.model.expansion import (
    FAILED,
    QUEUED,
    REDIRECT,
    SKIPPED,
    TRAVERSAL_ATTRIBUTES,
    Attributes,
    Expansion,
    Graph,
    Node,
    Route,
    Scope,
)
from graphcrawl.model.reasons import ASSET, NOT_RECORDED, SITE_BUDGET, TOO_DEEP, Reason
from graphcrawl.model.task import Task
from graphcrawl.queries.lookup import find_node
from graphcrawl.sources.base import Context, Execution, Source, SourceSession
from graphcrawl.traversal.direction import add_incoming, was_walked_backward
from graphcrawl.util.sequences import listed

# Skip reasons that are decided at discovery, so a replay must not queue such a node either.
_REFUSALS = (*reasons.OUTSIDE, reasons.SWITCHED_OFF, reasons.OTHER_SHARD)


class Replay(Source):
    def __init__(self, graph: nx.Graph[Node]) -> None:
        self.graph = graph

    def open(self, seeds: Any, context: Context) -> SourceSession[None]:
        record, recording = context.graph.graph, cast("Graph", self.graph)
        is_backward = recording.is_directed() and was_walked_backward(recording)
        if is_backward and "service" not in recording.graph:
            record["direction"] = recording.graph["direction"]
        return _ReplaySession(
            recording, seeds, "max_pages_per_site" in record, record.get("direction")
        )


class _ReplaySession(SourceSession[None]):
    execution = Execution.INSTANT

    def __init__(self, graph: Any, seeds: Any, needs_sites: bool, direction: str | None) -> None:
        self._graph, self._needs_sites, self._direction = graph, needs_sites, direction
        super().__init__(self.seeds(seeds))
        self._nodes = dict(graph.nodes(data=True))
        self._successors: dict[Node, Any] = dict(graph.adjacency())
        self._has_parallel_edges = graph.is_multigraph()

    def seeds(self, given: Any) -> list[Node]:
        seeds = [given] if given in self._graph else listed(given)
        return list(dict.fromkeys(map(self._find, seeds)))

    def _find(self, seed: Any) -> Node:
        if (node := find_node(self._graph, seed)) is None:
            first = f", whose first node is {brief(next(iter(self._graph)))}" if self._graph else ""
            raise SettingError(f"the seed {brief(seed)} is not in the graph{first}")
        return node

    def start(self, routes: Sequence[Route]) -> list[Node]:
        return [node for node, attributes in self._nodes.items() if attributes.get("in_sitemap")]

    def scope(self, node: Node) -> Scope:
        recorded = self._nodes[node]
        reason = recorded.get("reason") if recorded.get("state") == SKIPPED else None
        if reason and (reason == reasons.REPEATING_PATH or Reason.parse(reason).code in _REFUSALS):
            return Scope(recorded["reason"])
        if self._needs_sites and isinstance(node, str) and node.startswith(("http://", "https://")):
            return Scope(site=urls.site(node))
        return super().scope(node)

    def task(self, node: Node, via: Sequence[Expansion]) -> Task[None]:
        return Task(node, None)

    def step(self, task: Task[None]) -> Expansion:
        recorded = self._nodes[task.node]
        state, reason = recorded.get("state"), recorded.get("reason")
        attributes = {
            name: value
            for name, value in recorded.items()
            if name not in TRAVERSAL_ATTRIBUTES and value is not None
        }
        if state == QUEUED or (state == SKIPPED and reason in (TOO_DEEP, SITE_BUDGET)):
            return Expansion(SKIPPED, NOT_RECORDED, attributes)
        links = {} if self._direction == "predecessors" else self._links(task.node)
        if self._direction:
            add_incoming(links, {n: dict(edge) for n, edge in self._graph.pred[task.node].items()})
        # Detect a redirect by its edge: in a loop, which node fails depends on the entry point.
        if len(links) == 1:
            [(target, edge)] = links.items()
            if edge["kind"] == REDIRECT:
                return Expansion(REDIRECT, None, attributes, links, target)
        if state in (FAILED, SKIPPED):
            return Expansion(state, reason, attributes, links)
        return Expansion(attributes=attributes, links=links)

    def _links(self, node: Node) -> dict[Node, Attributes]:
        edges = self._successors[node].items()
        if self._has_parallel_edges:
            return {
                target: {"kind": "link", **next(iter(parallel.values())), "count": len(parallel)}
                for target, parallel in edges
            }
        return {to: {"kind": "link", **edge} for to, edge in edges if edge.get("kind") != ASSET}
