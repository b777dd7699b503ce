"""Requests that go through the requests library: on our own adapter, or on the user's Session."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from requests.cookies import extract_cookies_to_jar
from requests.utils import select_proxy
from urllib3 import HTTPHeaderDict
from urllib3.connection import HTTPConnection

from graphcrawl.sources import turns
from graphcrawl.sources.web.net.connections import HOSTS_KEPT_ALIVE, Guarded
from graphcrawl.sources.web.net.messages import CHUNK, HttpRequest, HttpResponse, Limit
from graphcrawl.sources.web.net.wire import read_raw


@cache
def _guarded_pool(pool: Any) -> Any:
    if issubclass(pool.ConnectionCls, Guarded):
        return pool
    bases = (Guarded,) if pool.ConnectionCls is HTTPConnection else (Guarded, pool.ConnectionCls)
    connection = type(pool.ConnectionCls.__name__, bases, {})
    return type(pool.__name__, (pool,), {"ConnectionCls": connection})


def _guard(manager: Any) -> Any:
    """Plain, TLS and SOCKS connections alike get `Guarded` in front of their own class."""
    pools = manager.pool_classes_by_scheme
    manager.pool_classes_by_scheme = {scheme: _guarded_pool(pools[scheme]) for scheme in pools}
    return manager


@contextmanager
def guarding(adapter: Any) -> Iterator[None]:
    """Put the user's own adapter under the guard and the deadline, and leave it as it was."""
    if not isinstance(adapter, HTTPAdapter):
        yield
        return
    managers = [adapter.poolmanager, *adapter.proxy_manager.values()]
    before = [(manager, manager.pool_classes_by_scheme) for manager in managers]
    for_proxy, proxies = adapter.proxy_manager_for, dict(adapter.proxy_manager)
    vars(adapter)["proxy_manager_for"] = lambda *given, **named: _guard(for_proxy(*given, **named))
    for manager in managers:
        _guard(manager).clear()
    try:
        yield
    finally:
        vars(adapter).pop("proxy_manager_for", None)
        adapter.close()
        adapter.proxy_manager = proxies
        for manager, pools in before:
            manager.pool_classes_by_scheme = pools


class Adapter(HTTPAdapter):
    def __init__(self, connections: int) -> None:
        super().__init__(pool_connections=HOSTS_KEPT_ALIVE, pool_maxsize=connections)
        _guard(self.poolmanager)

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return _guard(super().proxy_manager_for(proxy, **options))

    def fetch(self, request: HttpRequest, limit: Limit, **options: Any) -> HttpResponse:
        # Filled in by hand, since the id is already as it goes on the wire.
        prepared: Any = requests.PreparedRequest()
        prepared.url, prepared.method, prepared.headers = (
            request.url,
            request.method,
            request.headers,
        )
        if request.body is not None:
            prepared.body = request.body
            prepared.headers["Content-Length"] = str(len(request.body))
        raw = self.send(prepared, stream=True, **options).raw
        try:
            return read_raw(raw, limit)
        finally:
            if raw.connection:  # part of the body is unread, so the connection is of no more use
                raw.close()
                raw.release_conn()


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
