"""One crawl's view of the web: its scope, its cookies and what it may connect to."""

from __future__ import annotations

import logging
import os
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from graphcrawl.sources.base import Errand, Politeness, Reader, Request, Rules, RunErrands, listed
from graphcrawl.sources.web import traps, urls
from graphcrawl.sources.web.cookies import Cookies
from graphcrawl.sources.web.credentials import Credentials
from graphcrawl.sources.web.robots import Robots
from graphcrawl.sources.web.scope import Scope
from graphcrawl.sources.web.spelling import Speller
from graphcrawl.sources.web.step import CHECK, PAGE, ROBOTS, SITEMAP, Details, WebStep
from graphcrawl.traversal.expansion import (
    ASSET,
    EXCLUDED,
    OUT_OF_SCOPE,
    VISITED,
    Expansion,
    Node,
    Route,
)

if TYPE_CHECKING:
    from graphcrawl.sources.web.settings import Web

PUBLIC = Politeness(connections=2, delay=0.25)
LOOPBACK = Politeness(connections=8, delay=0.0)
MOST_SITEMAPS = 1000

logger = logging.getLogger("graphcrawl")


class WebReader(Reader):
    step: WebStep

    def __init__(self, web: Web, seeds: Any) -> None:
        self._web = web
        self.retries, self.max_outage = web.retries, web.max_outage
        self.portable = web.session is None
        self.checks = {{"external": OUT_OF_SCOPE, "assets": ASSET}[kind] for kind in web.checks}
        self.step = WebStep(
            web.agent,
            web.timeout,
            web.max_bytes,
            web.per_host or LOOPBACK.connections,
            web.proxy,
            web.ca_bundle and os.fspath(web.ca_bundle),  # type: ignore[arg-type]
            web.reading,
            web.session,
        )
        self._speller = Speller(listed(web.drop_params), web.normalize)
        typed = [urls.read_seed(seed) for seed in listed(seeds)]
        self.seeds = list(dict.fromkeys(self._speller.spell(url) for url, _ in typed))
        self._credentials = Credentials(web, typed)
        self._traps = traps.Traps() if web.cut_traps else None
        self._cut: dict[str, str] = {}
        self._scope: Scope | None = None
        self._roots = set(self.seeds)
        self._starts = list(self.seeds)
        self._cookies: dict[str, Cookies] = {}
        self._sitemaps: dict[str, list[str]] = {}
        # The sites that the user chose, and that turned out to be on a private address.
        self._private_sites = set(filter(urls.is_loopback, map(urls.site, self.seeds)))
        self._began_in_public = True

    def count_terms(self, terms: Sequence[str]) -> None:
        merged = tuple(dict.fromkeys([*self.step.reading.terms, *terms]))
        self.step.reading = replace(self.step.reading, terms=merged)

    def settle(self, routes: Sequence[Route]) -> None:
        reached_public = False
        ends = {next(iter(route)): next(reversed(route)) for route in routes}
        for route in routes:
            cookies = self._cookies_from(list(route.values()))
            self._roots.update(route)
            for url, expansion in route.items():
                site = urls.site(url)
                self._cookies[site] = tuple(dict.fromkeys(self._cookies.get(site, ()) + cookies))
                if expansion.carry and expansion.carry.private:
                    self._private_sites.add(site)
                elif expansion.carry:
                    reached_public = True
        self._began_in_public = reached_public or not self._private_sites
        self._starts = [ends.get(seed, seed) for seed in self.seeds]
        self._scope = Scope(self._web.scope, [*self.seeds, *self._starts])

    def refusal(self, node: Node) -> str | None:
        # Until the seeds have settled, only they and their redirects are asked about.
        if self._scope is None or node in self._roots:
            return None
        if node not in self._scope:
            return OUT_OF_SCOPE
        if not self._web.admits(node):
            return EXCLUDED
        return (self._cut.get(node) or traps.repeats_itself(node)) if self._traps else None

    def is_undecided(self, node: Node) -> bool:
        return self._traps is not None and traps.is_counted(node)

    def receive(self, node: Node, expansion: Expansion) -> None:
        if self._speller:
            self._speller.respell(node, expansion)

    def review(self, node: Node, expansion: Expansion, known: Container[Node]) -> None:
        if self._traps and expansion.redirect is None:
            self._cut.update(self._traps.cut(node, expansion, known))

    def site(self, node: Node) -> str:
        return self._scope.site(node) if self._scope else urls.site(node)

    def request(self, node: Node, via: Sequence[Expansion] = ()) -> Request:
        purpose, url = node if isinstance(node, Errand) else (PAGE, node)
        site, origin = urls.site(url), urls.origin(url)
        if self._scope and url not in self._roots:
            public_only = self._began_in_public and site not in self._private_sites
        else:  # the user chose the seed, but a stranger chooses where it redirects
            public_only = any(hop.carry and not hop.carry.private for hop in via)
        cookies = self._cookies.get(site, ()) + self._cookies_from(via)
        grant = self._credentials.for_url(url, site)
        if grant and grant.cookies:  # first, so that the site can renew them
            given = (
                (f"{origin}/", f"{name}={value}; Path=/") for name, value in grant.cookies.items()
            )
            cookies = (*given, *cookies)
        details = Details(purpose, public_only, cookies, grant and grant.headers)
        return Request(url, site, origin, not self._web.ignore_robots, details)

    def _cookies_from(self, expansions: Sequence[Expansion]) -> Cookies:
        if self._web.session is not None:  # it has a jar of its own
            return ()
        return tuple(cookie for each in expansions if each.carry for cookie in each.carry.cookies)

    def may_break_loop(self, via: Sequence[Expansion]) -> bool:
        return any(hop.carry and hop.carry.cookies for hop in via)

    def politeness(self, host: str) -> Politeness:
        default = LOOPBACK if urls.is_loopback(host) else PUBLIC
        delay = default.delay if self._web.delay is None else self._web.delay
        return Politeness(self._web.per_host or default.connections, delay)

    def gate_request(self, request: Request) -> Request:
        details = request.details._replace(purpose=ROBOTS, hops=0)
        return Request(f"{request.server}/robots.txt", request.host, request.server, False, details)

    def rules(self, gate: str, expansion: Expansion) -> Rules:
        robots = Robots(expansion, self.step.reading.token)
        self._sitemaps[gate] = robots.sitemaps(gate)
        return robots

    def listing(self, run: RunErrands) -> list[Node]:
        """The pages in the sitemaps, read an index level at a time."""
        wave = self._first_sitemaps(run)
        read: set[str] = set()
        pages: dict[str, None] = {}
        while wave := [url for url in dict.fromkeys(wave) if url not in read]:
            if len(read) + len(wave) > MOST_SITEMAPS * len(self.seeds):
                logger.warning("read only the first %d sitemaps", MOST_SITEMAPS * len(self.seeds))
                wave = wave[: MOST_SITEMAPS * len(self.seeds) - len(read)]
            read.update(wave)
            outcomes = list(zip(wave, run([Errand(SITEMAP, url) for url in wave]), strict=True))
            wave = []
            for url, outcome in outcomes:
                if outcome.state != VISITED:
                    logger.warning("could not read the sitemap %s: %s", url, outcome.reason)
                pages |= dict.fromkeys(
                    map(self._speller.spell, outcome.attributes.get("pages", ()))
                )
                wave += outcome.attributes.get("sitemaps", ())
        return list(pages)

    def _first_sitemaps(self, run: RunErrands) -> list[str]:
        if self._web.sitemaps is not True:
            given = listed(self._web.sitemaps or ())
            return [
                urls.resolve(self._starts[0], url) or url
                if url[:1] == "/"
                else urls.read_seed(url)[0]
                for url in given
            ]
        origins = list(dict.fromkeys(map(urls.origin, self._starts)))
        if self._web.ignore_robots:  # it still names the sitemaps
            errands = [Errand(ROBOTS, f"{origin}/robots.txt") for origin in origins]
            for origin, outcome in zip(origins, run(errands), strict=True):
                self.rules(origin, outcome)
        return [
            url for each in origins for url in self._sitemaps.get(each) or [f"{each}/sitemap.xml"]
        ]

    def check(self, node: Node) -> Errand:
        return Errand(CHECK, node)
