"""The web's step: one GET, and what its reply means."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from requests import PreparedRequest
from requests.utils import DEFAULT_ACCEPT_ENCODING, get_environ_proxies, select_proxy
from urllib3 import BaseHTTPResponse

from graphcrawl.sources.base import Answer, Continue, Request, Retry, Unread
from graphcrawl.sources.web import faults, urls
from graphcrawl.sources.web.attempts import Attempt, Attempts
from graphcrawl.sources.web.connections import Adapter, is_private
from graphcrawl.sources.web.cookies import Cookies, cookie_header
from graphcrawl.sources.web.pages import read_page
from graphcrawl.traversal.expansion import FAILED, Attributes, Expansion

LONGEST_URL = 8000
LARGEST_ROBOTS = 512 * 1024
_ROBOTS_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_HTML = ("text/html", "application/xhtml+xml", "")
_CHUNK = 256 * 1024
# Reading an unwanted body this small costs less than a new connection.
_WORTH_DRAINING = 64 * 1024


class Details(NamedTuple):
    """What a request carries besides its URL."""

    public_only: bool = False
    cookies: Cookies = ()
    authorization: str | None = None
    #: For a robots.txt, how many redirects led to it. None for a page.
    robots_hops: int | None = None


class Carry(NamedTuple):
    """What later requests learn from a reply."""

    cookies: Cookies
    private: bool


@dataclass
class WebStep:
    user_agent: str
    timeout: float
    max_bytes: int
    connections: int
    terms: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._adapter = Adapter(self.connections)
        self._attempts = Attempts()
        self._headers = {
            "User-Agent": self.user_agent,
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "Accept-Encoding": DEFAULT_ACCEPT_ENCODING,
        }
        # requests would read the environment, and .netrc with it, on every call.
        self._verify = os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE") or True
        self._proxies: dict[str, dict[str, str]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return WebStep, astuple(self)

    def __call__(self, request: Request) -> Answer | Unread:
        url, details = request.node, request.details
        if len(url) > LONGEST_URL:
            return Expansion(FAILED, "url too long")
        proxies = self._proxies_for(url)
        # A proxy resolves names itself, so only an address that is spelled out can be judged.
        private = bool(proxies) and _spells_private_address(url)
        if private and details.public_only:
            return Expansion(FAILED, "private address")
        with self._attempts.start(self.timeout, details.public_only) as attempt:
            try:
                reply = self._send(url, details, proxies)
                body = self._download(reply, details)
            except Exception as error:
                return faults.from_error(error)
        attempt.private |= private
        if details.robots_hops is not None:
            return _robots_answer(request, reply, body, attempt)
        answer = partial(self._answer, url, reply, body, attempt.private)
        return Unread(len(body), answer) if body else answer()

    def _answer(self, url: str, reply: BaseHTTPResponse, body: bytes, private: bool) -> Answer:
        answer = self._page_answer(url, reply, body)
        cookies = tuple((url, header) for header in reply.headers.getlist("Set-Cookie"))
        expansion = answer.failure if isinstance(answer, Retry) else answer
        expansion.carry = Carry(cookies, private)
        return answer

    def close(self) -> None:
        self._attempts.abort()
        self._adapter.close()

    def _proxies_for(self, url: str) -> dict[str, str]:
        origin = urls.origin(url)
        if origin not in self._proxies:
            proxies = get_environ_proxies(url)
            self._proxies[origin] = proxies if select_proxy(url, proxies) else {}
        return self._proxies[origin]

    def _send(self, url: str, details: Details, proxies: dict[str, str]) -> BaseHTTPResponse:
        headers = self._headers.copy()
        if details.cookies and (cookie := cookie_header(details.cookies, url)):
            headers["Cookie"] = cookie
        if details.authorization:
            headers["Authorization"] = details.authorization
        # Filled in by hand: the id is already as it goes on the wire, and `prepare` is slow.
        prepared: Any = PreparedRequest()
        prepared.method, prepared.url, prepared.headers = "GET", url, headers
        reply: BaseHTTPResponse = self._adapter.send(
            prepared, stream=True, timeout=self.timeout, verify=self._verify, proxies=proxies
        ).raw
        return reply

    def _download(self, reply: BaseHTTPResponse, details: Details) -> bytes:
        """The body if it is of use, read to one byte past its limit."""
        is_robots = details.robots_hops is not None
        try:
            if 200 <= reply.status < 300 and (is_robots or _media_type(reply) in _HTML):
                return _read(reply, LARGEST_ROBOTS if is_robots else self.max_bytes)
            if reply.length_remaining is not None and reply.length_remaining <= _WORTH_DRAINING:
                reply.drain_conn()
            return b""
        finally:
            if reply.connection:  # part of the body is unread, so the connection is of no more use
                reply.close()
                reply.release_conn()

    def _page_answer(self, url: str, reply: BaseHTTPResponse, body: bytes) -> Expansion | Retry:
        attributes: Attributes = {"status": reply.status}
        if _is_redirect(reply):
            if target := _location(url, reply):
                return Expansion.redirecting(target, attributes)
            return Expansion(FAILED, "bad redirect", attributes)
        if media_type := _media_type(reply):
            attributes["content_type"] = media_type
        if not 200 <= reply.status < 300:
            return faults.from_status(reply.status, reply.headers.get("Retry-After"), attributes)
        if len(body) > self.max_bytes:
            return Expansion(FAILED, "too large", attributes)
        content_type = reply.headers.get("Content-Type")
        page = read_page(url, body, content_type, self.terms) if body else Expansion()
        page.attributes = attributes | page.attributes
        return page


def _robots_answer(
    request: Request, reply: BaseHTTPResponse, body: bytes, attempt: Attempt
) -> Answer:
    details: Details = request.details
    hops = details.robots_hops or 0
    target = _location(request.node, reply) if _is_redirect(reply) else None
    if target and hops < _ROBOTS_REDIRECTS:
        same_origin = urls.origin(target) == urls.origin(request.node)
        onward = Details(
            public_only=details.public_only or not attempt.private,
            authorization=details.authorization if same_origin else None,
            robots_hops=hops + 1,
        )
        return Continue(replace(request, node=target, host=urls.site(target), details=onward))
    if reply.status == 429 or reply.status >= 500:
        retry_after = reply.headers.get("Retry-After")
        return faults.from_status(reply.status, retry_after, {"status": reply.status})
    return Expansion(attributes={"text": body.decode("utf-8-sig", "replace")})


def _read(reply: BaseHTTPResponse, limit: int) -> bytes:
    chunks = []
    room = limit + 1
    while room > 0 and (chunk := reply.read(min(room, _CHUNK), decode_content=True)):
        chunks.append(chunk)
        room -= len(chunk)
    return b"".join(chunks)


def _media_type(reply: BaseHTTPResponse) -> str:
    # A repeated header arrives joined by commas.
    return reply.headers.get("Content-Type", "").replace(",", ";").partition(";")[0].strip().lower()


def _is_redirect(reply: BaseHTTPResponse) -> bool:
    return reply.status in _REDIRECTS and "Location" in reply.headers


def _location(url: str, reply: BaseHTTPResponse) -> str | None:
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
