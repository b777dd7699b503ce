"""One crawl's view of the web: its scope, its cookies and what it may connect to."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from graphcrawl.sources.base import Politeness, Reader, Request, Rules, listed
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.cookies import Cookies
from graphcrawl.sources.web.robots import Robots
from graphcrawl.sources.web.step import Details, WebStep
from graphcrawl.traversal.expansion import EXCLUDED, OUT_OF_SCOPE, Expansion, Node, Route
from graphcrawl.words import as_terms

if TYPE_CHECKING:
    from graphcrawl.sources.web.settings import Web

PUBLIC = Politeness(connections=2, delay=0.25)
LOOPBACK = Politeness(connections=8, delay=0.0)


class WebReader(Reader):
    step: WebStep

    def __init__(self, web: Web, seeds: Any) -> None:
        self._web = web
        self.retries = web.retries
        connections = web.per_host or LOOPBACK.connections
        self.step = WebStep(web.user_agent, web.timeout, web.max_bytes, connections)
        self.count_terms(as_terms(web.count_words) if web.count_words else ())
        typed = [urls.read_seed(seed) for seed in listed(seeds)]
        self.seeds = list(dict.fromkeys(url for url, _ in typed))
        self._logins: dict[tuple[str, bool], str] = {}
        for url, login in typed:
            if login:
                header = "Basic " + b64encode(":".join(login).encode()).decode()
                # A login may move up to https, and never down from it.
                for secure in {True, _is_secure(url)}:
                    self._logins[urls.site(url), secure] = header
        self._settled = False
        self._roots = set(self.seeds)
        self._sites = {urls.site(url) for url in self.seeds}
        self._cookies: dict[str, Cookies] = {}
        # The sites that the user chose, and that turned out to be on a private address.
        self._private_sites = set(filter(urls.is_loopback, self._sites))

    def count_terms(self, terms: Sequence[str]) -> None:
        self.step.terms = tuple(dict.fromkeys([*self.step.terms, *terms]))

    def settle(self, routes: Sequence[Route]) -> None:
        for route in routes:
            cookies = _cookies_from(list(route.values()))
            self._roots.update(route)
            for site in dict.fromkeys(map(urls.site, route)):
                self._sites.add(site)
                self._cookies[site] = tuple(dict.fromkeys(self._cookies.get(site, ()) + cookies))
            for url, expansion in route.items():
                if expansion.carry and expansion.carry.private:
                    self._private_sites.add(urls.site(url))
        self._settled = True

    def refusal(self, node: Node) -> str | None:
        # Until the seeds have settled, only they and their redirects are asked about.
        if not self._settled or node in self._roots:
            return None
        if urls.site(node) not in self._sites:
            return OUT_OF_SCOPE
        return None if self._web.admits(node) else EXCLUDED

    def request(self, node: Node, via: Sequence[Expansion] = ()) -> Request:
        site = urls.site(node)
        if self._settled and node not in self._roots:
            public_only = site not in self._private_sites
        else:  # the user chose the seed, but a stranger chooses where it redirects
            public_only = any(hop.carry and not hop.carry.private for hop in via)
        cookies = self._cookies.get(site, ()) + _cookies_from(via)
        login = self._logins.get((site, _is_secure(node))) if self._logins else None
        return Request(node, site, urls.origin(node), Details(public_only, cookies, login))

    def may_break_loop(self, via: Sequence[Expansion]) -> bool:
        return bool(_cookies_from(via))

    def politeness(self, host: str) -> Politeness:
        default = LOOPBACK if urls.is_loopback(host) else PUBLIC
        delay = default.delay if self._web.delay is None else self._web.delay
        return Politeness(self._web.per_host or default.connections, delay)

    def gate_request(self, request: Request) -> Request:
        details = request.details._replace(cookies=(), robots_hops=0)
        return Request(f"{request.gate}/robots.txt", request.host, None, details)

    def rules(self, expansion: Expansion) -> Rules:
        return Robots(expansion, self._web.user_agent)


def _is_secure(url: str) -> bool:
    return url.startswith("https:")


def _cookies_from(expansions: Sequence[Expansion]) -> Cookies:
    return tuple(cookie for each in expansions if each.carry for cookie in each.carry.cookies)
