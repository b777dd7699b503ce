"""Sends one request: through our own adapter, or through the user's Session."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import requests
from requests.cookies import extract_cookies_to_jar
from requests.utils import DEFAULT_ACCEPT_ENCODING, get_environ_proxies, select_proxy
from urllib3 import HTTPHeaderDict

from graphcrawl.sources import turns
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.connections import Adapter, guarding
from graphcrawl.sources.web.messages import HttpRequest, HttpResponse

_CHUNK = 256 * 1024
# Reading an unwanted body this small costs less than a new connection.
_WORTH_DRAINING = 64 * 1024
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"


#: How many bytes of a reply's body are wanted.
Limit = Callable[[HttpResponse], int]


class Direct:
    def __init__(self, agent: str, connections: int, proxy: str | None, ca: str | None) -> None:
        self._adapter = Adapter(connections)
        self._headers = {
            "User-Agent": agent,
            "Accept": _ACCEPT,
            "Accept-Encoding": DEFAULT_ACCEPT_ENCODING,
        }
        # requests would read the environment, and .netrc with it, on every call.
        self._verify = ca or os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE") or True
        self._proxy = proxy
        self._proxies: dict[str, dict[str, str]] = {}

    def proxies(self, url: str) -> dict[str, str]:
        origin = urls.origin(url)
        if origin not in self._proxies:
            proxies = {"all": self._proxy} if self._proxy else get_environ_proxies(url)
            self._proxies[origin] = proxies if select_proxy(url, proxies) else {}
        return self._proxies[origin]

    def send(
        self, request: HttpRequest, trusted: bool, timeout: float, limit: Limit
    ) -> HttpResponse:
        # Filled in by hand: the id is already as it goes on the wire, and `prepare` is slow.
        prepared: Any = requests.PreparedRequest()
        url = prepared.url = request.url
        prepared.method, prepared.headers = request.method, self._headers | request.headers
        if request.body is not None:
            prepared.body = request.body
            prepared.headers["Content-Length"] = str(len(request.body))
        raw = self._adapter.send(
            prepared, stream=True, timeout=timeout, verify=self._verify, proxies=self.proxies(url)
        ).raw
        reply = HttpResponse(b"", raw.status, raw.headers)
        try:
            if wanted := limit(reply):
                reply.read(iter(partial(raw.read, _CHUNK, decode_content=True), b""), wanted)
            elif raw.length_remaining is not None and raw.length_remaining <= _WORTH_DRAINING:
                raw.drain_conn()
        finally:
            if raw.connection:  # part of the body is unread, so the connection is of no more use
                raw.close()
                raw.release_conn()
        return reply

    def close(self) -> None:
        self._adapter.close()


class ThroughSession:
    """The seeds' sites get all that the Session holds. Others get only its adapters and proxies."""

    def __init__(self, session: requests.Session, agent: str) -> None:
        self._session = session
        self._agent = agent
        self._guards = ExitStack()
        self._guarded = False

    def proxies(self, url: str) -> dict[str, str]:
        proxies: dict[str, str] = self._environment(url)["proxies"]
        return proxies if select_proxy(url, proxies) else {}

    def _environment(self, url: str) -> Any:
        return self._session.merge_environment_settings(url, {}, True, None, None)

    def send(
        self, request: HttpRequest, trusted: bool, timeout: float, limit: Limit
    ) -> HttpResponse:
        if not self._guarded:
            self._guarded = True
            for adapter in set(self._session.adapters.values()):
                self._guards.enter_context(guarding(adapter))
        with turns.waiting():  # the user's adapters may block anywhere
            response = self._send(request, trusted, timeout)
            try:
                raw_headers = getattr(response.raw, "headers", None)
                reply = HttpResponse(
                    b"", response.status_code, HTTPHeaderDict(raw_headers or response.headers)
                )
                if wanted := limit(reply):
                    reply.read(response.iter_content(_CHUNK), wanted)
            finally:
                with suppress(AttributeError):  # a made-up response may have no `raw` to close
                    response.close()
        return reply

    def _send(self, request: HttpRequest, trusted: bool, timeout: float) -> Any:
        def spare_redirect(response: Any, **_: Any) -> None:
            # Or requests would read the whole body and parse Location, even without following it.
            if response.is_redirect:
                raise _RedirectError(response)

        session, method, url = self._session, request.method, request.url
        given: Any = {
            "headers": {"User-Agent": self._agent} | request.headers,
            "data": request.body,
        }
        options: Any = {"timeout": timeout, "allow_redirects": False}
        try:
            if trusted:
                hooks: Any = {"response": [*session.hooks["response"], spare_redirect]}
                auth = session.auth or (lambda prepared: prepared)  # or requests would read .netrc
                return session.request(
                    method, url, auth=auth, hooks=hooks, stream=True, **given, **options
                )
            bare = requests.Request(method, url, hooks={"response": spare_redirect}, **given)
            return session.send(
                bare.prepare(), **options, **self._environment(url) | {"cert": None}
            )
        except _RedirectError as redirect:
            [response] = redirect.args
            if trusted:
                extract: Any = extract_cookies_to_jar
                extract(session.cookies, response.request, response.raw)
            return response

    def close(self) -> None:
        self._guards.close()


class _RedirectError(Exception):
    pass
