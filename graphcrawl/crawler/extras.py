"""What a crawl fetches besides pages: files to save, and checks of outside links and assets."""

from __future__ import annotations

import sys
from collections.abc import Callable

from graphcrawl.crawler.fetchers import Fetcher
from graphcrawl.sources.base import Errand, Reader
from graphcrawl.traversal.discovery import is_action
from graphcrawl.traversal.expansion import (
    ACTION,
    ASSET,
    CHECK_OK,
    QUEUED,
    SKIPPED,
    Expansion,
    Graph,
    Node,
)


class Extras:
    """They join the graph last, so that they never change the order or a page's depth."""

    def __init__(self, graph: Graph, reader: Reader, notify: Callable[[str], None]) -> None:
        self._graph, self._reader, self._notify = graph, reader, notify
        self._used_by: dict[Node, list[Node]] = {}
        self._downloads: dict[str, Errand] = {}
        self._checks: list[Errand] = []

    def note(self, page: Node, expansion: Expansion, fetcher: Fetcher) -> None:
        """At commit, so that the first page to ask for a name gets it. Downloads start at once."""
        if not (expansion.assets or expansion.files):
            return
        used = self._used_by[page] = list(map(sys.intern, expansion.assets))
        for target, name in expansion.files:
            errand = self._downloads.setdefault(
                name.casefold(), self._reader.download(target, name)
            )
            if errand.node == target:
                used.append(target)
                fetcher.start_errands([errand])
            else:
                self._notify(f"{target} was not saved, because {errand.node} has the name {name}")

    def needed(self) -> set[Node]:
        """The nodes that must stay in the graph."""
        nodes = {target for targets in self._used_by.values() for target in targets}
        if checks := self._reader.checks:
            nodes.update(
                n for n, own in self._graph.nodes(data=True) if own.get("reason") in checks
            )
        return nodes

    def add_to_graph(self) -> None:
        graph, nodes = self._graph, self._graph.nodes
        for page, targets in self._used_by.items():
            for target in targets:
                if target not in graph:
                    graph.add_node(target, state=SKIPPED, reason=ASSET, parent=page)
                if nodes[target].get("reason") == ASSET and "depth" in nodes[page]:
                    depth = nodes[page]["depth"] + 1
                    nodes[target]["depth"] = min(depth, nodes[target].get("depth", depth))
                if not graph.has_edge(page, target):
                    graph.add_edge(page, target, kind=ASSET)

    def finish_downloads(self, fetcher: Fetcher) -> None:
        self._run(list(self._downloads.values()), fetcher)

    def run_checks(self, fetcher: Fetcher) -> None:
        if not self._reader.checks:
            return
        wanted = self.needed() - {errand.node for errand in self._downloads.values()}
        nodes = self._graph.nodes(data=True)
        unfetched = [n for n, own in nodes if n in wanted and own["state"] in (SKIPPED, QUEUED)]
        for node in unfetched:
            edges = self._graph.pred[node].values()
            if nodes[node].get("reason") == ACTION or (edges and all(map(is_action, edges))):
                nodes[node]["unchecked"] = ACTION
            else:
                self._checks.append(self._reader.check(node))
        self._run(self._checks, fetcher)

    def take_arrived(self, fetcher: Fetcher) -> None:
        """For a crawl that stops early: note the outcomes that have come, and wait for no other."""
        for errand in *self._downloads.values(), *self._checks:
            if outcome := fetcher.arrived(errand):
                self._note_outcome(errand, outcome)

    def _run(self, errands: list[Errand], fetcher: Fetcher) -> None:
        for errand, outcome in zip(errands, fetcher.run_errands(errands), strict=True):
            self._note_outcome(errand, outcome)

    def _note_outcome(self, errand: Errand, outcome: Expansion) -> None:
        own = self._graph.nodes[errand.node]
        own.update(outcome.attributes)
        if outcome.state == SKIPPED:
            own["unchecked"] = outcome.reason
        else:
            own["check"] = outcome.reason or CHECK_OK
