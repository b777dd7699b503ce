"""Sends one request: through our own adapter, or through the user's Session."""

from __future__ import annotations

import os
import re
from contextlib import ExitStack, suppress
from typing import Any

import requests
from requests.cookies import extract_cookies_to_jar
from requests.utils import (
    DEFAULT_ACCEPT_ENCODING,
    DEFAULT_CA_BUNDLE_PATH,
    get_environ_proxies,
    select_proxy,
)
from urllib3 import HTTPHeaderDict

from graphcrawl.sources import turns
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.connections import Adapter, guarding
from graphcrawl.sources.web.messages import CHUNK, HttpRequest, HttpResponse, Limit
from graphcrawl.sources.web.wire import Wire, read_raw

_URL = re.compile(r"https?://[^/@]+/[!-~]*")
_HEADER = re.compile(r"(?!host\n)[\w-]+\n[ -~]*", re.ASCII | re.IGNORECASE)
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"


class Direct:
    def __init__(self, agent: str, connections: int, proxy: str | None, ca: str | None) -> None:
        self._adapter = Adapter(connections)
        self._headers = {
            "User-Agent": agent,
            "Accept": _ACCEPT,
            "Accept-Encoding": DEFAULT_ACCEPT_ENCODING,
        }
        # requests would read the environment, and .netrc with it, on every call.
        self._verify = (
            ca
            or os.getenv("REQUESTS_CA_BUNDLE")
            or os.getenv("CURL_CA_BUNDLE")
            or DEFAULT_CA_BUNDLE_PATH
        )
        self._wire = Wire(self._verify)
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
        if _is_plain(request) and not self.proxies(request.url):
            return self._wire.get(request.url, self._headers | request.headers, limit)
        # Filled in by hand, since the id is already as it goes on the wire.
        prepared: Any = requests.PreparedRequest()
        url = prepared.url = request.url
        prepared.method, prepared.headers = request.method, self._headers | request.headers
        if request.body is not None:
            prepared.body = request.body
            prepared.headers["Content-Length"] = str(len(request.body))
        raw = self._adapter.send(
            prepared, stream=True, timeout=timeout, verify=self._verify, proxies=self.proxies(url)
        ).raw
        try:
            return read_raw(raw, limit)
        finally:
            if raw.connection:  # part of the body is unread, so the connection is of no more use
                raw.close()
                raw.release_conn()

    def close(self) -> None:
        self._wire.close()
        self._adapter.close()


def _is_plain(request: HttpRequest) -> bool:
    """Whether it can be written out as it is. Middleware may have put anything in it."""
    if request.method != "GET" or request.body is not None or not _URL.fullmatch(request.url):
        return False
    return all(
        type(value) is str and _HEADER.fullmatch(f"{name}\n{value}")
        for name, value in request.headers.items()
    )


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
                    reply.read(response.iter_content(CHUNK), wanted)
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
