"""The request that follows from another: after a redirect, a handler or a turn of the browser.

The reader fills in each one's credentials and guard, as for a first request.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from html import escape

from graphcrawl.sources.base import LOCAL, MAX_REDIRECTS, Answer, Continue, Request
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.details import (
    FILE,
    PAGE,
    RENDER,
    RESOURCE,
    ROBOTS,
    Carry,
    Details,
    Progress,
)
from graphcrawl.sources.web.handling import Findings, extend
from graphcrawl.sources.web.net.cookies import Cookies
from graphcrawl.sources.web.net.messages import HttpRequest, HttpResponse
from graphcrawl.sources.web.yields import Target
from graphcrawl.traversal.expansion import FAILED, TOO_MANY_REDIRECTS, Expansion

MOST_CONTINUATIONS = 10_000
NO_PLAN = Target("")
_ROBOTS_REDIRECTS = 5


def request_for(url: str, details: Details) -> Request:
    gated, stays = details.purpose != ROBOTS, details.purpose == FILE
    return Request(url, urls.site(url), urls.origin(url), gated, details, stays=stays)


def redirect(request: Request, response: HttpResponse, carry: Carry) -> Answer:
    details: Details = request.details
    target, facts = _location(request.node, response), {"status": response.status}
    if details.purpose == ROBOTS and (target is None or details.hops == _ROBOTS_REDIRECTS):
        return Expansion(carry=carry)  # as good as absent
    if target is None:
        return Expansion(FAILED, "bad redirect", facts, carry=carry)
    keeps_body, stays = response.status in (307, 308), urls.origin(target) == request.server
    plan, asks = details.plan, details.asks
    if plan and not keeps_body:
        plan = replace(plan, method=None, form=None, json=None)
    if plan and not (stays or target.startswith(f"https://{request.server.partition('//')[2]}/")):
        plan = replace(plan, headers=None, cookies=None)
    if details.purpose == PAGE and details.progress is None:
        expansion = Expansion.redirecting(plan.identity(target) if plan else target, facts)
        expansion.carry = carry._replace(plan=plan)
        return expansion
    if details.hops == MAX_REDIRECTS:
        return Expansion(FAILED, TOO_MANY_REDIRECTS, facts)
    if asks and not (keeps_body and stays):
        asks = HttpRequest(target, headers=asks.headers if stays else {})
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
    progress.expansion.carry = first._replace(cookies=chain, lost=lost)
    progress.pending += reversed(findings.more)
    while progress.pending:
        more = progress.pending.pop()
        if (identity := more.identity(more.url)) in progress.asked:
            continue
        if len(progress.asked) > MOST_CONTINUATIONS:
            return Expansion(FAILED, "too many requests")
        progress.asked.add(identity)
        public_only = details.public_only or not carry.private
        onward = Details(PAGE, public_only, chain=chain, plan=more, progress=progress)
        return Continue(request_for(more.url, onward))
    return progress.expansion


def for_tab(details: Details, asks: HttpRequest) -> Request:
    page = details.page
    assert page is not None
    url = urls.resolve(asks.url, asks.url) or asks.url
    onward = Details(
        RESOURCE, page.public_only, chain=page.chain, tab=details.tab, page=page, asks=asks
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
