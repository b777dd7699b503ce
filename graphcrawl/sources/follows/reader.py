"""One crawl's view of a service: the accounts that it has met, and how each is asked for."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from typing import Any

from graphcrawl.errors import GraphcrawlError, SettingError
from graphcrawl.sources.base import (
    Briefing,
    Errand,
    Politeness,
    Reader,
    Request,
    RunErrands,
    listed,
)
from graphcrawl.sources.follows.forecast import Forecast
from graphcrawl.sources.follows.listing import HOME, LIST, SEED, Listing, known, request_for
from graphcrawl.sources.follows.replies import FOLLOWING, NOT_FOUND, SUSPENDED, Account, Quota
from graphcrawl.sources.follows.service import Service
from graphcrawl.sources.follows.step import BAD_TOKEN, FollowStep
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net.attempts import seconds_for
from graphcrawl.traversal.expansion import FAILED, Attributes, Expansion, Node
from graphcrawl.words import MENTIONS, count, split

NAMED = {each.__name__: each for each in (Account, Listing, Quota)}
_DELAY = 0.1
_LOOKUP = "lookup"


class FollowReader(Reader):
    step: FollowStep
    looks_up_seeds = True
    portable = False
    max_outage = 120.0

    def __init__(self, service: Service, seeds: Any) -> None:
        self._service, self.retries = service, service.retries
        self.step = FollowStep(service)
        self.record = {"service": type(service).__name__, "direction": service.direction}
        self.walks_backward = service.direction != FOLLOWING
        self._trusted = [urls.origin(f"{service.api}/")] if service.api else []
        self.seeds = list(dict.fromkeys(map(self.add_seed, listed(seeds))))
        if all(urls.is_loopback(urls.site(server)) for server in self._trusted):
            self._trusted.append("*")
        self._accounts: dict[Node, Account] = {}
        self._ids: dict[str, Node] = {}
        #: Why each seed that has no account has none.
        self._missing: dict[Node, str | None] = {}
        self._terms: Sequence[str] = ()
        self._costs: dict[Node, tuple[str, int]] = {}
        self._forecast = Forecast(service.window, "" if self.step.token else service.token_advice)

    def add_seed(self, seed: Any) -> Node:
        if not isinstance(seed, str):
            raise SettingError(f"a seed must be an account's handle, not {seed!r}")
        server = urls.origin(self._service.lookup_url(seed.strip()))
        if server not in self._trusted:
            self._trusted.append(server)
        return seed.strip()

    def identify(self, seeds: list[Node], run: RunErrands) -> list[Node]:
        new = [seed for seed in dict.fromkeys(seeds) if seed not in self._ids]
        for seed, outcome in zip(new, run([Errand(_LOOKUP, seed) for seed in new]), strict=True):
            if not outcome.plans:
                self._missing[seed] = outcome.reason
            account = next(iter(outcome.plans.values()), Account(seed, seed, {}))
            self._ids[seed] = self._accounts.setdefault(account.id, account).id
        return list(dict.fromkeys(self._ids[seed] for seed in seeds))

    def request(self, node: Node, via: Sequence[Expansion] = ()) -> Request:
        service = self._service
        if isinstance(node, Errand) or node in self._missing:
            name = node.node if isinstance(node, Errand) else node
            listing = Listing(service.lookup_url(name), SEED, self._trusted)
            listing.ending = self._missing.get(node)
            return request_for(name, listing)
        account = self._accounts[node]
        listing = Listing(account.home or "", HOME, self._trusted, account, service.lists)
        listing.ending = account.gone
        request = request_for(node, listing if account.home else listing.begin(service, account))
        self._costs[node] = request.host, self._cost(account)
        self._forecast.needed[request.host] += self._costs[node][1]
        return request

    def _cost(self, account: Account) -> int:
        service, requests = self._service, int(bool(account.home))
        for which in service.lists:
            stated = account.attributes.get(f"{which}_count")
            entries = min(stated if isinstance(stated, int) else 0, service.max_follows or math.inf)
            requests += max(1, math.ceil(entries / service.page_size))
        return requests

    def _spend(self, node: Node, news: tuple[str, Quota] | None, *, is_done: bool) -> None:
        if news:
            self._forecast.quotas[news[0]] = news[1]
        host, left = self._costs.pop(node, ("", 0))
        spent = left if is_done else int(left > 1)
        self._forecast.needed[host] -= spent
        if left > spent:
            self._costs[node] = host, left - spent

    def resume(self, request: Request) -> Request:
        listing: Listing = request.details
        self._spend(request.node, listing.quota, is_done=False)
        listing.quota, listing.trusted = None, self._trusted
        return request

    def conclude(self, request: Request, expansion: Expansion) -> Request | Expansion:
        listing: Listing = request.details
        if expansion.reason == BAD_TOKEN:
            origin = self.step.token_origin or "a worker"
            raise GraphcrawlError(
                f"{request.host} refused the token in {origin}: it is wrong, has"
                " expired or was revoked. Replace it, or go without one"
            )
        is_certain = listing.ending or expansion.reason in (NOT_FOUND, SUSPENDED, "deleted")
        if listing.stage == HOME and expansion.state == FAILED and not is_certain:
            assert listing.account is not None  # its own server is closed, down, or no Mastodon
            return request_for(request.node, listing.begin(self._service, listing.account))
        self._spend(request.node, expansion.carry, is_done=True)
        if listing.ending and request.node in self._missing:
            expansion.unanswered = True  # its lookup is what a store keeps
        if listing.stage == LIST and expansion.state == FAILED and not listing.ending:
            partial = listing.failed(expansion.reason)
            partial.attributes |= expansion.attributes
            partial.unanswered = expansion.unanswered
            return partial
        return expansion

    def host(self, node: Node) -> str:
        return ""

    def is_undecided(self, node: Node, redirected: bool) -> bool:
        return True  # the first list to be committed says how an account is asked for

    def review(self, node: Node, expansion: Expansion, known: Container[Node]) -> None:
        self._accounts.update(each for each in expansion.plans.items() if each[0] not in known)

    def profile(self, node: Node) -> Attributes:
        attributes = known(self._accounts[node])
        if self._terms:
            said = split(f"{attributes.get('name', '')} {attributes.get('bio', '')}")
            attributes["words"] = len(said)
            counts = zip(self._terms, count(self._terms, said), strict=True)
            attributes.update((MENTIONS + term, times) for term, times in counts)
        return attributes

    def count_terms(self, terms: Sequence[str]) -> None:
        self._terms = tuple(terms)

    def outlook(self, pages: int) -> str | None:
        return self._forecast.notice(pages * len(self._service.lists))

    def site(self, node: Node) -> str:
        return urls.site(node) if node.startswith("http") else ""

    def politeness(self, host: str) -> Politeness:
        delay = self._service.delay
        if delay is None:
            delay = 0.0 if urls.is_loopback(host) else _DELAY
        return Politeness(1, delay, is_metered=True)

    def fetching(self) -> dict[str, Any]:
        service = self._service
        own = {"direction": service.direction, "max_follows": service.max_follows}
        return {"source": type(service).__name__, "api_url": service.api, **own}

    def named(self) -> dict[str, Any]:
        return NAMED

    def briefing(self) -> Briefing:
        from graphcrawl.sources.follows.travel import briefing

        return briefing(self.step)

    def deadline(self, request: Request) -> float:
        return seconds_for(self._service.timeout, request.tries)
