"""The web's step: one request, and what its reply means."""

from __future__ import annotations

import re
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from graphcrawl.errors import OutputError
from graphcrawl.export.files import replacing
from graphcrawl.sources import turns
from graphcrawl.sources.base import LOCAL, Answer, Continue, Request, Retry, Unread
from graphcrawl.sources.web import bodies, onward, saving, sitemaps, urls
from graphcrawl.sources.web.actions import ActionRule
from graphcrawl.sources.web.details import (
    CHECK,
    FILE,
    LOGIN,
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
from graphcrawl.sources.web.login.form import Login, LoginPage
from graphcrawl.sources.web.login.status import login_status
from graphcrawl.sources.web.markup.directives import header_directives
from graphcrawl.sources.web.markup.pages import Reading, decode, excess, read_page
from graphcrawl.sources.web.net import faults
from graphcrawl.sources.web.net.attempts import seconds_for
from graphcrawl.sources.web.net.cookies import Cookies, pair_of, values_of
from graphcrawl.sources.web.net.exchange import Exchange
from graphcrawl.sources.web.net.messages import Downloader, HttpRequest, HttpResponse, Middleware
from graphcrawl.sources.web.yields import Handler, TryAgain
from graphcrawl.traversal.expansion import (
    ACTION,
    FAILED,
    SKIPPED,
    UNCHANGED,
    VISITED,
    Attributes,
    Body,
    Expansion,
)

LARGEST_ROBOTS = 512 * 1024
LARGEST_FILE = 2**30
FILE_DEADLINE_FACTOR = 10
_REDIRECTS = (301, 302, 303, 307, 308)
# A site may answer a wrong password with one of these, and show its form again.
_REJECTIONS = (400, 401, 403, 422)
_SITEMAP_TYPE = re.compile(r"(?:text|application)/(?:(?:rss\+|atom\+)?xml|(?:x-)?gzip|plain)")
_SHORTEST_SESSION_ID = 16
_ANONYMOUS_RULE = ActionRule()
_HTML = ("text/html", "application/xhtml+xml", "")


@dataclass
class Settings:
    """What a step needs of `Web`, in any process."""

    agent: str
    timeout: float
    max_bytes: int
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
    follow_actions: bool
    login: Login | None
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
        if len(request.node) > urls.LONGEST_URL:
            return Expansion(FAILED, "url too long")
        if details.kept:
            return self._read_again(request, details.kept)
        if isinstance(details.plan, Withheld):
            return Expansion(FAILED, "link no longer on its page")
        if details.purpose in (CHECK, SITEMAP, RESOURCE) and self._is_action(request):
            return Expansion(SKIPPED, ACTION)
        if details.purpose == FILE:
            return self._save(request, seconds * FILE_DEADLINE_FACTOR)
        outcome = self._exchange(request, seconds, partial(self._limit, details))
        if not isinstance(outcome, tuple):
            return outcome
        turns.received()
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
        return _reading_with(self.settings.reading, encoding or None, self._action_rule(details))

    def _action_rule(self, details: Details) -> ActionRule | None:
        if self.settings.follow_actions:
            return None
        return _logged_in_rule(details.cookies) if details.logged_in else _ANONYMOUS_RULE

    def _is_action(self, request: Request) -> bool:
        if not (rule := self._action_rule(request.details)):
            return False
        return rule.refuses(request.details.asks or HttpRequest(request.node))

    def _limit(self, details: Details, response: HttpResponse) -> int:
        largest = self.settings.max_bytes
        if details.purpose in (RESOURCE, LOGIN):
            return largest
        if not 200 <= response.status < 300 or details.purpose == CHECK:
            return 0
        if details.purpose == ROBOTS:
            return LARGEST_ROBOTS
        if details.purpose == SITEMAP or self._may_be_sitemap(details, response):
            return sitemaps.LARGEST
        if response.media_type in _HTML:
            return largest
        length = response.headers.get("Content-Length", "")
        is_media = response.media_type.startswith(("video/", "audio/"))
        too_big_a_file = length.isdecimal() and int(length) > largest
        is_wanted = self._handler(details) or self.settings.keeps_bodies
        return largest if is_wanted and not (is_media or too_big_a_file) else 0

    def _may_be_sitemap(self, details: Details, response: HttpResponse) -> bool:
        is_listing = details.may_be_sitemap and _SITEMAP_TYPE.fullmatch(response.media_type)
        return bool(is_listing) and not self._handler(details)

    def _answer(self, request: Request, response: HttpResponse, private: bool) -> Answer:
        url = request.node.partition("#")[0]
        details: Details = request.details
        carry = Carry(_new_cookies(url, response, details), private)
        if details.logged_in:
            carry = carry._replace(logged_in=True, login_status=login_status(url, response))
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
        carry = carry._replace(logged_in=request.details.logged_in)
        if body.notes["rendered"] and response.body:
            request = replace(request, details=_as_rendered(request.details))
        answer = self._outcome(request.node.partition("#")[0], request, response, carry)
        if isinstance(answer, Expansion) and not request.details.progress:
            answer.validators = None if body.notes["rendered"] else bodies.validators(response)
        return answer.failure if isinstance(answer, Retry) else answer

    def _outcome(self, url: str, request: Request, response: HttpResponse, carry: Carry) -> Answer:
        if response.status in _REDIRECTS and "Location" in response.headers:
            return onward.redirect(request, response, carry, self._action_rule(request.details))
        answer = self._meaning(url, request.details, response, carry)
        if not isinstance(answer, Continue):
            expansion = answer.failure if isinstance(answer, Retry) else answer
            expansion.carry = expansion.carry or carry
        return answer

    def _meaning(self, url: str, details: Details, response: HttpResponse, carry: Carry) -> Answer:
        status, purpose = response.status, details.purpose
        is_fault = status >= 500 or status in (408, 429)
        if purpose == ROBOTS and not is_fault:
            text = response.body.decode("utf-8-sig", "replace")
            return Expansion(attributes={"text": text.lstrip("\ufffd")})  # what is left of a BOM
        if purpose == RESOURCE and details.tab and not (is_fault or response.overflows):
            details.tab.answer(response)
            return Continue(onward.back_to_tab(details, carry.cookies))
        if purpose == LOGIN and self.settings.login and (status < 300 or status in _REJECTIONS):
            encoding, text = decode(url, response.body, response.headers.get("Content-Type"))
            page = LoginPage(url, text, encoding)
            if status < 300 or page.password_form() is not None:
                return onward.after_login_page(url, details, page, carry, self.settings.login)
        if not 200 <= status < 300:
            retry_after, date = map(response.headers.get, ("Retry-After", "Date"))
            return faults.from_status(status, retry_after, _facts(response), date)
        if response.overflows:
            return Expansion(FAILED, "too large", _facts(response))
        if purpose == SITEMAP:
            return self._sitemap(url, details, response)
        if purpose != PAGE:
            return Expansion(attributes=_facts(response))
        if self._renders(details) and response.body and response.media_type in _HTML:
            return self._open_tab(url, details, response, carry)
        return self._page(url, details, response, carry)

    def _sitemap(self, url: str, details: Details, response: HttpResponse) -> Expansion:
        sitemap = sitemaps.read_sitemap(url, response.body)
        if rule := self._action_rule(details):
            sitemap.attributes = {
                k: list(map(rule.safe_id, v)) for k, v in sitemap.attributes.items()
            }
        return sitemap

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
            if self._may_be_sitemap(details, response):
                listed = sitemaps.read_sitemap(url, response.body).attributes
                page.links = {to: {"kind": "link", "count": 1} for to in listed.get("pages", ())}
                page.links |= {to: {"kind": SITEMAP} for to in listed.get("sitemaps", ())}
                if reading.actions:
                    reading.actions.mark(page)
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
        status = login_status(tab.url, tab.response) if page.logged_in else None
        carry = Carry(
            page.chain, not page.public_only, logged_in=page.logged_in, login_status=status
        )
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


@lru_cache(maxsize=64)
def _reading_with(reading: Reading, encoding: str | None, rule: ActionRule | None) -> Reading:
    return replace(reading, encoding=encoding or reading.encoding, actions=rule)


@lru_cache(maxsize=64)
def _logged_in_rule(cookies: Cookies) -> ActionRule:
    return ActionRule(True, tuple(v for v in values_of(cookies) if len(v) >= _SHORTEST_SESSION_ID))


def _new_cookies(url: str, response: HttpResponse, details: Details) -> Cookies:
    """Many sites set the crawl's own cookies again with each reply, which changes nothing."""
    if not (headers := response.headers.getlist("Set-Cookie")):
        return ()
    held = () if details.chain else [pair_of(header) for _, header in details.cookies]
    return tuple((url, header) for header in headers if pair_of(header) not in held)


def _as_rendered(details: Details) -> Details:
    """The rendered text is UTF-8, whatever the page came in."""
    plan = replace(details.plan or onward.NO_PLAN, encoding="utf-8", render=False)
    return details._replace(plan=plan)


def _facts(response: HttpResponse) -> Attributes:
    media_type = response.media_type
    return {"status": response.status} | ({"content_type": media_type} if media_type else {})
