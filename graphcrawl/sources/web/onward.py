"""The request that follows from another: after a redirect, a handler or a turn of the browser.

The reader fills in each one's credentials and guard, as for a first request.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from html import escape

from graphcrawl.errors import LoginError
from graphcrawl.sources.base import LOCAL, MAX_REDIRECTS, Answer, Continue, Request
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.actions import ActionRule, is_login
from graphcrawl.sources.web.details import (
    FILE,
    LOGIN,
    LOGIN_CHECK,
    PAGE,
    RENDER,
    RESOURCE,
    ROBOTS,
    Carry,
    Details,
    Progress,
)
from graphcrawl.sources.web.handling import Findings, extend
from graphcrawl.sources.web.login.form import Login, LoginPage
from graphcrawl.sources.web.login.status import LOGGED_IN
from graphcrawl.sources.web.net.cookies import Cookies
from graphcrawl.sources.web.net.messages import HttpRequest, HttpResponse
from graphcrawl.sources.web.yields import Target
from graphcrawl.traversal.expansion import ACTION, FAILED, SKIPPED, TOO_MANY_REDIRECTS, Expansion

MOST_CONTINUATIONS = 10_000
NO_PLAN = Target("")
_ROBOTS_REDIRECTS = 5


def request_for(url: str, details: Details) -> Request:
    gated, stays = details.purpose not in (ROBOTS, LOGIN), details.purpose in (FILE, LOGIN)
    request = Request(url, urls.site(url), urls.origin(url), gated, details, stays=stays)
    if (plan := details.plan) and plan.idempotent is not None:
        request.idempotent = plan.idempotent
    elif plan or details.asks:
        request.idempotent = _method(details) not in ("POST", "PATCH")
    return request


def _method(details: Details) -> str:
    return details.asks.method if details.asks else (details.plan or NO_PLAN).content()[0]


def redirect(
    request: Request, response: HttpResponse, carry: Carry, rule: ActionRule | None
) -> Answer:
    details: Details = request.details
    target, facts = _location(request.node, response), {"status": response.status}
    if details.purpose == ROBOTS and (target is None or details.hops == _ROBOTS_REDIRECTS):
        return Expansion(carry=carry)  # as good as absent
    if target is None:
        return Expansion(FAILED, "bad redirect", facts, carry=carry)
    # As in a browser: a 303 makes a GET of any method, and a 301 or a 302 only of a POST.
    becomes_get = response.status == 303 or (response.status < 303 and _method(details) == "POST")
    keeps_body, stays = not becomes_get, urls.origin(target) == request.server
    action = rule and details.purpose != LOGIN and rule.action_id(target)
    plan, asks = details.plan, details.asks
    if plan and not keeps_body:
        plan = replace(plan, method=None, form=None, json=None)
    if plan and not (stays or target.startswith(f"https://{request.server.partition('//')[2]}/")):
        plan = replace(plan, headers=None, cookies=None)
    if details.purpose == PAGE and details.progress is None:
        target = rule.safe_id(target) if rule else target
        expansion = Expansion.redirecting(plan.identity(target) if plan else target, facts)
        if action:
            expansion.links[expansion.redirect][ACTION] = True
        expansion.carry = carry._replace(plan=plan)
        return expansion
    if details.purpose == LOGIN_CHECK and (action or is_login(target) or not stays):
        return Expansion.redirecting(target, facts)
    if action:
        return Expansion(SKIPPED, ACTION)
    if details.hops == MAX_REDIRECTS:
        return Expansion(FAILED, TOO_MANY_REDIRECTS, facts)
    if asks and not (keeps_body and stays):
        kept = {k: v for k, v in asks.headers.items() if stays and k != "Content-Type"}
        asks = HttpRequest(target, headers=kept)
    onward = details._replace(
        public_only=details.public_only or not carry.private,
        chain=details.chain + carry.cookies,
        hops=details.hops + 1,
        plan=plan,
        asks=asks,
        kept=None,
    )
    return Continue(request_for(target, onward))


def _location(url: str, response: HttpResponse) -> str | None:
    # http.client read the bytes as Latin-1; browsers escape each one as it is.
    raw = response.headers.getlist("Location")[0]
    location = "".join(each if each.isascii() else f"%{ord(each):02X}" for each in raw)
    with suppress(ValueError):
        return urls.resolve(url, location)
    return None


def after_handler(url: str, details: Details, findings: Findings, carry: Carry) -> Answer:
    """Continuations run depth-first, so that a list is read to its end before the next begins."""
    progress = details.progress
    if progress is None:
        findings.expansion.attributes.update(findings.fields)
        asked = {(details.plan or NO_PLAN).identity(url)}
        progress = Progress(findings.expansion, [], asked, offline=details.kept is not None)
    else:
        extend(progress.expansion, findings)
    # A login made by continuations of a seed lasts for the crawl.
    chain = tuple(dict.fromkeys(details.chain + carry.cookies))
    first = progress.expansion.carry or carry
    lost = first.lost or (carry.lost and url)
    progress.expansion.carry = first._replace(cookies=chain, lost=lost, logged_in=details.logged_in)
    progress.pending += reversed(findings.more)
    while progress.pending:
        more = progress.pending.pop()
        if (identity := more.identity(more.url)) in progress.asked:
            continue
        if len(progress.asked) > MOST_CONTINUATIONS:
            return Expansion(FAILED, "too many requests")
        progress.asked.add(identity)
        public_only = details.public_only or not carry.private
        onward = Details(
            PAGE,
            public_only,
            chain=chain,
            plan=more,
            progress=progress,
            logged_in=details.logged_in,
        )
        return Continue(request_for(more.url, onward))
    return progress.expansion


def after_login_page(
    url: str, details: Details, page: LoginPage, carry: Carry, login: Login
) -> Answer:
    """Send the page's form; or, once the password has been sent, see that it has none."""
    chain, form = details.chain + carry.cookies, page.password_form()
    if details.name == "password":
        if form is None or carry.login_status == LOGGED_IN:
            return Expansion(carry=carry._replace(cookies=chain))
        complaint = page.complaint()
        return Expansion(FAILED, f'the site says "{complaint}"' if complaint else "it asks again")
    asks_for = "password"
    if form is None:
        form, asks_for = None if details.name else page.name_form(), "name"
    if form is None:
        return Expansion(
            FAILED,
            "it has no form with a password field; if a script makes one, log"
            " in with a browser and use its cookies",
        )
    try:
        asks = page.submit(form, login)
    except LoginError as error:
        return Expansion(FAILED, str(error))
    onward = details._replace(chain=chain, hops=0, name=asks_for, asks=asks)
    return Continue(request_for(asks.url, onward))


def for_tab(details: Details, asks: HttpRequest) -> Request:
    page = details.page
    assert page is not None
    url = urls.resolve(asks.url, asks.url) or asks.url
    onward = Details(
        RESOURCE,
        page.public_only,
        chain=page.chain,
        tab=details.tab,
        page=page,
        asks=asks,
        logged_in=page.logged_in,
    )
    return request_for(url, onward)


def back_to_tab(details: Details, cookies: Cookies = ()) -> Request:
    tab, page = details.tab, details.page
    assert tab is not None
    assert page is not None
    page = page._replace(chain=tuple(dict.fromkeys(details.chain + cookies)))
    return Request(tab.url, LOCAL, details=Details(RENDER, tab=tab, page=page))


def as_anchors(targets: list[str]) -> bytes:
    """Where scripts tried to navigate, as links at the end of the page."""
    return "".join(f'<a href="{escape(url)}"></a>' for url in dict.fromkeys(targets)).encode()
