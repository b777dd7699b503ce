"""Web pages in a store. Cookies and a link's secrets stay out, and are fetched again if needed."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from graphcrawl.codec.values import CodecError
from graphcrawl.errors import StoreError
from graphcrawl.sources.base import KEPT, Errand, Request
from graphcrawl.sources.keeping import Keeping, Settings
from graphcrawl.sources.web import bodies, urls
from graphcrawl.sources.web.actions import ActionRule
from graphcrawl.sources.web.details import FILE, PAGE, Carry, Details, Withheld
from graphcrawl.sources.web.yields import Target
from graphcrawl.traversal.expansion import Body, Expansion, Node, Route

if TYPE_CHECKING:
    from graphcrawl.sources.web.reader import WebReader


class Recall(Keeping):
    _reader: WebReader

    def __init__(self, reader: WebReader) -> None:
        super().__init__(reader)
        self._bodies: Container[str] = ()
        # The expansions whose cookies are wanted, and the seeds' routes among them by site.
        self._without_cookies: dict[Node, Expansion] = {}
        self._seed_routes: dict[str, list[Route]] = {}
        self._regained: dict[Node, dict[Node, Target]] = {}

    def begin(self, reading: Settings, bodies: Container[str] | None) -> None:
        self._reader.count_terms(reading.get("count_words", ()))
        settings = self._reader.step.settings
        settings.is_stored, settings.keeps_bodies = True, bodies is not None
        self._bodies = () if bodies is None else bodies

    def variant(self, node: Node, via: Sequence[Expansion]) -> str:
        if isinstance(node, Errand) or not (plan := self._reader.plans.for_request(node, via)):
            return ""
        own = [plan.handler, plan.params, plan.encoding, plan.downloader, plan.render]
        try:
            return hashlib.sha256(self._reader.codec.dumps(own).encode()).hexdigest()[:16]
        except CodecError as error:
            raise StoreError(f"cannot store {node}: its link has {error}") from None

    def notes(self, node: Node, expansion: Expansion) -> dict[str, Any]:
        carry = expansion.carry or Carry((), False)
        return {
            "private": carry.private if expansion.carry else None,
            "sets_cookies": bool(carry.cookies or carry.lost) or None,
            "logged_in": carry.logged_in or None,
            "login_status": carry.login_status,
            "actions": self._strictness(),
            "plan": carry.plan and _public(carry.plan, node),
            "plans": {to: _public(plan, node) for to, plan in expansion.plans.items()} or None,
        }

    def restore(self, node: Node, expansion: Expansion, notes: dict[str, Any]) -> None:
        super().restore(node, expansion, notes)
        if "private" in notes:
            lost = node if notes.get("sets_cookies") else None
            expansion.carry = Carry(
                (),
                notes["private"],
                notes.get("plan"),
                lost,
                notes.get("logged_in", False),
                notes.get("login_status"),
            )
        # A page that was stored under a laxer rule must not lead this crawl to an action.
        if notes.get("actions", 0) < self._strictness() and not isinstance(node, Errand):
            ActionRule(self._reader.access.logged_in).mark(expansion)

    def _strictness(self) -> int:
        """0 if action links are followed, 1 if they are not, and 2 if verbs count too."""
        return 0 if self._reader.step.settings.follow_actions else 1 + self._reader.access.logged_in

    def settle(self, routes: Sequence[Route]) -> None:
        for route in routes:
            if any(map(_lost_cookies, route.values())):
                for site in dict.fromkeys(map(urls.site, route)):
                    self._seed_routes.setdefault(site, []).append(route)

    def holds(self, key: Node) -> bool:
        if isinstance(key, Errand) and key.purpose == FILE:
            return (self._reader.step.settings.files / str(key.name)).exists()
        return True

    def checkpoint(self, request: Request) -> Request | None:
        details: Details = request.details
        progress = details.progress
        if details.purpose != PAGE or not progress or progress.offline:
            return None
        if details.chain or progress.expansion.carry.cookies:
            return None
        return replace(request, details=details._replace(headers=None, cookies=()))

    def request(self, node: Node, via: Sequence[Expansion], anew: bool) -> Request:
        request = self._reader.request(node, via)
        if isinstance(plan := request.details.plan, Withheld):
            plan = self._regained.get(plan.page, {}).get(node, plan)
            request.details = request.details._replace(plan=plan)
        return request if anew or isinstance(node, Errand) else self.offline(request)

    def offline(self, request: Request) -> Request:
        if self._bodies and self.body_key(request) in self._bodies:
            request.host, request.gated, request.stays = KEPT, False, True
        return request

    def lacks(
        self, node: Node, via: Sequence[Expansion]
    ) -> tuple[Node, Sequence[Expansion]] | None:
        chains = [via]
        if self._seed_routes:
            routes = self._seed_routes.get(
                urls.site(node.node if isinstance(node, Errand) else node), []
            )
            if not any(node in route for route in routes):
                chains[:0] = [list(route.values()) for route in routes]
        for chain in chains:
            for hops, expansion in enumerate(chain):
                if lost := _lost_cookies(expansion):
                    self._without_cookies[lost] = expansion
                    return lost, chain[:hops]
        plan = self._reader.plans.for_request(node, via)
        if isinstance(plan, Withheld) and plan.page not in self._regained:
            return plan.page, via[:-1]
        return None

    def regain(self, node: Node, fresh: Expansion) -> None:
        carry = fresh.carry or Carry((), False)
        self._regained[node] = {fresh.redirect: carry.plan} if carry.plan else fresh.plans
        if stored := self._without_cookies.pop(node, None):
            stored.carry = stored.carry._replace(cookies=carry.cookies, lost=None)
            for route in self._seed_routes.get(urls.site(node), []):
                self._reader.access.keep_cookies(route)

    def body_key(self, request: Request) -> str:
        return bodies.key(request.node, request.details)

    def answer_from(self, request: Request, body: Body) -> None:
        request.details = request.details._replace(kept=body)

    def ask_if_changed(self, request: Request, validators: dict[str, str]) -> None:
        if request.details.purpose == PAGE and not request.details.progress:
            request.details = request.details._replace(validators=validators)


def _lost_cookies(expansion: Expansion) -> Node | None:
    return expansion.carry and expansion.carry.lost


def _public(plan: Target, page: Node) -> Target:
    if not plan.secret_part():
        return plan
    own: dict[str, Any] = {
        name: getattr(plan, name, None)
        for name in ("encoding", "downloader", "render", "kind", "idempotent")
    }
    return Withheld(plan.url, plan.handler, plan.params, page=page, **own)
