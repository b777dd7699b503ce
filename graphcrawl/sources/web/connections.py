"""A requests adapter whose sockets obey a total deadline and the private-address guard."""

from __future__ import annotations

import http.client
import io
import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection
from urllib3.exceptions import NewConnectionError
from urllib3.util.connection import create_connection

from graphcrawl.sources import turns
from graphcrawl.sources.web import attempts, urls

_HOSTS_KEPT_ALIVE = 256
_BUFFER = 64 * 1024
_GLANCE = 0.001


class PrivateAddressError(Exception):
    pass


def is_private(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    return not (getattr(ip, "ipv4_mapped", None) or ip).is_global


def spells_private_address(url: str) -> bool:
    site = urls.site(url)
    with suppress(ValueError):
        return is_private(urls.hostname(site))
    return urls.is_loopback(site)


class _Pace:
    """Whether a connection tends to answer sooner than another thread could take the turn."""

    def __init__(self) -> None:
        self.slow_reads = 0

    def worth_a_glance(self) -> bool:
        return self.slow_reads < 2 or self.slow_reads % 16 == 0


class _Incoming(io.RawIOBase):
    """Each read gets only the time that is left. A timeout per read lets a reply drip forever."""

    def __init__(self, sock: socket.socket, pace: _Pace) -> None:
        self._socket = sock
        self._pace = pace
        self._attempt = attempts.current()
        # Keeps the socket open for the body, when the connection is closed after the headers.
        self._hold = sock.makefile("rb", buffering=0)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self, _BUFFER)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        seconds = self._attempt.time_left()
        if self._pace.worth_a_glance():
            self._socket.settimeout(_GLANCE)
            try:
                size = self._socket.recv_into(buffer)
            except TimeoutError:
                pass
            else:
                self._pace.slow_reads = 0
                return size
        self._pace.slow_reads += 1
        self._socket.settimeout(seconds)
        with self._attempt.waiting():
            return self._socket.recv_into(buffer)

    def close(self) -> None:
        self._hold.close()
        super().close()


class _Guarded(HTTPConnection):
    private = False

    @cached_property
    def _pace(self) -> _Pace:
        return _Pace()

    def response_class(self, sock: Any, *arguments: Any, **options: Any) -> Any:  # type: ignore[override]
        incoming: Any = _Incoming(sock, self._pace)
        return http.client.HTTPResponse(incoming, *arguments, **options)

    def connect(self) -> None:
        with attempts.current().waiting():
            super().connect()

    def _new_conn(self) -> socket.socket:
        through_proxy = self.proxy or hasattr(self, "_socks_options")
        sock = super()._new_conn() if through_proxy else self._connect_directly()
        attempt = attempts.current()
        attempt.sock = sock
        sock.settimeout(attempt.time_left())  # this bounds the whole TLS handshake
        return sock

    def _connect_directly(self) -> socket.socket:
        """Connect to the very addresses that were checked, so that DNS cannot change between."""
        attempt = attempts.current()
        found = socket.getaddrinfo(self._dns_host, self.port, type=socket.SOCK_STREAM)
        addresses = [str(each[4][0]) for each in found]
        if attempt.public_only:
            addresses = [address for address in addresses if not is_private(address)]
        failure: Exception = PrivateAddressError()
        for tried, address in enumerate(addresses):
            share = attempt.time_left() / (len(addresses) - tried)
            try:
                sock = create_connection((address, self.port), share, None, self.socket_options)
            except OSError as error:
                failure = error
            else:
                self.private = is_private(address)
                return sock
        # urllib3 would take a bare reset for the server cutting an upload short, and read on.
        raise NewConnectionError(self, "could not connect") from failure

    def getresponse(self) -> Any:
        attempt = attempts.current()
        attempt.sock = self.sock
        attempt.private |= self.private
        turns.sent()
        return super().getresponse()


@cache
def _guarded_pool(pool: Any) -> Any:
    if issubclass(pool.ConnectionCls, _Guarded):
        return pool
    bases = (_Guarded,) if pool.ConnectionCls is HTTPConnection else (_Guarded, pool.ConnectionCls)
    connection = type(pool.ConnectionCls.__name__, bases, {})
    return type(pool.__name__, (pool,), {"ConnectionCls": connection})


def _guard(manager: Any) -> Any:
    """Plain, TLS and SOCKS connections alike get `_Guarded` in front of their own class."""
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
        super().__init__(pool_connections=_HOSTS_KEPT_ALIVE, pool_maxsize=connections)
        _guard(self.poolmanager)
        self._pools: dict[str, Any] = {}

    def get_connection_with_tls_context(self, request: Any, *args: Any, **options: Any) -> Any:
        """Settings never change within a crawl, so an origin's pool is looked up once."""
        origin = urls.origin(request.url)
        pool = self._pools.get(origin)
        if pool is None:
            if len(self._pools) >= _HOSTS_KEPT_ALIVE:
                self._pools.clear()
            pool = super().get_connection_with_tls_context(request, *args, **options)
            self._pools[origin] = pool
        return pool

    def request_url(self, request: Any, proxies: Any) -> str:
        if proxies:
            return super().request_url(request, proxies)
        return str(request.url[len(urls.origin(request.url)) :])

    def close(self) -> None:
        pools, self._pools = self._pools, {}
        for pool in list(pools.values()):
            pool.close()
        super().close()

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return _guard(super().proxy_manager_for(proxy, **options))

    def build_response(self, req: PreparedRequest, resp: Any) -> Response:
        """Only `raw` is used, and filling in the rest costs a fifth of a request."""
        response = Response.__new__(Response)
        response.raw = resp
        return response
