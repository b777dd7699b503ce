"""The crawl loop: ask the traversal what is next, wait for its expansion, commit it."""

from __future__ import annotations

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self, TypeAlias

import networkx as nx

from graphcrawl.crawler.controls import Events, Listener, Listeners, Queues, Requests
from graphcrawl.crawler.extras import Extras
from graphcrawl.crawler.fetchers import Fetcher, Prefetcher
from graphcrawl.crawler.interrupt import Interrupt
from graphcrawl.crawler.progress import Progress, has_audience
from graphcrawl.crawler.redirects import Router
from graphcrawl.errors import GraphcrawlError, SettingError, check_count
from graphcrawl.pipelines.chain import Chain, Pipeline
from graphcrawl.result import Result
from graphcrawl.sources.base import Source, listed
from graphcrawl.sources.replay import Replay
from graphcrawl.strategies import as_strategy
from graphcrawl.traversal.core import Traversal, Visit
from graphcrawl.traversal.expansion import VISITED, Graph, Node, Route
from graphcrawl.traversal.limits import Limits
from graphcrawl.traversal.strategy import Strategy

SourceLike: TypeAlias = "Source | Result | nx.Graph[Any] | None"

CONCURRENCY = 128
_PAUSE_TICK = 0.02

logger = logging.getLogger("graphcrawl")


class _EndedError(Exception):
    """Its argument says why."""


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
        handler: Callable[[Any], Any] | None = None,
        pipelines: Pipeline | Iterable[Pipeline] = (),
        on: Listeners | None = None,
        concurrency: int = CONCURRENCY,
        processes: int | None = None,
        progress: bool | None = None,
    ) -> None:
        check_count("concurrency", concurrency, 1)
        if processes is not None:
            check_count("processes", processes)
        self._limits = Limits(max_depth, max_pages, max_time, max_pages_per_site, rim, outside)
        strategy = as_strategy(strategy)
        self._reader = reader = _as_source(source, handler).open(seeds)
        if not reader.seeds:
            raise SettingError("there is no seed to start from")
        reader.count_terms(strategy.terms)
        self._traversal = Traversal(
            reader.seeds, strategy, self._limits, reader.refusal, reader.site
        )
        #: The graph so far. Until the crawl ends it also holds the rim and outside targets.
        self.graph: Graph = self._traversal.graph
        settings = {k: v for k, v in asdict(self._limits).items() if v is not None}
        self.graph.graph.update(seeds=list(reader.seeds), strategy=repr(strategy), **settings)

        self._concurrency, self._processes = concurrency, processes
        #: Whether a progress bar is shown.
        self.progress = has_audience() and not reader.instant if progress is None else progress
        self._bar: Progress | None = None
        self._deadline = math.inf
        self._interrupt = Interrupt()
        self._extras = Extras(self.graph, reader, self._notify)
        self._pipelines = Chain(listed(pipelines))
        self._events = Events(self, on)
        self._requests = Requests()
        self._fetcher = Fetcher(reader)
        self._result: Result | None = None
        self._visits = self._run()

    def __enter__(self) -> Self:
        self._interrupt.install()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self.close()
            if kind is KeyboardInterrupt and self.result.stopped == "closed":
                self.graph.graph["stopped"] = "interrupted"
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
        return self._traversal.frontier()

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
        self._requests.additions.append((self._reader.as_list(seeds), front))

    def pause(self, seconds: float | None = None) -> None:
        """Start no request and commit nothing, until `resume` or for so long."""
        self._requests.paused_until = math.inf if seconds is None else time.monotonic() + seconds

    def resume(self) -> None:
        self._requests.paused_until = -math.inf

    def stop(self) -> None:
        """End the crawl after the page in hand."""
        self._requests.stop = True

    @property
    def queues(self) -> Queues:
        return Queues(self._traversal.queued, *self._fetcher.load())

    def _run(self) -> Generator[Visit, None, None]:
        started = time.monotonic()
        self.graph.graph["started"] = datetime.now(UTC).isoformat(timespec="seconds")
        if self._limits.max_time is not None:
            self._deadline = started + self._limits.max_time
        stopped = "error"
        self._interrupt.deferring = True
        try:
            try:
                self._pipelines.open()
                self._events.emit("start")
                with ExitStack() as resources:
                    self._fetcher = self._open_fetcher(resources)
                    ending = yield from self._crawl()
                stopped = ending
            except _EndedError as ended:
                [stopped] = ended.args
            except (GeneratorExit, KeyboardInterrupt) as error:
                stopped = "closed" if isinstance(error, GeneratorExit) else "interrupted"
                raise
            finally:
                self.graph.graph["seconds"] = round(time.monotonic() - started, 3)
                self._finish(stopped)
        except GraphcrawlError as error:
            error.result = self.result
            raise
        finally:
            self._interrupt.deferring = False

    def _crawl(self) -> Generator[Visit, None, str]:
        try:
            yield from self._traverse()
            ending = "max_pages" if self._traversal.has_more else "finished"
        except _EndedError as ended:
            if ended.args != ("stopped",):
                raise
            ending = "stopped"
        # The files that committed items name are waited for.
        self._requests.stop = False
        self.resume()
        self._close_graph()
        self._extras.finish_downloads(self._fetcher)
        if ending != "stopped":
            self._extras.run_checks(self._fetcher)
        return ending

    def _open_fetcher(self, resources: ExitStack) -> Fetcher:
        if self.progress:
            self._bar = Progress(self._limits.max_pages)
            resources.callback(self._bar.close)
        if self._reader.instant:
            fetcher = Fetcher(self._reader)
        else:
            fetcher = Prefetcher(
                self._reader,
                self._limits,
                self._concurrency,
                self._processes,
                self._on_wait,
                self._notify,
                partial(self._events.emit, "retry"),
            )
        resources.callback(fetcher.close)
        return fetcher

    def _traverse(self) -> Iterator[Visit]:
        traversal, fetcher = self._traversal, self._fetcher
        router = Router(self._reader, fetcher, traversal)
        self._reader.settle(router.resolve_seeds(self._check))
        fetcher.follow_links()
        traversal.begin(self._reader.listing(fetcher.run_errands))
        while (node := self._next()) is not None:
            self._check()
            if self._requests.additions:  # they came during a pause, and may go first
                continue
            fetcher.want(traversal.certain(), traversal.depth)
            if visit := self._commit(router.route(node)):
                self._interrupt.deferring = False
                yield visit
                self._interrupt.deferring = True

    def _next(self) -> Node | None:
        self._add_seeds()
        if (node := self._traversal.next()) is None and not self._traversal.has_more:
            self._events.emit("drained")
            if self._requests.paused:
                self._check()
            self._add_seeds()
            return self._traversal.next()
        return node

    def _add_seeds(self) -> None:
        while self._requests.additions:
            seeds, front = self._requests.additions.popleft()
            added = self._traversal.add(list(map(self._reader.add_seed, seeds)), front)
            self.graph.graph["seeds"] += added

    def _commit(self, route: Route) -> Visit | None:
        for page, expansion in route.items():
            self._reader.review(page, expansion, self._traversal.known)
            self._extras.note(page, expansion, self._fetcher)
        visit = self._traversal.commit(route)
        self._fetcher.release(route)
        if self._bar:
            self._bar.advance(self._traversal.pages, self._traversal.queued)
        if visit:
            if visit.items:
                self._pipelines.process(visit.node, visit.items)
            name = "visit" if visit.state == VISITED else "error"
            self._events.emit(name, visit.node, visit.attributes.get("reason"), visit)
        return visit

    def _on_wait(self, node: Node, seconds: float, pause: float) -> None:
        self._check()
        if self._bar:
            self._bar.wait(node, seconds, pause)

    def _notify(self, notice: str) -> None:
        if self._bar:
            self._bar.say(notice)
        else:
            logger.warning("%s", notice)

    def _close_graph(self) -> None:
        if "left_out" not in self.graph.graph:
            self.graph.graph["left_out"] = self._traversal.finish(self._extras.needed())
            self._extras.add_to_graph()

    def _check(self) -> None:
        while True:
            self._interrupt.check()
            if self._requests.stop:
                raise _EndedError("stopped")
            if time.monotonic() >= self._deadline:
                raise _EndedError("max_time")
            if not self._requests.paused:
                return
            time.sleep(_PAUSE_TICK)

    def _finish(self, stopped: str) -> None:
        self._close_graph()
        self.graph.graph["stopped"] = stopped
        if self._pipelines.count:
            self.graph.graph["items"] = self._pipelines.count
        self._result = Result(self.graph, self._pipelines.kept)
        self._pipelines.close(self._result)
        self._events.emit("finish")


def _as_source(source: SourceLike, handler: Callable[[Any], Any] | None) -> Source:
    if source is None or handler is not None:
        from graphcrawl.sources.web.settings import Web

        if not isinstance(source, Web | None):
            raise SettingError("a handler needs pages to read, so it cannot go with a replay")
        return replace(source or Web(), handler=handler)
    match source:
        case Source():
            return source
        case Result():
            return Replay(source.graph)
        case nx.Graph():
            return Replay(source)
    raise SettingError(f"source must be Web(...), a networkx graph or a result, not {source!r}")
