"""One crawl's view of a service: how each account is asked for, and what a failure leads to."""

from __future__ import annotations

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
from graphcrawl.sources.follows.accounts import Accounts
from graphcrawl.sources.follows.forecast import Forecast
from graphcrawl.sources.follows.listing import HOME, SEED, Listing, request_for
from graphcrawl.sources.follows.replies import (
    DELETED,
    FOLLOWING,
    NOT_FOUND,
    SUSPENDED,
    Account,
    Quota,
)
from graphcrawl.sources.follows.service import Service
from graphcrawl.sources.follows.step import BAD_TOKEN, FollowStep
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net.attempts import seconds_for
from graphcrawl.traversal.expansion import VISITED, Attributes, Expansion, Node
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
        self._accounts = Accounts(service)
        self._ids: dict[str, Node] = {}
        #: The outcome of each seed's lookup that found no account.
        self._missing: dict[Node, Expansion] = {}
        self._terms: Sequence[str] = ()
        self._forecast = Forecast(service, "" if self.step.token else service.token_advice)

    def add_seed(self, seed: Any) -> Node:
        if not isinstance(seed, str):
            raise SettingError(f"a seed must be an account's handle, not {seed!r}")
        name = seed.strip()
        for url in self._service.lookup_url(name), *self._service.other_lookups(name):
            if urls.origin(url) not in self._trusted:
                self._trusted.append(urls.origin(url))
        return name

    def identify(self, seeds: list[Node], run: RunErrands) -> list[Node]:
        new = [seed for seed in dict.fromkeys(seeds) if seed not in self._ids]
        for seed, outcome in zip(new, run([Errand(_LOOKUP, seed) for seed in new]), strict=True):
            if outcome.plans:
                self._ids[seed] = self._accounts.add(*outcome.plans.values())
            else:
                self._ids[seed], self._missing[seed] = seed, outcome
        return list(dict.fromkeys(self._ids[seed] for seed in seeds))

    def request(self, node: Node, via: Sequence[Expansion] = ()) -> Request:
        service = self._service
        if isinstance(node, Errand) or node in self._missing:
            name = node.node if isinstance(node, Errand) else node
            listing = Listing("", SEED, self._trusted).ask(service.lookup_url(name))
            listing.ending = self._missing[node].reason if node in self._missing else None
            return request_for(name, listing)
        account = self._accounts[node]
        listing = Listing(account.home or "", HOME, self._trusted, account, service.lists)
        # Another server may have suspended an account that is alive on its own.
        request = request_for(node, listing) if account.home else self._begin(node, listing)
        self._forecast.expect(node, request.host, account)
        return request

    def _begin(self, node: Node, listing: Listing) -> Request:
        """The request for an account's next list, at the server that first named the account."""
        account = self._accounts[node]
        listing = listing.begin(self._service, account)
        listing.ending = account.gone
        return request_for(node, listing)

    def resume(self, request: Request) -> Request:
        listing: Listing = request.details
        self._forecast.learn(listing.quota)
        self._forecast.spend(request.node, is_later_page=bool(listing.entries))
        listing.quota, listing.trusted = None, self._trusted
        return request

    def conclude(self, request: Request, expansion: Expansion) -> Request | Expansion:
        listing: Listing = request.details
        if expansion.reason == BAD_TOKEN:
            origin = self.step.token_origin or "a worker"
            raise GraphcrawlError(
                f"{request.host} refused the token in {origin}: {expansion.carry}."
                " Replace it, or go without one"
            )
        self._forecast.learn(expansion.carry)
        if listing.stage == SEED:
            return self._conclude_lookup(request, expansion)
        if self._home_refused(request, expansion):
            return self._begin(request.node, listing)
        self._forecast.finish(request.node)
        if listing.ending:  # it needed no request, so its host's being down is beside the point
            return listing.failed(listing.ending)
        if expansion.state == VISITED or not (listing.entries or listing.found.attributes):
            return expansion
        kept = listing.failed(expansion.reason)
        kept.attributes |= expansion.attributes
        kept.unanswered = expansion.unanswered
        return kept

    def _conclude_lookup(self, request: Request, outcome: Expansion) -> Request | Expansion:
        listing: Listing = request.details
        if listing.ending:  # unanswered, since its lookup is what a store keeps
            return Expansion(self._missing[request.node].state, listing.ending, unanswered=True)
        if outcome.plans:
            return outcome
        # A server that is down, or that knows of no such account, has no more to say.
        is_final = outcome.unanswered or outcome.reason == NOT_FOUND
        for url in self._service.other_lookups(request.node):
            if url not in listing.asked and not (is_final and urls.origin(url) == request.server):
                listing.found.reason = outcome.reason
                return request_for(request.node, listing.ask(url))
        return outcome

    def _home_refused(self, request: Request, outcome: Expansion) -> bool:
        """Whether the account's own server is closed, down or no Mastodon, before a list began."""
        listing: Listing = request.details
        assert listing.account is not None
        is_at_home = listing.stage == HOME or (
            self._accounts[request.node].home is not None and not listing.account.home
        )
        is_gone = outcome.reason in (NOT_FOUND, SUSPENDED, DELETED)
        return is_at_home and outcome.state != VISITED and not (is_gone or listing.entries)

    def host(self, node: Node) -> str:
        return ""

    def is_undecided(self, node: Node, redirected: bool) -> bool:
        return True  # the first list to be committed says how an account is asked for

    def review(self, node: Node, expansion: Expansion, known: Container[Node]) -> None:
        expansion.links = self._accounts.add_listed(expansion)

    def profile(self, node: Node) -> Attributes:
        attributes = {} if node in self._missing else self._accounts[node].known()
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
