"""A store, while a crawl writes to it."""

from __future__ import annotations

import time
from collections.abc import Callable

from graphcrawl.export.columns import to_json
from graphcrawl.sources.base import Reader
from graphcrawl.store import runs
from graphcrawl.store.cache import Cache, may_pass
from graphcrawl.store.database import Database
from graphcrawl.store.settings import Store
from graphcrawl.store.snapshot import Snapshot
from graphcrawl.traversal.expansion import FAILED, Graph

_LEAST_BETWEEN_SNAPSHOTS = 2.0
# Between snapshots, the crawl gets this many times as long as one took.
_SNAPSHOT_SHARE = 40


class Session:
    run: runs.Run

    def __init__(self, store: Store, notify: Callable[[str], None]) -> None:
        self._store, self._notify = store, notify
        self._database = Database(store.location, write=True)
        self._snapshot: Snapshot | None = None
        self._next_snapshot = time.monotonic() + _LEAST_BETWEEN_SNAPSHOTS
        self._rounds = 0
        #: Whether anything has been fetched, as against read from the store.
        self.has_fetched = False

    def begin(self, reader: Reader, graph: Graph) -> None:
        """Called for each round."""
        self._rounds += 1
        earlier = runs.all_runs(self._database)
        if self._rounds == 1:
            self.run = runs.choose(earlier, self._store)
        run, self.keeping, self._codec = self.run, reader.keeping(), reader.codec
        self.cache = cache = Cache(self._database, run, self.keeping, self._codec)
        self._take_settings(reader)
        if self._rounds > 1:
            cache.anew.update(key for key, status in cache.failed.items() if may_pass(status))
        elif self._store.retry_failed:
            cache.anew.update(cache.failed)
        like = [each for each in earlier if each.id < run.id and each.settings == run.settings]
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
        if runs.take_settings(run, self._store, reader.fetching(), reader.reading()):
            cache.forget_validators()
        if run.reading != generation:
            cache.outdate(run.reading)
            self._notify(f"reading the kept bodies of the run {run.name} again")
        elif self._rounds == 1 and cache.ids:
            text = f"going on with the run {run.name}: {len(cache.ids):,} stored"
            if cache.failed and not self._store.retry_failed:
                text += f", of which {len(cache.failed):,} failed (--retry-failed asks again)"
            self._notify(text)
        with self._database.transaction() as connection:
            runs.save(connection, run)

    def has_another_round(self, graph: Graph) -> bool:
        return self._rounds <= self._store.retry_rounds and any(
            may_pass(own.get("status"))
            for own in graph.nodes.values()
            if own["state"] == FAILED or "unavailable" in own.get("reason", "")
        )

    def keep_up(self) -> None:
        """Between commits. While stored pages are only being read, the last snapshot has more."""
        if self.has_fetched and (started := time.monotonic()) > self._next_snapshot:
            self._write_snapshot()
            wait = max(_LEAST_BETWEEN_SNAPSHOTS, _SNAPSHOT_SHARE * (time.monotonic() - started))
            self._next_snapshot = time.monotonic() + wait

    def _write_snapshot(self) -> None:
        snapshot, self._snapshot = self._snapshot, None  # one that fails is not tried again
        if snapshot:
            record = snapshot.graph.graph
            self.run.stopped, self.run.record = record.get("stopped"), to_json(record)
            self.cache.flush()
            with self._database.transaction() as connection:
                snapshot.write(connection, self.cache.ids)
                runs.save(connection, self.run)
        self._snapshot = snapshot

    def close(self, graph: Graph, ran_its_course: bool) -> None:
        with self._database:
            if self._snapshot and self._snapshot.graph is not graph:
                self._snapshot = Snapshot(self.run.id, graph, self._codec)
            if ran_its_course or self.has_fetched:
                self._write_snapshot()
