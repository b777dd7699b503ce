"""The crawl loop: ask the traversal what is next, wait for its expansion, commit it."""

from __future__ import annotations

import logging
import math
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, Self, TypeAlias

import networkx as nx

from graphcrawl.crawler.checks import add_assets, run_checks
from graphcrawl.crawler.fetchers import Fetcher, Prefetcher
from graphcrawl.crawler.interrupt import Interrupt
from graphcrawl.crawler.progress import Progress, has_audience
from graphcrawl.crawler.redirects import Router
from graphcrawl.errors import GraphcrawlError, SettingError, check_count
from graphcrawl.result import Result
from graphcrawl.sources.base import Source
from graphcrawl.sources.replay import Replay
from graphcrawl.strategies import as_strategy
from graphcrawl.traversal.core import Traversal, Visit
from graphcrawl.traversal.expansion import SKIPPED, Graph, Node, Route
from graphcrawl.traversal.limits import Limits
from graphcrawl.traversal.strategy import Strategy

SourceLike: TypeAlias = "Source | Result | nx.Graph[Any] | None"

CONCURRENCY = 128

logger = logging.getLogger("graphcrawl")


class _OutOfTimeError(Exception):
    pass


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
        concurrency: int = CONCURRENCY,
        processes: int | None = None,
        progress: bool | None = None,
    ) -> None:
        check_count("concurrency", concurrency, 1)
        if processes is not None:
            check_count("processes", processes)
        self._limits = Limits(max_depth, max_pages, max_time, max_pages_per_site, rim, outside)
        strategy = as_strategy(strategy)
        self._reader = reader = _as_source(source).open(seeds)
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
        self._assets: dict[Node, list[Node]] = {}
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
        return self._result or Result(self.graph)

    def frontier(self) -> list[Node]:
        """The queued nodes, in the order that they would come if nothing changed."""
        return self._traversal.frontier()

    def run(self) -> Result:
        """Crawl to the end, or to Ctrl-C."""
        with suppress(KeyboardInterrupt), self:
            deque(self, maxlen=0)
        return self.result

    def _run(self) -> Generator[Visit, None, None]:
        started = time.monotonic()
        self.graph.graph["started"] = datetime.now(UTC).isoformat(timespec="seconds")
        if self._limits.max_time is not None:
            self._deadline = started + self._limits.max_time
        stopped = "error"
        self._interrupt.deferring = True
        try:
            with ExitStack() as resources:
                fetcher = self._open_fetcher(resources)
                yield from self._traverse(fetcher)
                ending = "max_pages" if self._traversal.has_more else "finished"
                if self._reader.checks:
                    self._close_graph()
                    run_checks(self.graph, self._assets, self._reader, fetcher.run_errands)
            stopped = ending
        except _OutOfTimeError:
            stopped = "max_time"
        except (GeneratorExit, KeyboardInterrupt) as error:
            stopped = "closed" if isinstance(error, GeneratorExit) else "interrupted"
            raise
        except GraphcrawlError as error:
            error.result = Result(self.graph)
            raise
        finally:
            self.graph.graph["seconds"] = round(time.monotonic() - started, 3)
            self._finish(stopped)
            self._interrupt.deferring = False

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
            )
        resources.callback(fetcher.close)
        return fetcher

    def _traverse(self, fetcher: Fetcher) -> Iterator[Visit]:
        traversal = self._traversal
        router = Router(self._reader, fetcher, traversal)
        self._reader.settle(self._resolve_seeds(fetcher, router))
        fetcher.follow_links()
        traversal.begin(self._reader.listing(fetcher.run_errands))
        while (node := traversal.next()) is not None:
            self._check()
            fetcher.want(traversal.certain(), traversal.depth)
            route = router.route(node)
            for page, expansion in route.items():
                self._reader.review(page, expansion, traversal.known)
                if expansion.assets:
                    self._assets[page] = list(map(sys.intern, expansion.assets))
            visit = traversal.commit(route)
            fetcher.release(route)
            if self._bar:
                self._bar.advance(traversal.pages, traversal.queued)
            if visit:
                self._interrupt.deferring = False
                yield visit
                self._interrupt.deferring = True

    def _resolve_seeds(self, fetcher: Fetcher, router: Router) -> list[Route]:
        """Follow the seeds' redirects, since they decide the scope."""
        traversal = self._traversal
        pending = deque(self._reader.seeds)
        routes: list[Route] = []
        pages: set[Node] = set()
        while room := min(len(pending), traversal.seeds_needed() - len(pages)):
            wave = [pending.popleft() for _ in range(int(room))]
            fetcher.want(wave, traversal.depth)
            for seed in filter(traversal.is_open, wave):
                self._check()
                route = router.route(seed)
                routes.append(route)
                page = traversal.place_seed(route)
                if page in route and route[page].state != SKIPPED:
                    pages.add(page)
        return routes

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
            keep = {target for targets in self._assets.values() for target in targets}
            if checks := self._reader.checks:
                keep.update(
                    n for n, own in self.graph.nodes(data=True) if own.get("reason") in checks
                )
            self.graph.graph["left_out"] = self._traversal.finish(keep)
            add_assets(self.graph, self._assets)

    def _check(self) -> None:
        self._interrupt.check()
        if time.monotonic() >= self._deadline:
            raise _OutOfTimeError

    def _finish(self, stopped: str) -> None:
        self._close_graph()
        self.graph.graph["stopped"] = stopped
        self._result = Result(self.graph)


def _as_source(source: SourceLike) -> Source:
    match source:
        case None:
            from graphcrawl.sources.web.settings import Web

            return Web()
        case Source():
            return source
        case Result():
            return Replay(source.graph)
        case nx.Graph():
            return Replay(source)
    raise SettingError(f"source must be Web(...), a networkx graph or a result, not {source!r}")


def crawl(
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
    concurrency: int = CONCURRENCY,
    processes: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Crawl from one seed or a list of them. Ctrl-C stops early and returns what there is.

    source       `Web(...)` for HTTP settings, or a networkx graph or a result to replay
    strategy     "bfs", "dfs", "best", or a strategy object
    max_depth    visit only nodes within this many links of a seed
    max_pages    visit only this many pages, failed ones included
    max_time     stop after this many seconds
    max_pages_per_site  visit only this many pages of any one site
    rim          keep the targets just beyond `max_depth`, as skipped leaves
    outside      keep the targets outside the scope, as skipped leaves
    concurrency  the most requests at once, over all hosts
    processes    how many worker processes; by default some start if one core is too few
    progress     show a bar and a summary; by default, in a terminal or a notebook

    >>> import networkx as nx
    >>> links = nx.DiGraph(["SA", "SB", "AC", "CB", "CS"])
    >>> crawl("S", source=links).order
    ['S', 'A', 'B', 'C']
    >>> crawl("S", source=links, strategy="dfs").order
    ['S', 'A', 'C', 'B']
    """
    crawler = Crawler(**locals())
    result = crawler.run()
    if crawler.progress:
        print(result.summary(), file=sys.stderr)
    for problem in result.seed_problems():
        logger.warning("could not crawl %s", problem)
    return result
