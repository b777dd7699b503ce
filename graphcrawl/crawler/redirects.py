"""Follows a node's redirects to the page that takes its place."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from graphcrawl.crawler.fetchers import Fetcher
from graphcrawl.sources.base import MAX_REDIRECTS, Reader
from graphcrawl.traversal.core import Traversal
from graphcrawl.traversal.expansion import (
    FAILED,
    REDIRECT,
    REDIRECT_LOOP,
    SITE_BUDGET,
    SKIPPED,
    TOO_MANY_REDIRECTS,
    Expansion,
    Node,
    Route,
)


class Router:
    def __init__(self, reader: Reader, fetcher: Fetcher, traversal: Traversal) -> None:
        self._reader = reader
        self._fetcher = fetcher
        self._traversal = traversal
        self._tried_again: set[Node] = set()

    def resolve_seeds(self, check: Callable[[], None]) -> list[Route]:
        """Follow the seeds' redirects, since they decide the scope."""
        traversal = self._traversal
        pending = deque(self._reader.seeds)
        routes: list[Route] = []
        pages: set[Node] = set()
        while room := min(len(pending), traversal.seeds_needed() - len(pages)):
            wave = [pending.popleft() for _ in range(int(room))]
            self._fetcher.want(wave, traversal.depth)
            for seed in filter(traversal.is_open, wave):
                check()
                route = self.route(seed)
                routes.append(route)
                for node, expansion in route.items():
                    if expansion.state == REDIRECT:
                        self._reader.review(node, expansion, traversal.known)
                page = traversal.place_seed(route)
                if page in route and route[page].state != SKIPPED:
                    pages.add(page)
        return routes

    def route(self, start: Node) -> Route:
        """Wait for the expansion of `start`, and of each open target that it redirects to."""
        depth = self._traversal.depth(start)
        route: Route = {}
        node = start
        via: list[Expansion] = []
        while True:
            if self._traversal.is_over_budget(node):
                return route | {node: Expansion(SKIPPED, SITE_BUDGET)}
            expansion = route[node] = self._fetcher.get(node, via, depth)
            if expansion.redirect is None:
                return route
            via = [*via, expansion]
            node = self._traversal.forward(expansion.redirect)
            if node in route:
                if node in self._tried_again or not self._reader.may_break_loop(via):
                    route[node] = replace(route[node], state=FAILED, reason=REDIRECT_LOOP)
                    return route
                self._tried_again.add(node)
                self._fetcher.forget(node)
                while route.popitem()[0] != node:
                    pass
            elif not self._traversal.is_open(node) or self._reader.refusal(node):
                return route
            elif len(route) > MAX_REDIRECTS:
                return {start: Expansion(FAILED, TOO_MANY_REDIRECTS, route[start].attributes)}
