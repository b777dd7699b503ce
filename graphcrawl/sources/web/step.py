"""The web's step: one GET, and what its reply means."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from graphcrawl.sources.base import MAX_REDIRECTS, Answer, Continue, Request, Retry, Unread
from graphcrawl.sources.web import faults, sitemaps, urls
from graphcrawl.sources.web.attempts import Attempts
from graphcrawl.sources.web.connections import is_private
from graphcrawl.sources.web.cookies import Cookies, cookie_header
from graphcrawl.sources.web.directives import header_directives
from graphcrawl.sources.web.pages import Reading, read_page
from graphcrawl.sources.web.transports import Direct, Reply, ThroughSession
from graphcrawl.traversal.expansion import FAILED, TOO_MANY_REDIRECTS, Attributes, Expansion

# What a request is for. All but a page follow their own redirects, which are no nodes.
PAGE, ROBOTS, SITEMAP, CHECK = "page", "robots", "sitemap", "check"

LONGEST_URL = 8000
LARGEST_ROBOTS = 512 * 1024
DEADLINE_GROWTH = 1.5
_ROBOTS_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_HTML = ("text/html", "application/xhtml+xml", "")


class Details(NamedTuple):
    """What a request carries besides its URL."""

    purpose: str = PAGE
    public_only: bool = False
    cookies: Cookies = ()
    #: The user's headers for this site. None for a stranger's site.
    headers: dict[str, str] | None = None
    hops: int = 0


class Carry(NamedTuple):
    """What later requests learn from a reply."""

    cookies: Cookies
    private: bool


@dataclass
class WebStep:
    agent: str
    timeout: float
    max_bytes: int
    connections: int
    proxy: str | None
    ca_bundle: str | None
    reading: Reading
    session: Any = None

    def __post_init__(self) -> None:
        self._attempts = Attempts()
        self._transport = (
            Direct(self.agent, self.connections, self.proxy, self.ca_bundle)
            if self.session is None
            else ThroughSession(self.session, self.agent)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return WebStep, tuple(getattr(self, name) for name in self.__dataclass_fields__)

    def __call__(self, request: Request) -> Answer | Unread:
        url, details = request.node, request.details
        if len(url) > LONGEST_URL:
            return Expansion(FAILED, "url too long")
        # A proxy resolves names itself, so only an address that is spelled out can be judged.
        private = bool(self._transport.proxies(url)) and _spells_private_address(url)
        if private and details.public_only:
            return Expansion(FAILED, "private address")
        headers = details.headers or {}
        if details.cookies and (cookie := cookie_header(details.cookies, url)):
            headers = headers | {"Cookie": "; ".join(filter(None, [headers.get("Cookie"), cookie]))}
        seconds = self.timeout * DEADLINE_GROWTH ** min(request.tries, 4)
        limit = partial(self._limit, details.purpose)
        with self._attempts.start(seconds, details.public_only) as attempt:
            try:
                reply = self._transport.get(
                    url, headers, details.headers is not None, seconds, limit
                )
            except Exception as error:
                # A Session's own adapter may connect where we cannot see it.
                connected = attempt.sock is not None or self.session is not None
                return faults.from_error(error, connected)
        cookies = tuple((url, header) for header in reply.headers.getlist("Set-Cookie"))
        answer = partial(self._answer, request, reply, Carry(cookies, private or attempt.private))
        return Unread(len(reply.body), answer) if reply.body else answer()

    def close(self) -> None:
        self._attempts.abort()
        self._transport.close()

    def _limit(self, purpose: str, reply: Reply) -> int:
        if not 200 <= reply.status < 300 or purpose == CHECK:
            return 0
        if purpose == PAGE:
            return self.max_bytes if reply.media_type in _HTML else 0
        return LARGEST_ROBOTS if purpose == ROBOTS else sitemaps.LARGEST

    def _answer(self, request: Request, reply: Reply, carry: Carry) -> Answer:
        answer = self._meaning(request, reply, carry)
        if not isinstance(answer, Continue):
            (answer.failure if isinstance(answer, Retry) else answer).carry = carry
        return answer

    def _meaning(self, request: Request, reply: Reply, carry: Carry) -> Answer:
        url, purpose = request.node, request.details.purpose
        attributes: Attributes = {"status": reply.status}
        if reply.status in _REDIRECTS and "Location" in reply.headers:
            return _redirect(request, _location(url, reply), attributes, carry)
        if purpose == ROBOTS and reply.status < 500 and reply.status != 429:
            text = reply.body.decode("utf-8-sig", "replace")
            return Expansion(attributes={"text": text.lstrip("\ufffd")})  # what is left of a BOM
        if media_type := reply.media_type:
            attributes["content_type"] = media_type
        if not 200 <= reply.status < 300:
            return faults.from_status(reply.status, reply.headers.get("Retry-After"), attributes)
        if reply.overflows:
            return Expansion(FAILED, "too large", attributes)
        if purpose == SITEMAP:
            return sitemaps.read_sitemap(url, reply.body)
        tags = reply.headers.getlist("X-Robots-Tag")
        if reply.body:
            page = read_page(url, reply.body, reply.headers.get("Content-Type"), self.reading, tags)
            page.attributes = attributes | page.attributes
            return page
        if directives := header_directives(tags, self.reading.token):
            attributes["robots"] = ", ".join(directives)
        return Expansion(attributes=attributes)


def _redirect(request: Request, target: str | None, attributes: Attributes, carry: Carry) -> Answer:
    details: Details = request.details
    if details.purpose == ROBOTS and (target is None or details.hops == _ROBOTS_REDIRECTS):
        return Expansion()  # as good as absent
    if target is None:
        return Expansion(FAILED, "bad redirect", attributes)
    if details.purpose == PAGE:
        return Expansion.redirecting(target, attributes)
    if details.hops == MAX_REDIRECTS:
        return Expansion(FAILED, TOO_MANY_REDIRECTS, attributes)
    site, downgrades = urls.site(target), target.startswith("http:") and request.node[4] == "s"
    stays = site == request.host and not downgrades
    onward = details._replace(
        public_only=details.public_only or not carry.private,
        cookies=(details.cookies if stays else ()) + carry.cookies,
        headers=details.headers if stays else None,
        hops=details.hops + 1,
    )
    return Continue(Request(target, site, urls.origin(target), request.gated, onward))


def _location(url: str, reply: Reply) -> str | None:
    # http.client read the bytes as Latin-1; browsers escape each one as it is.
    raw = reply.headers.getlist("Location")[0]
    location = "".join(each if each.isascii() else f"%{ord(each):02X}" for each in raw)
    with suppress(ValueError):
        return urls.resolve(url, location)
    return None


def _spells_private_address(url: str) -> bool:
    site = urls.site(url)
    with suppress(ValueError):
        return is_private(urls.hostname(site))
    return urls.is_loopback(site)
