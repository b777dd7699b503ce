"""Follows a node's redirects to the page that takes its place."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from graphcrawl.crawler.fetchers import Fetcher
from graphcrawl.sources.base import MAX_REDIRECTS, Reader
from graphcrawl.traversal.core import Traversal
from graphcrawl.traversal.discovery import is_action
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
        self._seed_routes: dict[Node, Route] = {}

    def resolve_seeds(self, check: Callable[[], None]) -> list[Route]:
        """Follow the seeds' redirects, since they decide the scope.

        If it is cut short, it may be called again for the seeds that have arrived by then.
        """
        traversal = self._traversal
        pending = deque(self._reader.seeds)
        pages: set[Node] = set()
        while room := min(len(pending), traversal.seeds_needed() - len(pages)):
            wave = [pending.popleft() for _ in range(int(room))]
            self._fetcher.want(wave, traversal.depth)
            for seed in filter(traversal.is_open, wave):
                check()
                if not (route := self.route(seed)):
                    continue
                self._seed_routes[seed] = route
                for node, expansion in route.items():
                    if expansion.state == REDIRECT:
                        self._reader.review(node, expansion, traversal.known)
                page = traversal.place_seed(route)
                if page in route and route[page].state != SKIPPED:
                    pages.add(page)
        return list(self._seed_routes.values())

    def route(self, start: Node) -> Route:
        """Wait for the expansion of `start`, and of each open target that it redirects to.

        Once the fetcher has stopped, the route ends before the first node that has not arrived.
        """
        traversal, depth = self._traversal, self._traversal.depth(start)
        route: Route = {}
        node = start
        via: list[Expansion] = []
        while True:
            if traversal.is_over_budget(node):
                return route | {node: Expansion(SKIPPED, SITE_BUDGET)}
            if (expansion := self._fetcher.get(node, via, depth)) is None:
                # A redirect that is not to be trusted, such as one to a login page, stays out.
                return {} if any(hop.unanswered for hop in via) else route
            route[node] = expansion
            if (target := expansion.redirect) is None:
                return route
            via = self._around(target, route, [*via, expansion], depth)
            node = traversal.forward(via[-1].redirect)
            if node in route:
                if node in self._tried_again or not self._reader.chain_state(via):
                    route[node] = replace(route[node], state=FAILED, reason=REDIRECT_LOOP)
                    return route
                if self._fetcher.is_stopped:
                    return {}
                self._tried_again.add(node)
                while (hop := route.popitem()[0]) != node:
                    self._fetcher.forget(hop)  # it sent us back, and would send the next page too
                self._fetcher.retry(node, via, depth)
            elif (
                not traversal.is_open(node)
                or self._reader.refusal(node)
                or (is_action(expansion.links[target]) and node not in traversal.known)
            ):
                return route
            elif len(route) > MAX_REDIRECTS:
                return {start: Expansion(FAILED, TOO_MANY_REDIRECTS, route[start].attributes)}

    def _around(
        self, target: Node, route: Route, via: list[Expansion], depth: float
    ) -> list[Expansion]:
        """`via`, and any further redirects by which `target` sends the visitor back to `route`.

        A redirect that has been committed may lead elsewhere for one who brings a new cookie.
        """
        longer = via
        while self._traversal.is_redirect(target) and self._reader.chain_state(via):
            self._fetcher.forget(target)
            hop = self._fetcher.get(target, longer, depth)
            self._fetcher.release([target])
            if hop is None or hop.redirect is None or len(longer) > MAX_REDIRECTS:
                break
            longer, target = [*longer, hop], hop.redirect
            if target in route:
                return longer
        return via
