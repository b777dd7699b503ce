"""What a crawl found. All but its items is derived from the graph, so a loaded file has it too."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphcrawl.traversal.expansion import FAILED, QUEUED, REDIRECT, SKIPPED, VISITED, Graph, Node

if TYPE_CHECKING:
    import pandas

_REASONS_SHOWN = 5
_LISTS = ("following_list", "followers_list")


class Result:
    def __init__(self, graph: Graph, items: list[dict[str, Any]] | None = None) -> None:
        #: A plain `networkx.DiGraph`.
        self.graph = graph
        #: What handlers yielded, in visit order, unless a pipeline keeps it elsewhere.
        self.items = [] if items is None else items

    @cached_property
    def order(self) -> list[Node]:
        """The visited and failed nodes, in the order of the traversal."""
        turns = {node: own["order"] for node, own in self.graph.nodes(data=True) if "order" in own}
        return sorted(turns, key=turns.__getitem__)

    @property
    def seeds(self) -> list[Node]:
        if "seeds" in self.graph.graph:
            return list(self.graph.graph["seeds"])
        return [node for node, own in self.graph.nodes(data=True) if own.get("depth") == 0]

    @property
    def stopped(self) -> str | None:
        """One of finished, max_pages, max_time, stopped, interrupted, closed, login and error."""
        return self.graph.graph.get("stopped")

    def find(self, name: Any) -> Node | None:
        """The node that `name` stands for: its id, a URL or path as typed, a handle or a number."""
        if name in self.graph:
            return name
        if not isinstance(name, str):
            return None
        from graphcrawl.sources.web.urls import spellings

        number = int(name) if name.isdecimal() else None
        guesses = (number, *spellings(name, next(iter(self.graph), "")))
        if found := [guess for guess in guesses if guess in self.graph]:
            return found[0]
        handle, nodes = name.removeprefix("@").casefold(), self.graph.nodes(data=True)
        return next((n for n, own in nodes if handle in _handles(own)), None)

    def reasons(self, state: str) -> Counter[str]:
        """How many nodes are in `state`, by reason."""
        nodes = self.graph.nodes(data=True)
        return Counter(own.get("reason", "") for _, own in nodes if own.get("state") == state)

    def seed_problems(self) -> list[str]:
        """A line for each seed that failed, was skipped, has moved, or lacks the chosen region."""
        problems = []
        for node, own in self.graph.nodes(data=True):
            if own.get("depth") != 0:
                continue
            if "reason" in own or "region_missing" in own:
                problems.append(f"{node}: {own.get('reason', 'nothing in it matches the region')}")
            if "moved_to" in own and "service" in self.graph.graph:
                problems.append(f"{node}: moved to {own['moved_to']}")
        return problems

    def summary(self) -> str:
        """What became of the nodes, and why the crawl stopped."""
        head, rows = self.overview()
        lines = (f"  {name:<9}{count:>8,}" + (why and f"  ({why})") for name, count, why in rows)
        return "\n".join([head, *lines])

    def overview(self) -> tuple[str, list[tuple[str, int, str]]]:
        """The summary's first line, and each outcome with its count and its reasons."""
        record = self.graph.graph
        head = f"{len(self.graph):,} nodes, {self.graph.number_of_edges():,} edges"
        if "seconds" in record:
            head += f" in {record['seconds']:.1f} s"
        if self.stopped:
            at_limit = self.stopped.startswith("max_")
            head += f"; stopped at {self.stopped}" if at_limit else f"; {self.stopped}"
        groups = {state: self.reasons(state) for state in (VISITED, REDIRECT, FAILED, SKIPPED)}
        groups[QUEUED] = self.reasons(QUEUED)
        groups["checked"] = Counter(
            own["check"] for own in self.graph.nodes.values() if "check" in own
        )
        lists = (own.get(name) for own in self.graph.nodes.values() for name in _LISTS)
        groups["lists"] = Counter(filter(None, lists)) if "service" in record else Counter()
        groups["items"] = +Counter({"": record.get("items", 0)})
        groups["left out"] = Counter(record.get("left_out", {}))
        return head, [(name, why.total(), _by_reason(why)) for name, why in groups.items() if why]

    @property
    def nodes(self) -> pandas.DataFrame:
        """A row for each node, with its id as the index."""
        from graphcrawl.report.notebook import node_frame

        return node_frame(self.graph)

    @property
    def edges(self) -> pandas.DataFrame:
        from graphcrawl.report.notebook import edge_frame

        return edge_frame(self.graph)

    def show(self, **options: Any) -> Any:
        """The graph as an interactive notebook widget. `options` go to `ipysigma.Sigma`."""
        from graphcrawl.report.notebook import widget

        return widget(self, options)

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        layout: bool | Mapping[Node, Sequence[float]] = False,
        size: str | None = None,
        color: str | None = None,
        timeline: bool = False,
    ) -> list[Path]:
        """Write a .gexf, .graphml, .json or .csv, or a report as .html. Return the files written.

        The options are for GEXF:
        layout       True to place the nodes, or your own positions
        size, color  a node attribute to show, or "pagerank", "in_degree" or "out_degree"
        timeline     let Gephi play the crawl, with the visit order as time
        """
        from graphcrawl.export.formats import export

        appearance = None
        if layout or size or color or timeline:
            from graphcrawl.analysis.appearance import appearance_of

            appearance = appearance_of(self, layout, size, color, timeline)
        return export(self.graph, path, appearance)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from graphcrawl.report.notebook import summary_table

        return summary_table(self)


def _handles(own: Mapping[str, Any]) -> list[str]:
    return [str(own["label"]).casefold()] if "label" in own else []


def _by_reason(reasons: Counter[str]) -> str:
    parts = [f"{name}: {count:,}" for name, count in reasons.most_common() if name]
    if len(parts) > _REASONS_SHOWN:
        parts[_REASONS_SHOWN:] = ["..."]
    return ", ".join(parts)
