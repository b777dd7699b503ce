"""The crawl loop: ask the traversal what is next, wait for its expansion, commit it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from graphcrawl.crawler.controls import Controls, Events
from graphcrawl.crawler.extras import Extras
from graphcrawl.crawler.fetchers import Fetcher
from graphcrawl.crawler.redirects import Router
from graphcrawl.errors import HookError
from graphcrawl.sources.base import Reader
from graphcrawl.traversal.core import Traversal, Visit
from graphcrawl.traversal.expansion import Node, Route
from graphcrawl.traversal.limits import Limits
from graphcrawl.traversal.strategy import Strategy


class Loop:
    """One traversal from the seeds. A crawl has a further one for each round of retries."""

    def __init__(
        self,
        reader: Reader,
        strategy: Strategy,
        limits: Limits,
        controls: Controls,
        events: Events,
        notify: Callable[[str], None],
    ) -> None:
        reader.count_terms(strategy.terms)
        self.reader, self._controls, self._events = reader, controls, events
        self._notify = notify
        self.traversal = Traversal(strategy, limits, reader.refusal, reader.site, reader.profile)
        #: Its edges lead the way that the traversal went.
        self.graph = self.traversal.graph
        self._budget = limits.max_pages
        if not reader.looks_up_seeds:
            self.traversal.plant(reader.seeds)
        self.fetcher = Fetcher(reader)
        self._router: Router | None = None
        self._is_settled = self._has_begun = False
        self._extras = Extras(self.graph, reader, notify)
        #: The seeds that were added, after how many pages, and whether at the front.
        self.added: list[tuple[int, list[Any], bool]] = []
        #: Those of the round before, which are still to be added again.
        self.due: deque[tuple[int, list[Any], bool]] = deque()

    def commits(self) -> Iterator[Visit | None]:
        """None for a commit that visited no page."""
        traversal, fetcher, controls = self.traversal, self.fetcher, self._controls
        self.reader.log_in(fetcher.run_errands)
        if self.reader.looks_up_seeds:
            self.reader.seeds = self.reader.identify(self.reader.seeds, fetcher.run_errands)
            self.graph.graph["seeds"] = list(self.reader.seeds)
            traversal.plant(self.reader.seeds)
        router = self._router = Router(self.reader, fetcher, traversal)
        self.reader.settle(router.resolve_seeds(controls.check))
        self._is_settled = True
        fetcher.follow_links()
        traversal.begin(self.reader.listing(fetcher.run_errands))
        self._has_begun = True
        while (node := self._next()) is not None and not traversal.error:
            controls.check()
            if controls.additions:  # they came during a pause, and may go first
                continue
            fetcher.want(traversal.certain(), traversal.depth)
            if notice := self.reader.outlook(self._unasked()):
                self._notify(notice)
            yield self._commit(router.route(node))
        if traversal.error:
            raise traversal.error
        if notice := self.reader.finish():
            self._notify(notice)

    def last_commits(self) -> Iterator[Visit | None]:
        """For a crawl that stops early: commit the pages that have arrived, and pass over the rest.

        They come in the strategy's order, as far as that can be told without the others.
        """
        traversal, fetcher, router = self.traversal, self.fetcher, self._router
        fetcher.stop()
        if router is None or "left_out" in self.graph.graph or not fetcher.load()[1]:
            return
        if not self._is_settled:
            self.reader.settle(router.resolve_seeds(lambda: None))
        if not self._has_begun:
            traversal.begin()
        while fetcher.load()[1] and (node := traversal.next()) is not None:
            route = router.route(node)
            last = next(reversed(route.values()), None)
            if last is None or (last.redirect is not None and traversal.is_open(last.redirect)):
                traversal.note_inexact()
            try:
                visit = self._commit(route) if route else None
            except HookError:  # the user's function has failed on it before
                route, visit = {}, None
            if not route:
                traversal.pass_over(node)
            yield visit

    def _unasked(self) -> int:
        """The pages that a budget leaves room for, where only the next one is ever certain."""
        if self._budget is None or sum(self.fetcher.load()[:2]) != 1:
            return 0
        return min(self.traversal.queued, self._budget - self.traversal.pages)

    def _next(self) -> Node | None:
        self._add_seeds(self.traversal.pages)
        if (node := self.traversal.next()) is None and not self.traversal.has_more:
            if self.due:
                self._add_seeds(self.due[0][0])
                return self._next()
            self._events.emit("drained")
            if self._controls.paused:
                self._controls.check()
            self._add_seeds(0)
            return self.traversal.next()
        return node

    def _add_seeds(self, pages: int) -> None:
        additions = self._controls.additions
        while self.due and self.due[0][0] <= pages:
            additions.append(self.due.popleft()[1:])
        while additions:
            seeds, front = additions.popleft()
            self.added.append((self.traversal.pages, seeds, front))
            nodes = self.reader.identify(
                list(map(self.reader.add_seed, seeds)), self.fetcher.run_errands
            )
            self.graph.graph["seeds"] += self.traversal.add(nodes, front)

    def _commit(self, route: Route) -> Visit | None:
        for page, expansion in route.items():
            self.reader.review(page, expansion, self.traversal.known)
            self._extras.note(page, expansion, self.fetcher)
        visit = self.traversal.commit(route)
        self.fetcher.release(route)
        return visit

    def run_extras(self, checks: bool) -> None:
        """The files that committed items name are waited for, however the traversal ended."""
        self.close_graph()
        self._extras.finish_downloads(self.fetcher)
        if checks:
            self._extras.run_checks(self.fetcher)

    def keep_arrived_extras(self) -> None:
        self.close_graph()
        self._extras.take_arrived(self.fetcher)

    def close_graph(self) -> None:
        if "left_out" not in self.graph.graph:
            self.graph.graph["left_out"] = self.traversal.finish(self._extras.needed())
            self._extras.add_to_graph()
