"""A store, while a crawl writes to it.

Invariants:
- A crawl that visits no page changes nothing in the store.
- A run's graph is replaced by one with fewer visited pages only if the user asked for that.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import fields

import sqlalchemy as sa

from graphcrawl.export.columns import to_json
from graphcrawl.sources.base import Reader
from graphcrawl.store import runs, tables
from graphcrawl.store.cache import Cache, may_pass
from graphcrawl.store.database import Database
from graphcrawl.store.settings import Store
from graphcrawl.store.snapshot import Snapshot
from graphcrawl.traversal.expansion import FAILED, HOST_DOWN, NO_ROBOTS, VISITED, Graph
from graphcrawl.traversal.limits import Limits

_LEAST_BETWEEN_SNAPSHOTS = 2.0
# Between snapshots, the crawl gets this many times as long as one took.
_SNAPSHOT_SHARE = 40
_RAN_ITS_COURSE = ("finished", "max_pages", "stopped")


class Session:
    run: runs.Run

    def __init__(self, store: Store, notify: Callable[[str], None]) -> None:
        self._store, self._notify = store, notify
        self._database = Database(store.location, write=True)
        self._snapshot: Snapshot | None = None
        self._next_snapshot = time.monotonic() + _LEAST_BETWEEN_SNAPSHOTS
        self._rounds = 0
        self._is_writing = self._has_accepted_changes = False
        self._may_shrink = store.accept_changes
        #: How many visited pages the run's graph had before this crawl.
        self._stored_pages = 0
        #: Whether anything has been fetched, as against read from the store.
        self.has_fetched = False

    def begin(self, reader: Reader, graph: Graph) -> None:
        """Called for each round."""
        self._rounds += 1
        self._graph, earlier = graph, runs.all_runs(self._database)
        if self._rounds == 1:
            self.run = runs.choose(earlier, self._store, reader.seeds)
            nodes = tables.nodes.c
            visited = sa.select(sa.func.count()).where(
                nodes.run == self.run.id, nodes.state == VISITED
            )
            [[self._stored_pages]] = self._database.rows(visited)
        run, self.keeping, self._codec = self.run, reader.keeping(), reader.codec
        self.cache = cache = Cache(self._database, run, self.keeping, self._codec)
        self._take_settings(reader)
        if self._rounds > 1:
            cache.anew.update(key for key, status in cache.failed.items() if may_pass(status))
        elif self._store.retry_failed:
            cache.anew.update(cache.failed)
        like = [each for each in earlier if each.id < run.id and runs.are_alike(each, run)]
        like.sort(key=lambda each: each.starts_like(reader.seeds))
        #: The latest earlier run whose pages hold if their servers say that they have not changed.
        self.previous = Cache(self._database, like[-1], self.keeping, self._codec) if like else None
        graph.graph.update(run=run.name, date=run.date)
        if self._rounds == 1:
            self._snapshot = Snapshot(run.id, graph, self._codec)

    def _take_settings(self, reader: Reader) -> None:
        run, cache = self.run, self.cache
        if not cache.ids:
            run.settings = "{}"
        _, reading, keeps_bodies = run.parts()
        self.keeping.begin(
            reading, cache.shelf.ids if keeps_bodies or self._store.keep_bodies else None
        )
        generation = run.reading
        self._has_accepted_changes |= runs.take_settings(
            run, self._store, reader.fetching(), reader.reading(), reader.seeds
        )
        if run.reading != generation:
            cache.outdate(run.reading)
            self._notify(f"reading the kept bodies of the run {run.name} again")
            # Within the same limits, a smaller graph is what the new handler or region asks for.
            before, now = json.loads(run.record), self._graph.graph
            self._may_shrink |= all(before.get(f.name) == now.get(f.name) for f in fields(Limits))
        elif self._rounds == 1 and cache.ids:
            text = f"going on with the run {run.name}: {len(cache.ids):,} stored"
            if cache.failed and not self._store.retry_failed:
                text += f", of which {len(cache.failed):,} failed (--retry-failed asks again)"
            self._notify(text)

    def start_writing(self) -> None:
        """Hear that a page has been visited. Until then, what is to be written waits in memory."""
        if not self._is_writing:
            self._is_writing = True
            if self._has_accepted_changes:
                self.cache.forget_validators()
            with self._database.transaction() as connection:
                runs.save(connection, self.run)

    def flush(self) -> None:
        if self._is_writing:
            self.cache.flush()

    def is_behind(self) -> bool:
        """Whether the run's stored graph is larger than this crawl's, and so must stay."""
        if self._stored_pages and _visited(self._graph) >= self._stored_pages:
            self._stored_pages = 0
        is_wanted = self._may_shrink and self._graph.graph.get("stopped") in _RAN_ITS_COURSE
        return bool(self._stored_pages) and not (is_wanted and self._is_writing)

    def has_another_round(self, graph: Graph) -> bool:
        return self._rounds <= self._store.retry_rounds and any(
            may_pass(own.get("status"))
            for own in graph.nodes.values()
            if own["state"] == FAILED or own.get("reason", "").startswith((HOST_DOWN, NO_ROBOTS))
        )

    def keep_up(self) -> None:
        """Between commits."""
        if self.has_fetched and (started := time.monotonic()) > self._next_snapshot:
            self._write_snapshot()
            wait = max(_LEAST_BETWEEN_SNAPSHOTS, _SNAPSHOT_SHARE * (time.monotonic() - started))
            self._next_snapshot = time.monotonic() + wait

    def _write_snapshot(self) -> None:
        snapshot, self._snapshot = self._snapshot, None  # one that fails is not tried again
        if snapshot and self._is_writing:
            self.cache.flush()
            if not self.is_behind():
                record = snapshot.graph.graph
                self.run.stopped, self.run.record = record.get("stopped"), to_json(record)
                with self._database.transaction() as connection:
                    snapshot.write(connection, self.cache.ids)
                    runs.save(connection, self.run)
        self._snapshot = snapshot

    def close(self, graph: Graph) -> None:
        with self._database:
            self._graph = graph
            if self._snapshot and self._snapshot.graph is not graph:
                self._snapshot = Snapshot(self.run.id, graph, self._codec)
            if graph.graph["stopped"] in _RAN_ITS_COURSE or self.has_fetched:
                self._write_snapshot()
            if self._is_writing and self.is_behind():
                self._notify(
                    f"the run {self.run.name} keeps its {self._stored_pages:,} pages and items,"
                    f" since this crawl reached only {_visited(graph):,}"
                    " (--accept-changes replaces them)"
                )


def _visited(graph: Graph) -> int:
    return sum(own["state"] == VISITED for own in graph.nodes.values())
