"""Fetching with a store: what it has is read from it, and the rest is written as it arrives."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from graphcrawl.crawler.fetchers import MOST_WAITING_BYTES, PLENTY, Prefetcher
from graphcrawl.crawler.runners.base import Job, Report
from graphcrawl.sources.base import KEPT, Continue, Errand
from graphcrawl.sources.keeping import join_variant
from graphcrawl.traversal.expansion import UNCHANGED, VISITED, Expansion, Node

if TYPE_CHECKING:
    from graphcrawl.store.session import Session

# The errand of fetching a stored node again, only for the secrets that the store was not given.
_REGAIN = "regain"

Ask = tuple[Node, Sequence[Expansion]]


class StoredFetcher(Prefetcher):
    _has_time = False  # each write would wait for the threads that fetch

    def __init__(self, session: Session, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._session, self._cache, self._keeping = session, session.cache, session.keeping
        self._stored: OrderedDict[Node, None] = OrderedDict()
        self._variants: dict[Node, str] = {}
        self._first_chains: dict[Node, str] = {}
        self._held: dict[Errand, list[Ask]] = {}

    def retry(self, node: Node, via: Sequence[Expansion], depth: float) -> None:
        self._cache.anew.add(node)
        self._first_chains[node] = self._cache.chain(node) or ""
        super().retry(node, via, depth)

    def _prefetch(self, node: Node, via: Sequence[Expansion], depth: float) -> None:
        # If it is stored as another chain reached it, that chain will most likely come again.
        if self._cache.chain(node) in (None, self._reader.chain_state(via) if via else ""):
            self._request(node, via, depth)

    def _ask(self, key: Node, via: Sequence[Expansion]) -> None:
        chain = self._first_chains.pop(key, self._reader.chain_state(via) if via else "")
        variant = join_variant(self._keeping.variant(key, via), chain)
        if self._cache.has(key, variant):
            self._stored[key] = None
            return
        if variant:
            self._variants[key] = variant
        self._send(key, via)

    def _send(self, key: Node, via: Sequence[Expansion]) -> None:
        while True:
            regains = isinstance(key, Errand) and key.purpose == _REGAIN
            node = key.node if regains else key
            progress = None if regains else self._cache.progress(key, self._variants.get(key, ""))
            if progress:
                request = self._reader.resume(progress)
            else:
                request = self._keeping.request(node, via, regains or key in self._cache.anew)
            if request.host == KEPT or not (first := self._keeping.lacks(node, via)):
                break
            errand = Errand(_REGAIN, first[0])
            held = self._held.setdefault(errand, [])
            held.append((key, via))
            if len(held) > 1:
                return
            key, via = errand, first[1]
        self._scheduler.add(key, request)
        if regains:
            self._scheduler.hurry(key)

    def _recall(self, node: Node) -> bool:
        if node in self._stored:
            self._stored.move_to_end(node, last=False)
        elif not self._stored or self._waiting_bytes > MOST_WAITING_BYTES:
            return False
        size = 1 if self._waiting_bytes > MOST_WAITING_BYTES else self._cache.batch_size()
        keys = list(islice(self._stored, size))
        for key, expansion in zip(keys, self._cache.get(keys), strict=True):
            del self._stored[key]
            self._arrive(key, expansion)
        return True

    def _has_plenty(self, host: str) -> bool:
        return len(self._stored) > PLENTY or super()._has_plenty(host)

    def _take_reports(self, reports: list[Report]) -> None:
        super()._take_reports(reports)
        self._take_progress(self._scheduler.continued)

    def _take_in(self, key: Node, expansion: Expansion) -> None:
        self._session.has_fetched = True
        self._take_progress(self._scheduler.continued)
        if key in self._held:
            self._reader.receive(key.node, expansion)
            self._keeping.regain(key.node, expansion)
            for ask in self._held.pop(key):
                self._send(*ask)
            return
        if expansion.state == UNCHANGED:
            expansion = self._as_before(key, expansion)
        else:
            self._receive(key, expansion)
        self._cache.add(key, self._variants.pop(key, ""), expansion)
        self._arrive(key, expansion)

    def _arrive(self, key: Node, expansion: Expansion) -> None:
        if expansion.state == VISITED and not isinstance(key, Errand):
            self._session.start_writing()
        super()._arrive(key, expansion)

    def _as_before(self, node: Node, reply: Expansion) -> Expansion:
        previous = self._session.previous
        assert previous is not None
        [expansion] = previous.get([node])
        expansion.carry = reply.carry
        if node in previous.shelf.ids:
            expansion.body = previous.shelf.get(node)
        return expansion

    def _take_progress(self, continued: list[tuple[Node, Continue]]) -> None:
        for key, answer in continued:
            if key not in self._held:
                if not isinstance(key, Errand):
                    self._session.start_writing()
                if answer.body:
                    self._cache.shelf.add(answer.body)
                self._cache.add_progress(key, self._variants.get(key, ""), answer.request)
        continued.clear()

    def _dispatch(self, jobs: list[Job]) -> None:
        # Before any further request, so that a crash costs only those that are in flight.
        self._session.flush()
        for job in jobs:
            if job.requests[0].host == KEPT:
                for request in job.requests:
                    body = self._cache.shelf.get(self._keeping.body_key(request))
                    self._keeping.answer_from(request, body)
            elif self._session.previous:
                self._make_conditional(job)
        super()._dispatch(jobs)

    def _make_conditional(self, job: Job) -> None:
        previous = self._session.previous
        assert previous is not None
        known = {
            key: request
            for key, request in zip(self._scheduler.keys(job), job.requests, strict=True)
            if not isinstance(key, Errand) and previous.has(key, self._variants.get(key, ""))
        }
        for key, validators in previous.validators(list(known)).items():
            self._keeping.ask_if_changed(known[key], validators)
