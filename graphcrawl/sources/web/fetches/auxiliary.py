"""Auxiliary requests, which visit no node: robots.txt, sitemaps and file downloads.

A link check is a plain `Fetch`.
"""

from __future__ import annotations

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from graphcrawl.http.client import Exchange
from graphcrawl.http.messages import HttpResponse
from graphcrawl.model.errors import OutputError
from graphcrawl.model.expansion import FAILED, VISITED, Expansion
from graphcrawl.model.task import Answer, Task
from graphcrawl.sources.web import file_names, sitemaps
from graphcrawl.sources.web.fetches.base import (
    ChainState,
    Fetch,
    FetchContext,
    failure_in,
    is_success,
    is_transient,
)
from graphcrawl.util.files import replacing

LARGEST_ROBOTS = 512 * 1024
LARGEST_FILE = 2**30
_ROBOTS_REDIRECTS = 5


@dataclass(kw_only=True)
class RobotsFetch(Fetch):
    obeys_robots: ClassVar = False

    def limit(self, tools: FetchContext, response: HttpResponse) -> int:
        return LARGEST_ROBOTS if is_success(response) else 0

    def read(self, tools: FetchContext, response: HttpResponse, state: ChainState) -> Answer:
        if is_transient(response):
            return super().read(tools, response, state)
        text = response.body.decode("utf-8-sig", "replace")
        return Expansion(attributes={"text": text.lstrip("\ufffd")})  # a mangled BOM

    def redirect(
        self, tools: FetchContext, target: str | None, status: int, state: ChainState
    ) -> Answer:
        if target is None or self.hops == _ROBOTS_REDIRECTS:
            return Expansion()  # RFC 9309: treat robots.txt as absent
        return super().redirect(tools, target, status, state)

    def conclude(self, outcome: Expansion) -> Expansion:
        if self.hops:
            outcome.attributes["redirected"] = True
        return outcome


@dataclass(kw_only=True)
class SitemapFetch(Fetch):
    def limit(self, tools: FetchContext, response: HttpResponse) -> int:
        return sitemaps.LARGEST if is_success(response) else 0

    def read(self, tools: FetchContext, response: HttpResponse, state: ChainState) -> Answer:
        if failure := failure_in(response):
            return failure
        sitemap = sitemaps.read_sitemap(self.address, response.body)
        if rule := self.action_rule(tools):
            sitemap.attributes = {
                k: list(map(rule.safe_id, v)) for k, v in sitemap.attributes.items()
            }
        return sitemap


@dataclass(kw_only=True)
class Download(Fetch):
    """A file that a handler has asked for. It is streamed to the disk."""

    folder: Path
    #: Its path within the folder.
    name: str

    on_leader: ClassVar = True

    def run(self, tools: FetchContext, task: Task[Any]) -> Answer:
        try:
            with suppress(_NotSavedError), ExitStack() as draft:

                def limit(response: HttpResponse) -> int:
                    if not is_success(response):
                        return 0
                    path = file_names.place(self.folder, self.name)
                    response.sink = draft.enter_context(replacing(path)).buffer
                    return LARGEST_FILE

                exchange = self.send(tools, task, limit)
                answer = (
                    self.answer(tools, exchange) if isinstance(exchange, Exchange) else exchange
                )
                if not isinstance(answer, Expansion) or answer.state != VISITED:
                    raise _NotSavedError  # discards the partial file
                answer.attributes["file"] = self.name
        except OutputError as error:
            return Expansion(FAILED, str(error))
        return answer


class _NotSavedError(Exception):
    pass
