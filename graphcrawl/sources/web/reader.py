"""One crawl's view of the web: which URLs are in it, and how each is asked for."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graphcrawl.errors import LoginError, blaming
from graphcrawl.sources.base import (
    KEPT,
    LOCAL,
    Briefing,
    Errand,
    Politeness,
    Reader,
    Request,
    Rules,
    RunErrands,
    listed,
)
from graphcrawl.sources.web import onward, tracebacks, traps, urls
from graphcrawl.sources.web.actions import ActionRule
from graphcrawl.sources.web.details import (
    CHECK,
    FILE,
    LOGIN,
    LOGIN_CHECK,
    PAGE,
    RENDER,
    RESOURCE,
    ROBOTS,
    SITEMAP,
    Details,
)
from graphcrawl.sources.web.handling import Page, extend, handle
from graphcrawl.sources.web.listing import MOST_SITEMAPS, listed_pages
from graphcrawl.sources.web.login.monitor import LoginMonitor, may_outlast_login
from graphcrawl.sources.web.net.access import Access, cookies_set_by
from graphcrawl.sources.web.net.attempts import seconds_for
from graphcrawl.sources.web.net.credentials import Credentials
from graphcrawl.sources.web.net.messages import HttpResponse
from graphcrawl.sources.web.plans import Plans
from graphcrawl.sources.web.robots import Robots
from graphcrawl.sources.web.scope import Scope
from graphcrawl.sources.web.shards import Shard
from graphcrawl.sources.web.spelling import Speller
from graphcrawl.sources.web.step import WebStep
from graphcrawl.sources.web.yields import Handler, Link
from graphcrawl.traversal.expansion import (
    ACTION,
    ASSET,
    EXCLUDED,
    FAILED,
    OTHER_SHARD,
    OUT_OF_SCOPE,
    REDIRECT,
    SWITCHED_OFF,
    VISITED,
    Expansion,
    Node,
    Route,
)

if TYPE_CHECKING:
    from graphcrawl.sources.web.identity import Identity
    from graphcrawl.sources.web.recall import Recall
    from graphcrawl.sources.web.settings import Web

PUBLIC = Politeness(connections=2, delay=0.25)
LOOPBACK = Politeness(connections=8, delay=0.0)
TABS = 4


class WebReader(Reader):
    step: WebStep

    def __init__(self, web: Web, seeds: Any) -> None:
        self._web = web
        self.retries, self.max_outage = web.retries, web.max_outage
        self.checks = {{"external": OUT_OF_SCOPE, "assets": ASSET}[kind] for kind in web.checks}
        self.step = WebStep(web.step_settings())
        self._speller = Speller(listed(web.drop_params), web.normalize)
        self.plans = Plans()
        self._told: set[str] = set()
        given = listed(seeds)
        typed = [urls.read_seed(seed.url if isinstance(seed, Link) else seed) for seed in given]
        self._credentials = Credentials(web, typed)
        self.access = Access(self._credentials, web.session is None, web.insecure)
        self._login_sites = self._credentials.sites_with_login()
        if web.login or web.session_has_login:
            self._login_sites.update(urls.site(url) for url, _ in typed)
        # The user's own downloader may add a login that we cannot see.
        self.access.logged_in = bool(self._login_sites or web.downloader)
        self._monitor = LoginMonitor()
        # For each node that waits on a check of the login: its outcome, and the pages to ask for.
        self._suspects: dict[Node, tuple[Request, Expansion, list[str]]] = {}
        # The first and the latest page that each server has answered well.
        self._good_pages: dict[str, tuple[str, str]] = {}
        self._sitemap_nodes: set[Node] = set()
        self._listed_actions: set[Node] = set()
        self.seeds = list(dict.fromkeys(map(self._seed_id, given)))
        self._seed_code = [
            f for plan in self.plans.values() for f in (plan.handler, plan.downloader)
        ]
        self._shard = None
        if web.shard:
            self._shard = Shard(web.shard, self.seeds, by_domain=web.scope == "domain")
            self.seeds = [seed for seed in self.seeds if not self._shard.is_anothers(seed)]
            self.record = {"shard": web.shard}
        self._has_handlers = bool(web.handler or web.on_error or self.plans)
        self.portable = web.session is None and not web.render
        self.runs_user_code = self._has_handlers or bool(web.middleware or web.downloader)
        self._traps = traps.Traps() if web.cut_traps else None
        self._cut: dict[str, str] = {}
        self._scope: Scope | None = None
        self._roots = set(self.seeds)
        self._starts = list(self.seeds)
        self._sitemaps: dict[str, list[str]] = {}
        self._recall: Recall | None = None

    def _seed_id(self, seed: Any) -> Node:
        link = seed if isinstance(seed, Link) else Link(seed)
        url = self._speller.spell(urls.read_seed(link.url)[0])
        self.access.add_seed(url)
        if not link.is_plain:
            self.plans.setdefault(link.identity(url), replace(link, url=url))
        return link.identity(url)

    def add_seed(self, seed: Any) -> Node:
        node = self._seed_id(seed)
        self._has_handlers |= node in self.plans
        self._roots.add(node)
        self._starts.append(node)
        if self._scope and node not in self._scope:
            self._scope = Scope(self._web.scope, [*self.seeds, *self._starts])
        return node

    def log_in(self, run: RunErrands) -> None:
        if login := self._web.login:
            url = urls.read_seed(login.url)[0]
            [outcome] = run([Errand(LOGIN, url)])
            if outcome.state != VISITED:
                cause = tracebacks.redact(str(outcome.reason), self._secrets())
                raise LoginError(f"the login at {url} failed: {cause}")
            self.access.keep_login(outcome.carry.cookies)

    def _secrets(self) -> list[str]:
        secrets = [*self.access.secrets().values(), *self.access.cookie_values()]
        if login := self._web.login:
            secrets += [login.password, *login.fields.values()]
        return secrets

    def count_terms(self, terms: Sequence[str]) -> None:
        merged = tuple(dict.fromkeys([*self.step.settings.reading.terms, *terms]))
        self.step.settings.reading = replace(self.step.settings.reading, terms=merged)

    def settle(self, routes: Sequence[Route]) -> None:
        self.access.settle(routes)
        if self._recall:
            self._recall.settle(routes)
        self._roots.update(*routes)
        ends = {next(iter(route)): next(reversed(route)) for route in routes}
        self._starts = [ends.get(seed, seed) for seed in self.seeds]
        self._scope = Scope(self._web.scope, [*self.seeds, *self._starts])

    def refusal(self, node: Node) -> str | None:
        # Until the seeds have settled, only they and their redirects are asked about.
        if self._scope is None or node in self._roots:
            return None
        if self._shard and self._shard.is_anothers(node):
            return OTHER_SHARD
        if node not in self._scope:
            return OUT_OF_SCOPE
        if not self._web.admits(node):
            return EXCLUDED
        if node in self._listed_actions:
            return ACTION
        if self.plans and (kind := self.plans.kind(node)) in self._web.skipped_kinds:
            return f"{SWITCHED_OFF}: {kind}"
        return (self._cut.get(node) or traps.repeats_itself(node)) if self._traps else None

    def is_undecided(self, node: Node, redirected: bool) -> bool:
        if self._has_handlers:  # an earlier link may yet give it another handler
            return bool(self._scope or self.plans) and node not in self.plans
        return not redirected and self._traps is not None and traps.is_counted(node)

    def receive(self, node: Node, expansion: Expansion) -> str | None:
        if self._scope is None and _refreshes_away(node, expansion):
            expansion.state, expansion.redirect = REDIRECT, expansion.refresh
            expansion.links = {
                expansion.refresh: expansion.links[expansion.refresh] | {"kind": REDIRECT}
            }
        if self._speller:
            self._speller.respell(node, expansion)
        if not expansion.reason:
            return None
        # What the user's code raised may quote the crawl's secrets.
        secrets = self._secrets() if self.runs_user_code else []
        reason = expansion.reason = tracebacks.redact(expansion.reason, secrets)
        if "traceback" not in expansion.attributes:
            return None
        text = tracebacks.redact(expansion.attributes["traceback"], secrets)
        expansion.attributes["traceback"] = text
        if reason in self._told:
            return None
        self._told.add(reason)
        return f"{reason} on {node}; the crawl goes on.\n{text}"

    def observe(self, node: Node, expansion: Expansion) -> None:
        if self._login_sites and urls.site(node) in self._login_sites:
            self._monitor.observe(node, expansion)
        if expansion.state != VISITED or "#" in node:
            return
        server = urls.origin(node)
        self._good_pages[server] = self._good_pages.get(server, (node,))[0], node
        if self._scope is None or node in self._sitemap_nodes:
            edges = expansion.links.items()
            self._sitemap_nodes.update(to for to, edge in edges if edge["kind"] == SITEMAP)

    def finish(self) -> str | None:
        return self._monitor.finish()

    def probe(self, request: Request, attempt: int) -> Request | None:
        """The latest good page comes first, since a cache may answer for the first."""
        if pages := self._good_pages.get(request.server):
            return self.request(Errand(CHECK, pages[1 - attempt % 2]))
        return None

    def chain_state(self, via: Sequence[Expansion]) -> str:
        """Which redirects set cookies. Their values are secret, and differ from run to run."""
        carries = (hop.carry for hop in via if hop.carry)
        setters = [c.lost or c.cookies[0][0] for c in carries if c.cookies or c.lost]
        text = " ".join(url.partition("#")[0] for url in setters)
        return text and hashlib.sha256(text.encode()).hexdigest()[:16]

    def review(self, node: Node, expansion: Expansion, known: Container[Node]) -> None:
        if expansion.state == FAILED and self._web.on_error and expansion.redirect is None:
            self._hand_over(node, expansion, self._web.on_error)
        if self._has_handlers:
            self.plans.adopt(expansion, known)
        if self._traps and expansion.redirect is None:
            self._cut.update(self._traps.cut(node, expansion, known))

    def _hand_over(self, node: Node, failure: Expansion, on_error: Handler) -> None:
        """At commit, so that every kind of failure comes here, and in visit order."""
        response = HttpResponse(status=failure.attributes.get("status", 0))
        params = self.plans.get(node, onward.NO_PLAN).params
        page = Page(node.partition("#")[0], response, params, self.step.settings.reading)
        page.reason = failure.reason
        with blaming("on_error", node):
            findings = handle(page, on_error)
            if findings.more:
                raise TypeError("an error handler cannot yield More; yield a Link")
        if self._speller:
            self._speller.respell(node, findings.expansion)
        extend(failure, findings)

    def host(self, node: Node) -> str:
        return urls.site(node)

    def site(self, node: Node) -> str:
        return self._scope.site(node) if self._scope else urls.site(node)

    def request(self, node: Node, via: Sequence[Expansion] = ()) -> Request:
        purpose, url, name = node if isinstance(node, Errand) else (PAGE, node, None)
        if self._scope and url not in self._roots:
            public_only = self.access.began_in_public
        else:  # the user chose the seed, but a stranger chooses where it redirects
            public_only = any(hop.carry and not hop.carry.private for hop in via)
        plan = self.plans.for_request(url, via) if purpose == PAGE else None
        details = Details(
            purpose,
            public_only,
            chain=cookies_set_by(via),
            plan=plan,
            name=name,
            logged_in=any(hop.carry and hop.carry.logged_in for hop in via),
            may_be_sitemap=self._scope is None or url in self._roots or url in self._sitemap_nodes,
        )
        return self._equip(onward.request_for(url, details))

    def _equip(self, request: Request) -> Request:
        request.gated &= not self._web.ignore_robots
        self.access.equip(request)
        return request

    def resume(self, request: Request) -> Request:
        if request.host == LOCAL:
            return request
        if request.details.purpose == RESOURCE:
            scope = self._scope or Scope(self._web.scope, [*self.seeds, request.details.tab.url])
            url = request.node
            is_own = urls.site(url) == urls.site(request.details.tab.url)
            if not (is_own or url in scope or urls.site(url) in self._web.script_sites):
                return self._refuse_resource(request)
        request, progress = self._equip(request), request.details.progress
        return (
            self._recall.offline(request)
            if self._recall and progress and progress.offline
            else request
        )

    def conclude(self, request: Request, expansion: Expansion) -> Request | Expansion:
        details: Details = request.details
        if details.purpose == RESOURCE:
            return self._refuse_resource(request)
        if details.purpose == LOGIN:
            expansion.unanswered = True  # a login is made afresh each time
        elif details.purpose == LOGIN_CHECK:
            return self._after_login_check(request, expansion)
        elif self._login_sites and details.purpose in (PAGE, RENDER) and request.host != KEPT:
            return self._login_check(request, expansion) or self._with_progress(details, expansion)
        return self._with_progress(details, expansion)

    def _login_check(self, request: Request, page: Expansion) -> Request | None:
        """A request that must be answered before `page` can be believed, if it needs one."""
        url, has_login = request.node, urls.site(request.node) in self._login_sites
        if self._scope is None:
            self._monitor.check_seed(url, page, has_login, self._has_handlers)
        if not has_login:
            return None
        page.unanswered |= not may_outlast_login(page)
        if not (pages := self._monitor.pages_to_ask_again(url, page)):
            return None
        key = f"{id(page)}"
        self._suspects[key] = request, page, pages
        return self.request(Errand(LOGIN_CHECK, pages[0], key))

    def _after_login_check(self, check: Request, outcome: Expansion) -> Request | Expansion:
        key = check.details.name
        request, page, pages = self._suspects[key]
        self._monitor.check_again(pages.pop(0), check.node, outcome)
        if pages:
            return self.request(Errand(LOGIN_CHECK, pages[0], key))
        del self._suspects[key]
        return self._with_progress(request.details, page)

    def _with_progress(self, details: Details, expansion: Expansion) -> Expansion:
        progress = (details.page or details).progress
        if progress is None or expansion.state == VISITED:
            return expansion
        # What the node's earlier requests found is kept.
        partial = progress.expansion
        partial.state, partial.reason = FAILED, f"continuation: {expansion.reason}"
        partial.attributes |= {k: v for k, v in expansion.attributes.items() if k == "traceback"}
        partial.body, partial.unanswered = expansion.body, expansion.unanswered
        return partial

    def _refuse_resource(self, request: Request) -> Request:
        request.details.tab.answer(None)
        return onward.back_to_tab(request.details)

    def politeness(self, host: str) -> Politeness:
        if host == LOCAL:
            return Politeness(TABS)
        if host == KEPT:
            return LOOPBACK
        default = LOOPBACK if urls.is_loopback(host) else PUBLIC
        delay = default.delay if self._web.delay is None else self._web.delay
        return Politeness(self._web.per_host or default.connections, delay)

    def gate_request(self, request: Request) -> Request:
        own = request.details
        details = Details(
            ROBOTS,
            own.public_only,
            own.cookies,
            headers=own.headers,
            insecure=own.insecure,
            logged_in=own.logged_in,
        )
        return Request(f"{request.server}/robots.txt", request.host, request.server, False, details)

    def rules(self, gate: str, expansion: Expansion) -> Rules:
        robots = Robots(expansion, self.step.settings.reading.token)
        self._sitemaps[gate] = robots.sitemaps(gate)
        return robots

    def listing(self, run: RunErrands) -> list[Node]:
        pages = listed_pages(self._first_sitemaps(run), run, MOST_SITEMAPS * len(self.seeds))
        pages = list(dict.fromkeys(map(self._speller.spell, pages)))
        if not self._web.follow_actions:
            self._listed_actions.update(filter(ActionRule(self.access.logged_in).action_id, pages))
        return pages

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
        # robots.txt names the sitemaps, also where no request has had to pass it.
        if self._web.ignore_robots or self._recall:
            errands = [Errand(ROBOTS, f"{origin}/robots.txt") for origin in origins]
            for origin, outcome in zip(origins, run(errands), strict=True):
                self.rules(origin, outcome)
        return [
            url for each in origins for url in self._sitemaps.get(each) or [f"{each}/sitemap.xml"]
        ]

    def check(self, node: Node) -> Errand:
        return Errand(CHECK, node)

    def download(self, node: Node, name: str) -> Errand:
        return Errand(FILE, node, name)

    @cached_property
    def _identity(self) -> Identity:
        from graphcrawl.sources.web.identity import Identity

        return Identity(self._web, self._seed_code)

    def fetching(self) -> dict[str, Any]:
        return self._identity.fetching(self._credentials, bool(self._login_sites))

    def reading(self) -> dict[str, Any]:
        return self._identity.reading(self.step.settings.reading)

    def named(self) -> dict[str, Any]:
        return self._identity.named()

    def briefing(self) -> Briefing:
        from graphcrawl.sources.web.travel import briefing

        return briefing(self._web, self, self._identity)

    def deadline(self, request: Request) -> float:
        return seconds_for(self._web.timeout, request.tries)

    def keeping(self) -> Recall:
        from graphcrawl.sources.web.recall import Recall

        self._recall = Recall(self)
        return self._recall


def _refreshes_away(seed: str, page: Expansion) -> bool:
    """Whether a seed does nothing but send the visitor to another site, as a redirect would."""
    if page.refresh not in page.links or page.items:
        return False
    return urls.site(seed) not in map(urls.site, page.links)
