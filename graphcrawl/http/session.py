"""Sends requests through the user's `requests.Session`, but with our parser and address guard."""

from __future__ import annotations

import http.client
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any
from urllib.request import getproxies

import requests
from requests.adapters import HTTPAdapter
from requests.cookies import extract_cookies_to_jar
from requests.utils import select_proxy
from urllib3 import HTTPHeaderDict

from graphcrawl.http import attempts, capture, proxies
from graphcrawl.http.connections import Guarded, mixed_in
from graphcrawl.http.decoding import as_file, decoded
from graphcrawl.http.messages import CHUNK, HttpRequest, HttpResponse, Limit
from graphcrawl.util import cpu_lock


class _Response(http.client.HTTPResponse):
    """Presents our parser's `Reply` to requests as a response, already dechunked and decoded."""

    def __init__(self, connection: Guarded, method: str) -> None:
        super().__init__(connection.sock, method=method)
        # Keeps the socket open for the body, when the connection is closed after the headers.
        self._hold, self._connection, self._asked = self.fp, connection, method

    def begin(self) -> None:
        self.reply = reply = self._connection.read_reply(self._asked)
        self.status = self.code = reply.status
        self.reason, self.version = reply.phrase, int(reply.version.replace(".", ""))
        self.chunked, self.length, self.will_close = False, None, not reply.keeps_alive
        self.fp = as_file(decoded(reply))
        undone = {"content-encoding", "transfer-encoding"}
        if reply.codings:
            undone.add("content-length")
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in reply.headers.items():
            if name.lower() not in undone:
                self.msg[name] = value

    def close(self) -> None:
        super().close()
        self._hold.close()


class _SessionConnection(Guarded):
    _awaited: str | None = None

    def request(self, method: str, *arguments: Any, **options: Any) -> None:
        self.begin_request()
        self._awaited = method
        super().request(method, *arguments, **options)

    def send(self, data: Any) -> None:
        if isinstance(data, bytes):
            self.note_sent(data)
        super().send(data)

    def response_class(self, sock: Any, *arguments: Any, **options: Any) -> Any:  # type: ignore[override]
        method, self._awaited = self._awaited, None
        if method is None:
            return super().response_class(sock, *arguments, **options)
        return _Response(self, method)


@cache
def _guarded_pool(pool: Any) -> Any:
    if issubclass(pool.ConnectionCls, Guarded):
        return pool
    connection = mixed_in(_SessionConnection, pool.ConnectionCls)
    return type(pool.__name__, (pool,), {"ConnectionCls": connection})


def _guard(manager: Any) -> Any:
    """Mix `Guarded` into a pool manager's connection classes: plain, TLS and SOCKS."""
    pools = manager.pool_classes_by_scheme
    manager.pool_classes_by_scheme = {scheme: _guarded_pool(pools[scheme]) for scheme in pools}
    return manager


@contextmanager
def guarding(adapter: Any) -> Iterator[None]:
    """Apply the address guard and the deadline to the user's adapter, and restore it afterwards."""
    if not isinstance(adapter, HTTPAdapter):
        yield
        return
    managers = [adapter.poolmanager, *adapter.proxy_manager.values()]
    before = [(manager, manager.pool_classes_by_scheme) for manager in managers]
    for_proxy, by_proxy = adapter.proxy_manager_for, dict(adapter.proxy_manager)
    vars(adapter)["proxy_manager_for"] = lambda *given, **named: _guard(for_proxy(*given, **named))
    for manager in managers:
        _guard(manager).clear()
    try:
        yield
    finally:
        vars(adapter).pop("proxy_manager_for", None)
        adapter.close()
        adapter.proxy_manager = by_proxy
        for manager, pools in before:
            manager.pool_classes_by_scheme = pools


class SessionTransport:
    """Sends through a Session. Sites other than the seeds' get only its adapters and proxies."""

    def __init__(self, session: requests.Session, agent: str) -> None:
        self._session = session
        self._agent = agent
        self._guards = ExitStack()
        self._guarded = False

    def proxy(self, url: str) -> str | None:
        return select_proxy(url, self._environment(url)["proxies"])

    def _environment(self, url: str) -> Any:
        session, given = self._session, self._overrides(url)
        return session.merge_environment_settings(url, stream=True, cert=None, **given)

    def _overrides(self, url: str) -> dict[str, Any]:
        """The options in which a request departs from the Session and the environment."""
        schemes = getproxies() if proxies.is_exempt(url) else ()
        return {
            "proxies": {scheme: self._session.proxies.get(scheme) for scheme in schemes},
            "verify": False if attempts.current().insecure else None,
        }

    def send(
        self, request: HttpRequest, trusted: bool, timeout: float, limit: Limit
    ) -> HttpResponse:
        if not self._guarded:
            self._guarded = True
            for adapter in set(self._session.adapters.values()):
                self._guards.enter_context(guarding(adapter))
        attempt = attempts.current()
        attempt.method = request.method
        if not isinstance(self._session.get_adapter(request.url), HTTPAdapter):
            attempt.sending()  # a custom adapter may send at any time
        with cpu_lock.released():  # the user's adapters may block anywhere
            response = self._send(request, trusted, timeout)
            try:
                reply = HttpResponse(b"", response.status_code, _headers(response))
                if wanted := limit(reply):
                    reply.read(response.iter_content(CHUNK), wanted)
                capture.drain()
            finally:
                with suppress(AttributeError):  # a made-up response may have no `raw` to close
                    response.close()
        return reply

    def _send(self, request: HttpRequest, trusted: bool, timeout: float) -> Any:
        def spare_redirect(response: Any, **_: Any) -> None:
            # Otherwise requests reads the body and parses Location, even when not following it.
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
                options |= self._overrides(url)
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


def _headers(response: Any) -> HTTPHeaderDict:
    """The headers as the server sent them, unless a cache or the user's adapter made them."""
    if isinstance(original := getattr(response.raw, "_original_response", None), _Response):
        return original.reply.headers
    return HTTPHeaderDict(getattr(response.raw, "headers", None) or response.headers)


class _RedirectError(Exception):
    pass
