"""Any networkx graph as a source, with no network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import networkx as nx

from graphcrawl.errors import SettingError
from graphcrawl.result import Result
from graphcrawl.sources.base import Reader, Request, RunErrands, Source, listed
from graphcrawl.traversal.expansion import (
    ASSET,
    FAILED,
    OTHER_SHARD,
    OUTSIDE,
    QUEUED,
    REDIRECT,
    SITE_BUDGET,
    SKIPPED,
    SWITCHED_OFF,
    TOO_DEEP,
    TRAP,
    TRAVERSAL_ATTRIBUTES,
    Attributes,
    Expansion,
    Node,
)

NOT_RECORDED = "not recorded"


class Replay(Source):
    def __init__(self, graph: nx.Graph[Node]) -> None:
        self.graph: Any = graph

    def open(self, seeds: Any) -> Reader:
        return _Recording(self.graph, seeds)


class _Recording(Reader):
    instant = True

    def __init__(self, graph: Any, seeds: Any) -> None:
        self._graph = graph
        self.seeds = list(dict.fromkeys(map(self.add_seed, self.as_list(seeds))))
        self.step = self
        self._nodes = dict(graph.nodes(data=True))
        self._successors: dict[Node, Any] = dict(graph.adjacency())
        self._parallel_edges = graph.is_multigraph()

    def as_list(self, seeds: Any) -> list[Any]:
        return [seeds] if seeds in self._graph else listed(seeds)

    def add_seed(self, seed: Any) -> Node:
        if (node := Result(self._graph).find(seed)) is None:
            example = f", whose first node is {next(iter(self._graph))!r}" if self._graph else ""
            raise SettingError(f"the seed {seed!r} is not in the graph{example}")
        return node

    def refusal(self, node: Node) -> str | None:
        attributes = self._nodes[node]
        reason = str(attributes.get("reason")) if attributes.get("state") == SKIPPED else ""
        return reason if reason.startswith((*OUTSIDE, TRAP, SWITCHED_OFF, OTHER_SHARD)) else None

    def site(self, node: Node) -> str:
        from graphcrawl.sources.web.urls import site

        return site(node) if isinstance(node, str) and node.startswith("http") else ""

    def listing(self, run: RunErrands) -> list[Node]:
        return [node for node, attributes in self._nodes.items() if attributes.get("in_sitemap")]

    def request(self, node: Node, via: Sequence[Expansion] = ()) -> Request:
        return Request(node)

    def __call__(self, request: Request) -> Expansion:
        recorded = self._nodes[request.node]
        state, reason = recorded.get("state"), recorded.get("reason")
        attributes = {
            name: value
            for name, value in recorded.items()
            if name not in TRAVERSAL_ATTRIBUTES and value is not None
        }
        if state == QUEUED or (state == SKIPPED and reason in (TOO_DEEP, SITE_BUDGET)):
            return Expansion(SKIPPED, NOT_RECORDED, attributes)
        links = self._links(request.node)
        # By its edge, not its state: which node of a redirect loop fails depends on the way in.
        if len(links) == 1:
            [(target, edge)] = links.items()
            if edge["kind"] == REDIRECT:
                return Expansion(REDIRECT, None, attributes, links, target)
        if state in (FAILED, SKIPPED):
            return Expansion(state, reason, attributes, links)
        return Expansion(attributes=attributes, links=links)

    def _links(self, node: Node) -> dict[Node, Attributes]:
        edges = self._successors[node].items()
        if self._parallel_edges:
            return {
                target: {"kind": "link", **next(iter(parallel.values())), "count": len(parallel)}
                for target, parallel in edges
            }
        return {to: {"kind": "link", **edge} for to, edge in edges if edge.get("kind") != ASSET}

    def close(self) -> None:
        pass
