"""The web's step: one request, and what its reply means."""

from __future__ import annotations

import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from graphcrawl.errors import OutputError
from graphcrawl.export.files import replacing
from graphcrawl.sources import turns
from graphcrawl.sources.base import LOCAL, Answer, Continue, Request, Retry, Unread
from graphcrawl.sources.web import bodies, onward, saving, sitemaps
from graphcrawl.sources.web.details import (
    CHECK,
    FILE,
    PAGE,
    RENDER,
    RESOURCE,
    ROBOTS,
    SITEMAP,
    Carry,
    Details,
    Withheld,
)
from graphcrawl.sources.web.handling import Page, failure_of, handle, name_of
from graphcrawl.sources.web.markup.directives import header_directives
from graphcrawl.sources.web.markup.pages import Reading, decode, excess, read_page
from graphcrawl.sources.web.net import faults
from graphcrawl.sources.web.net.attempts import seconds_for
from graphcrawl.sources.web.net.exchange import Exchange
from graphcrawl.sources.web.net.messages import Downloader, HttpResponse, Middleware
from graphcrawl.sources.web.yields import Handler, TryAgain
from graphcrawl.traversal.expansion import FAILED, UNCHANGED, VISITED, Attributes, Body, Expansion

LONGEST_URL = 8000
LARGEST_ROBOTS = 512 * 1024
LARGEST_FILE = 2**30
FILE_DEADLINE_FACTOR = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_HTML = ("text/html", "application/xhtml+xml", "")


@dataclass
class Settings:
    """What a step needs of `Web`, in any process."""

    agent: str
    timeout: float
    max_bytes: int
    connections: int
    proxy: str | None
    ca_bundle: str | None
    session: Any
    reading: Reading
    handler: Handler | None
    handler_threads: int
    middleware: tuple[Middleware, ...]
    downloader: Downloader | None
    render: bool
    chromium: str | None
    files: Path
    is_stored: bool = False
    keeps_bodies: bool = False


class WebStep:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._exchange = Exchange(settings)
        self._handler_threads = threading.Semaphore(settings.handler_threads)
        self._browser: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return WebStep, (self.settings,)

    def __call__(self, request: Request) -> Answer | Unread:
        details: Details = request.details
        seconds = seconds_for(self.settings.timeout, request.tries)
        if details.purpose == RENDER:
            return self._render(details, seconds)
        if len(request.node) > LONGEST_URL:
            return Expansion(FAILED, "url too long")
        if details.kept:
            return self._read_again(request, details.kept)
        if isinstance(details.plan, Withheld):
            return Expansion(FAILED, "link no longer on its page")
        if details.purpose == FILE:
            return self._save(request, seconds * FILE_DEADLINE_FACTOR)
        outcome = self._exchange(request, seconds, partial(self._limit, details))
        if not isinstance(outcome, tuple):
            return outcome
        answer = partial(self._answer, request, *outcome)
        # Only our own reading may be put off, since it may then run on the leader's thread.
        is_ours = details.purpose == PAGE and not (self._handler(details) or self._renders(details))
        return Unread(len(outcome[0].body), answer) if outcome[0].body and is_ours else answer()

    def close(self) -> None:
        self._exchange.close()
        if self._browser:
            self._browser.close()

    def _handler(self, details: Details) -> Handler | None:
        return (details.plan and details.plan.handler) or self.settings.handler

    def _renders(self, details: Details) -> bool:
        own = details.plan.render if details.plan else None
        return self.settings.render if own is None else own

    def _reading(self, details: Details) -> Reading:
        encoding = details.plan and details.plan.encoding
        return (
            replace(self.settings.reading, encoding=encoding) if encoding else self.settings.reading
        )

    def _limit(self, details: Details, response: HttpResponse) -> int:
        largest = self.settings.max_bytes
        if details.purpose == RESOURCE:
            return largest
        if not 200 <= response.status < 300 or details.purpose == CHECK:
            return 0
        if details.purpose != PAGE:
            return LARGEST_ROBOTS if details.purpose == ROBOTS else sitemaps.LARGEST
        if response.media_type in _HTML:
            return largest
        length = response.headers.get("Content-Length", "")
        is_media = response.media_type.startswith(("video/", "audio/"))
        too_big_a_file = length.isdecimal() and int(length) > largest
        is_wanted = self._handler(details) or self.settings.keeps_bodies
        return largest if is_wanted and not (is_media or too_big_a_file) else 0

    def _answer(self, request: Request, response: HttpResponse, private: bool) -> Answer:
        url = request.node.partition("#")[0]
        set_cookies = response.headers.getlist("Set-Cookie")
        carry = Carry(tuple((url, header) for header in set_cookies), private)
        details: Details = request.details
        if response.status == 304 and details.validators:
            return Expansion(UNCHANGED, carry=carry)
        answer = self._outcome(url, request, response, carry)
        if self.settings.is_stored and details.purpose == PAGE:
            self._remember(answer, request.node, details, response, carry)
        return answer

    def _remember(
        self, answer: Answer, node: str, details: Details, response: HttpResponse, carry: Carry
    ) -> None:
        if isinstance(answer, Retry) or (
            isinstance(answer, Continue) and answer.request.details.tab
        ):
            return
        rendered = self._renders(details) and response.media_type in _HTML
        if self.settings.keeps_bodies:
            answer.body = bodies.keep(bodies.key(node, details), response, carry, rendered)
        is_one_get = not (details.progress or rendered or "#" in node)
        if isinstance(answer, Expansion) and answer.state == VISITED and is_one_get:
            answer.validators = bodies.validators(response)

    def _read_again(self, request: Request, body: Body) -> Answer:
        response, carry = bodies.reopen(body)
        if body.notes["rendered"] and response.body:
            request = replace(request, details=_as_rendered(request.details))
        answer = self._outcome(request.node.partition("#")[0], request, response, carry)
        if isinstance(answer, Expansion) and not request.details.progress:
            answer.validators = None if body.notes["rendered"] else bodies.validators(response)
        return answer.failure if isinstance(answer, Retry) else answer

    def _outcome(self, url: str, request: Request, response: HttpResponse, carry: Carry) -> Answer:
        if response.status in _REDIRECTS and "Location" in response.headers:
            return onward.redirect(request, response, carry)
        answer = self._meaning(url, request.details, response, carry)
        if not isinstance(answer, Continue):
            expansion = answer.failure if isinstance(answer, Retry) else answer
            expansion.carry = expansion.carry or carry
        return answer

    def _meaning(self, url: str, details: Details, response: HttpResponse, carry: Carry) -> Answer:
        status, purpose = response.status, details.purpose
        is_fault = status >= 500 or status == 429
        if purpose == ROBOTS and not is_fault:
            text = response.body.decode("utf-8-sig", "replace")
            return Expansion(attributes={"text": text.lstrip("\ufffd")})  # what is left of a BOM
        if purpose == RESOURCE and details.tab and not (is_fault or response.overflows):
            details.tab.answer(response)
            return Continue(onward.back_to_tab(details, carry.cookies))
        if not 200 <= status < 300:
            return faults.from_status(status, response.headers.get("Retry-After"), _facts(response))
        if response.overflows:
            return Expansion(FAILED, "too large", _facts(response))
        if purpose == SITEMAP:
            return sitemaps.read_sitemap(url, response.body)
        if purpose != PAGE:
            return Expansion(attributes=_facts(response))
        if self._renders(details) and response.body and response.media_type in _HTML:
            return self._open_tab(url, details, response, carry)
        return self._page(url, details, response, carry)

    def _page(self, url: str, details: Details, response: HttpResponse, carry: Carry) -> Answer:
        reading, tags = self._reading(details), response.headers.getlist("X-Robots-Tag")
        if handler := self._handler(details):
            return self._handle(
                handler,
                Page(url, response, (details.plan or onward.NO_PLAN).params, reading),
                details,
                response,
                carry,
            )
        if response.body and response.media_type in _HTML:
            page = read_page(url, response, reading)
        else:
            directives = ", ".join(header_directives(tags, reading.token))
            page = Expansion(attributes={"robots": directives} if directives else {})
        page.attributes = _facts(response) | page.attributes
        return page

    def _handle(
        self, handler: Handler, page: Page, details: Details, response: HttpResponse, carry: Carry
    ) -> Answer:
        if response.media_type in _HTML and (reason := excess(page.text)):
            return Expansion(FAILED, reason, _facts(response))
        try:
            with turns.waiting(), self._handler_threads:
                findings = handle(page, handler)
            first = findings.expansion
            first.attributes = _facts(response) | first.attributes
            return onward.after_handler(page.url, details, findings, carry)
        except TryAgain as asked:
            return faults.from_user(asked)
        except Exception as error:
            failure = failure_of(error, name_of(handler))
            failure.attributes |= _facts(response)
            return failure

    def _open_tab(self, url: str, details: Details, response: HttpResponse, carry: Carry) -> Answer:
        from graphcrawl.sources.web.rendering import Browser, Tab

        self._browser = self._browser or Browser(self.settings.chromium, self.settings.agent)
        content_type, forced = response.headers.get("Content-Type"), self._reading(details).encoding
        tab = Tab(self._browser, url, response, decode(url, response.body, content_type, forced)[1])
        page = details._replace(chain=details.chain + carry.cookies, public_only=not carry.private)
        return Continue(Request(url, LOCAL, details=Details(RENDER, tab=tab, page=page)))

    def _render(self, details: Details, seconds: float) -> Answer:
        tab, page = details.tab, details.page
        assert tab is not None
        assert page is not None
        try:
            asks = tab.advance(seconds)
        except TimeoutError:
            return Expansion(FAILED, "render timeout")
        if asks:
            return Continue(onward.for_tab(details, asks))
        if len(tab.response.body) > self.settings.max_bytes:
            return Expansion(FAILED, "too large")
        tab.response.body += onward.as_anchors(tab.navigations)
        carry = Carry(page.chain, not page.public_only)
        answer = self._page(tab.url, _as_rendered(page)._replace(chain=()), tab.response, carry)
        if self.settings.is_stored:
            self._remember(answer, tab.url, page, tab.response, carry)
        if isinstance(answer, Retry):  # the page must be fetched again, not only rendered
            return replace(answer, request=onward.request_for(tab.url, page))
        if isinstance(answer, Expansion):
            answer.carry = answer.carry or carry
            if tab.blocked:
                answer.attributes["blocked_requests"] = tab.blocked
        return answer

    def _save(self, request: Request, seconds: float) -> Answer:
        name, answer = request.details.name, None
        try:
            with suppress(_NotSavedError), ExitStack() as draft:

                def limit(response: HttpResponse) -> int:
                    if not 200 <= response.status < 300:
                        return 0
                    path = saving.place(self.settings.files, name)
                    response.sink = draft.enter_context(replacing(path)).buffer
                    return LARGEST_FILE

                outcome = self._exchange(request, seconds, limit)
                answer = self._answer(request, *outcome) if isinstance(outcome, tuple) else outcome
                if not isinstance(answer, Expansion) or answer.state != VISITED:
                    raise _NotSavedError  # which leaves no part of it behind
                answer.attributes["file"] = name
        except OutputError as error:
            return Expansion(FAILED, str(error))
        assert answer is not None
        return answer


class _NotSavedError(Exception):
    pass


def _as_rendered(details: Details) -> Details:
    """The rendered text is UTF-8, whatever the page came in."""
    plan = replace(details.plan or onward.NO_PLAN, encoding="utf-8", render=False)
    return details._replace(plan=plan)


def _facts(response: HttpResponse) -> Attributes:
    media_type = response.media_type
    return {"status": response.status} | ({"content_type": media_type} if media_type else {})
