"""Writes the graph's nodes and edges, so that a store can be read without rerunning the crawl."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import Any

import sqlalchemy as sa

from graphcrawl.model.expansion import VISITED, Attributes, Graph, Node
from graphcrawl.model.reasons import ASSET
from graphcrawl.model.task import PAGE
from graphcrawl.serialization.codec import Codec, CodecError
from graphcrawl.store.database import in_parts
from graphcrawl.store.node_ids import NodeIds
from graphcrawl.store.tables import as_number, as_text, nodes
from graphcrawl.traversal.digraph import dicts_of

_ROWS_AT_ONCE = 5000


class Snapshot:
    """Each `write` looks at every node, and writes those that have changed since the last."""

    def __init__(self, run: int, graph: Graph, codec: Codec, node_ids: NodeIds) -> None:
        self._run, self.graph, self._codec = run, graph, codec
        self._nodes, self._successors, *_ = dicts_of(graph)
        self._node_ids = node_ids
        # By position, the nodes written so far. None stands for one that has left the graph.
        self._written: list[Node | None] = []
        self._hashes = array("q")

    def write(self, connection: sa.Connection, pages: Mapping[Node, int]) -> None:
        run_rows, written = nodes.delete().where(nodes.c.run == self._run), len(self._hashes)
        if not written:
            connection.execute(run_rows)
        gone = list(self._removed())
        changed = self._changed(pages)
        while (rows := list(islice(changed, _ROWS_AT_ONCE))) or gone:
            gone += [row["position"] for row in rows if row["position"] < written]
            for part in in_parts(gone):
                connection.execute(run_rows.where(nodes.c.position.in_(part)))
            if rows:
                connection.execute(nodes.insert(), rows)
            gone = []

    def _removed(self) -> Iterator[int]:
        """The graph keeps its nodes in order of arrival, so the two are compared side by side."""
        remaining = iter(self._nodes)
        expected = next(remaining, None)
        for position, node in enumerate(self._written):
            if node is expected:
                expected = next(remaining, None)
            elif node is not None:
                self._written[position] = None
                yield position

    def _changed(self, pages: Mapping[Node, int]) -> Iterator[dict[str, Any]]:
        written, hashes, successors = self._written, self._hashes, self._successors
        positions = (at for at in count() if at == len(written) or written[at] is not None)
        for position, (node, data) in zip(positions, self._nodes.items(), strict=False):
            try:
                digest = hash((*data.values(), len(successors[node])))
            except TypeError:
                digest = hash((repr(data), len(successors[node])))
            if position == len(written):
                written.append(node)
                hashes.append(digest)
            elif hashes[position] == digest:
                continue
            hashes[position] = digest
            yield self._row(position, node, data, pages.get((PAGE, node)))

    def _row(self, position: int, node: Node, data: Attributes, page: int | None) -> dict[str, Any]:
        links = self._successors[node]
        # A visited page's edges are already in its stored expansion, unless assets were added.
        has_assets = links and next(reversed(links.values())).get("kind") == ASSET
        # A follow crawl's edges may differ too: an account's ids are merged only at commit.
        may_differ = has_assets or "service" in self.graph.graph
        are_stored = data["state"] == VISITED and page is not None and not may_differ
        return {
            "run": self._run,
            "position": position,
            "node": self._node_ids.to_text(node),
            "state": data["state"],
            "reason": as_text(data.get("reason")),
            "visit": data.get("order"),
            "depth": None if data.get("depth") == math.inf else data.get("depth"),
            "status": as_number(data.get("status")),
            "title": as_text(data.get("title")),
            "attributes": self._attributes(data),
            "page": page if "order" in data else None,
            "links": None
            if are_stored
            else self._codec.dumps_links(self._node_ids.links_to_text(links)),
        }

    def _attributes(self, data: Attributes) -> str:
        try:
            return self._codec.dumps(data)
        except CodecError:  # a listener may set any value on a node; resuming sets it again
            return self._codec.dumps({name: self._or_text(value) for name, value in data.items()})

    def _or_text(self, value: Any) -> Any:
        try:
            self._codec.plain(value)
        except CodecError:
            return str(value)
        return value
