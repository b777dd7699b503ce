"""A crawl from its start to its finish: what the loop needs is opened, used and closed here."""

from __future__ import annotations

import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import networkx as nx

from graphcrawl.crawler.controls import Controls, EndedError, Events, Listener, Listeners, Queues
from graphcrawl.crawler.delivery import Delivery
from graphcrawl.crawler.fetchers import Fetcher, Prefetcher
from graphcrawl.crawler.loop import Loop
from graphcrawl.crawler.progress import Progress, has_audience
from graphcrawl.crawler.resuming import StoredFetcher
from graphcrawl.errors import GraphcrawlError, SettingError, check_count
from graphcrawl.pipelines.chain import Chain, Pipeline
from graphcrawl.result import Result
from graphcrawl.sources.base import Source, listed
from graphcrawl.sources.replay import Replay
from graphcrawl.store.settings import Store
from graphcrawl.strategies import as_strategy
from graphcrawl.traversal.core import Visit
from graphcrawl.traversal.direction import oriented
from graphcrawl.traversal.expansion import Graph, Node
from graphcrawl.traversal.limits import Limits
from graphcrawl.traversal.strategy import Strategy

if TYPE_CHECKING:
    from graphcrawl.store.session import Session

SourceLike: TypeAlias = "Source | Result | nx.Graph[Any] | None"
StoreLike: TypeAlias = Store | str | os.PathLike[str] | None

CONCURRENCY = 128
# Each worker says how much it can take.
_CONCURRENCY_OF_WORKERS = 100_000
SECONDS_BETWEEN_ROUNDS = 10.0

logger = logging.getLogger("graphcrawl")


class Crawler:
    """A crawl that you iterate. It takes the arguments of `crawl`.

    >>> import networkx as nx
    >>> with Crawler(0, source=nx.cycle_graph(5)) as crawler:
    ...     [(visit.node, visit.depth) for visit in crawler]
    [(0, 0), (1, 1), (4, 1), (2, 2), (3, 2)]
    >>> crawler.result.stopped
    'finished'
    """

    def __init__(
        self,
        seeds: Any,
        *,
        source: SourceLike = None,
        strategy: Strategy | str = "bfs",
        max_depth: int | None = None,
        max_pages: int | None = None,
        max_time: float | None = None,
        max_pages_per_site: int | None = None,
        rim: bool = False,
        outside: bool = False,
        store: StoreLike = None,
        handler: Callable[[Any], Any] | None = None,
        pipelines: Pipeline | Iterable[Pipeline] = (),
        on: Listeners | None = None,
        concurrency: int | None = None,
        processes: int | None = None,
        redis: str | None = None,
        progress: bool | None = None,
    ) -> None:
        if concurrency is None:
            concurrency = _CONCURRENCY_OF_WORKERS if redis else CONCURRENCY
        if redis and processes:
            raise SettingError("give processes or redis, not both")
        check_count("concurrency", concurrency, 1)
        if processes is not None:
            check_count("processes", processes)
        self._source, self._strategy = _as_source(source, handler), as_strategy(strategy)
        if max_depth is max_pages is max_time is None:
            max_depth = self._source.default_max_depth
        self._limits = Limits(max_depth, max_pages, max_time, max_pages_per_site, rim, outside)
        self._seeds = list(seeds) if isinstance(seeds, Iterator) else seeds
        self._concurrency, self._processes, self._redis = concurrency, processes, redis
        self._store = store if isinstance(store, Store | None) else Store(store)
        self._session: Session | None = None
        self._pipelines = Chain(listed(pipelines))
        self._events = Events(self, on)
        self._controls = Controls()
        self._interrupt = self._controls.interrupt
        self._loop = self._new_loop({})
        if (self._store or redis) and self._loop.reader.instant:
            raise SettingError("a replay fetches nothing, so it has no use for a store or workers")
        #: Whether a progress bar is shown.
        self.progress = progress
        if progress is None:
            self.progress = has_audience() and not self._loop.reader.instant
        self._bar: Progress | None = None
        self._delivery = Delivery(
            self._pipelines, self._events, bool(self._store and self._store.retry_rounds)
        )
        self._result: Result | None = None
        self._visits = self._run()

    def _new_loop(self, record: dict[str, Any]) -> Loop:
        reader = self._source.open(self._seeds)
        if not reader.seeds:
            raise SettingError("there is no seed to start from")
        loop = Loop(
            reader, self._strategy, self._limits, self._controls, self._events, self._notify
        )
        limits = {k: v for k, v in asdict(self._limits).items() if v is not None}
        loop.graph.graph.update(seeds=list(reader.seeds), strategy=repr(self._strategy), **limits)
        loop.graph.graph.update(reader.record, **record)
        return loop

    @property
    def graph(self) -> Graph:
        """The graph so far. Until the crawl ends it also holds the rim and outside targets."""
        if self._result:
            return self._result.graph
        return oriented(self._loop.graph) if self._loop.reader.walks_backward else self._loop.graph

    def __enter__(self) -> Self:
        self._interrupt.install()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self.close()
            if kind is KeyboardInterrupt and self.result.stopped == "closed":
                self._loop.graph.graph["stopped"] = "interrupted"
        finally:
            self._interrupt.uninstall()

    def __iter__(self) -> Iterator[Visit]:
        return self._visits

    def close(self) -> None:
        """Stop fetching, and make the result final."""
        self._visits.close()
        if self._result is None:
            self._finish("closed")

    @property
    def result(self) -> Result:
        """What was crawled. While the crawl runs, this is a view of the graph so far."""
        return self._result or Result(self.graph, self._pipelines.kept)

    def frontier(self) -> list[Node]:
        """The queued nodes, in the order that they would come if nothing changed."""
        return self._loop.traversal.frontier()

    def run(self) -> Result:
        """Crawl to the end, or to Ctrl-C."""
        with suppress(KeyboardInterrupt), self:
            deque(self, maxlen=0)
        return self.result

    def on(self, event: str, listener: Listener) -> None:
        """Call `listener` with each `Event` of that name."""
        self._events.listen(event, listener)

    def add(self, seeds: Any, *, front: bool = False) -> None:
        """Queue further seeds, behind all that is queued or before it."""
        self._controls.additions.append((self._loop.reader.as_list(seeds), front))

    def pause(self, seconds: float | None = None) -> None:
        """Start no request and commit nothing, until `resume` or for so long."""
        self._controls.paused_until = math.inf if seconds is None else time.monotonic() + seconds

    def resume(self) -> None:
        self._controls.paused_until = -math.inf

    def stop(self) -> None:
        """End the crawl after the page in hand."""
        self._controls.stop = True

    @property
    def queues(self) -> Queues:
        return Queues(self._loop.traversal.queued, *self._loop.fetcher.load())

    def _run(self) -> Generator[Visit, None, None]:
        started = time.monotonic()
        self._loop.graph.graph["started"] = datetime.now(UTC).isoformat(timespec="seconds")
        if self._limits.max_time is not None:
            self._controls.deadline = started + self._limits.max_time
        stopped = "error"
        self._interrupt.deferring = True
        try:
            try:
                self._open()
                stopped = yield from self._rounds()
            except EndedError as ended:
                [stopped] = ended.args
            except (GeneratorExit, KeyboardInterrupt) as error:
                stopped = "closed" if isinstance(error, GeneratorExit) else "interrupted"
                raise
            finally:
                self._loop.graph.graph["seconds"] = round(time.monotonic() - started, 3)
                self._finish(stopped)
        except GraphcrawlError as error:
            error.result = self.result
            raise
        finally:
            self._interrupt.deferring = False

    def _open(self) -> None:
        run = None
        if self._store:
            from graphcrawl.store.session import Session

            self._session = Session(self._store, self._notify)
            self._session.begin(self._loop.reader, self._loop.graph)
            run = f"{self._session.run.name}/{self._session.run.token}"
        self._pipelines.open(run)
        self._events.emit("start")

    def _rounds(self) -> Generator[Visit, None, str]:
        ending = yield from self._round()
        session = self._session
        while ending != "stopped" and session and session.has_another_round(self._loop.graph):
            self._notify(f"trying the failed pages again in {SECONDS_BETWEEN_ROUNDS:.0f} s")
            self.pause(SECONDS_BETWEEN_ROUNDS)
            self._controls.check()
            whole, ending = (self._loop, self._delivery.held), "stopped"
            try:
                self._loop = self._new_loop({"started": self._loop.graph.graph["started"]})
                self._delivery.held = []
                self._loop.due += whole[0].added
                session.begin(self._loop.reader, self._loop.graph)
                ending = yield from self._round()
            finally:
                if ending == "stopped":  # a round that is cut short has less than the one before
                    self._loop, self._delivery.held = whole
        return ending

    def _round(self) -> Generator[Visit, None, str]:
        loop = self._loop
        with ExitStack() as resources:
            if self.progress:
                self._bar = Progress(self._limits.max_pages, is_stored=self._store is not None)
                resources.callback(self._close_bar)
            loop.fetcher = self._open_fetcher()
            resources.callback(loop.fetcher.close)
            try:
                for visit in loop.commits():
                    if self._bar:
                        self._bar.advance(loop.traversal.pages, loop.traversal.queued)
                    if self._session:
                        self._session.keep_up()
                    if visit and self._delivery.offer(visit):
                        self._interrupt.deferring = False
                        yield visit
                        self._interrupt.deferring = True
                ending = "max_pages" if loop.traversal.has_more else "finished"
            except EndedError as ended:
                if ended.args != ("stopped",):
                    raise
                ending = "stopped"
            self._controls.stop = False
            self.resume()
            loop.run_extras(checks=ending != "stopped")
        return ending

    def _open_fetcher(self) -> Fetcher:
        reader = self._loop.reader
        if reader.instant:
            return Fetcher(reader)
        kind = partial(StoredFetcher, self._session) if self._session else Prefetcher
        return kind(
            reader,
            self._limits,
            self._concurrency,
            self._processes,
            self._redis,
            self._on_wait,
            self._notify,
            partial(self._events.emit, "retry"),
        )

    def _on_wait(self, node: Node, seconds: float, pause: float) -> None:
        self._controls.check()
        if self._session:
            self._session.keep_up()
        if self._bar:
            self._bar.wait(node, seconds, pause)

    def _notify(self, notice: str) -> None:
        if self._bar:
            self._bar.say(notice)
        else:
            logger.warning("%s", notice)

    def _close_bar(self) -> None:
        bar, self._bar = self._bar, None
        if bar:
            bar.close()

    def _finish(self, stopped: str) -> None:
        self._loop.close_graph()
        self._loop.graph.graph["stopped"] = stopped
        self._result = Result(self.graph, self._pipelines.kept)
        with ExitStack() as closing:  # each of them, whichever fails
            closing.callback(self._pipelines.close, self._result)
            if self._session:
                ran_its_course = stopped in ("finished", "max_pages", "stopped")
                closing.callback(self._session.close, self._loop.graph, ran_its_course)
            self._delivery.release()
            if self._pipelines.count:
                self._loop.graph.graph["items"] = self._pipelines.count
        self._events.emit("finish")


def _as_source(source: SourceLike, handler: Callable[[Any], Any] | None) -> Source:
    if source is None or handler is not None:
        from graphcrawl.sources.web.settings import Web

        if not isinstance(source, Web | None):
            raise SettingError("a handler needs pages to read, so it goes only with Web")
        return replace(source or Web(), handler=handler)
    match source:
        case Source():
            return source
        case Result():
            return Replay(source.graph)
        case nx.Graph():
            return Replay(source)
    raise SettingError(f"source must be Web(...), a networkx graph or a result, not {source!r}")
