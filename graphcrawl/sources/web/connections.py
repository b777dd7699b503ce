"""A requests adapter whose sockets obey a total deadline and the private-address guard.

No timeout of requests or urllib3 bounds a reply that drips, so a watchdog shuts the socket.
"""

from __future__ import annotations

import ipaddress
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util.connection import create_connection

_WATCH_EVERY = 0.05
_HOSTS_KEPT_ALIVE = 256


class PrivateAddressError(Exception):
    pass


@dataclass(slots=True, eq=False)
class Attempt:
    """One request, as its thread, its connection and the watchdog all see it."""

    deadline: float
    public_only: bool
    #: Whether the peer's address is private or loopback.
    private: bool = False
    expired: bool = False
    socket: socket.socket | None = None

    def expire(self) -> None:
        self.expired = True
        if self.socket:
            with suppress(OSError):
                # Not SSLSocket's own, which drops the TLS state under the reading thread.
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)


_thread = threading.local()


class Watchdog:
    def __init__(self) -> None:
        self._attempts: set[Attempt] = set()
        self._lock = threading.Lock()
        self._watching = False

    @contextmanager
    def attempt(self, seconds: float, public_only: bool) -> Iterator[Attempt]:
        attempt = _thread.attempt = Attempt(time.monotonic() + seconds, public_only)
        with self._lock:
            self._attempts.add(attempt)
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, name="graphcrawl-watch", daemon=True).start()
        try:
            yield attempt
        finally:
            with self._lock:
                self._attempts.discard(attempt)

    def expire(self, before: float) -> None:
        with self._lock:
            for attempt in self._attempts:
                if attempt.deadline <= before:
                    attempt.expire()

    def _watch(self) -> None:
        while self._watching:
            time.sleep(_WATCH_EVERY)
            self.expire(time.monotonic())
            with self._lock:
                if not self._attempts:
                    self._watching = False
                    return


def is_private(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    return not (getattr(ip, "ipv4_mapped", None) or ip).is_global


class _Connection(HTTPConnection):
    private = False

    def _new_conn(self) -> socket.socket:
        """Connect to the very addresses that were checked, so that DNS cannot change between."""
        attempt: Attempt = _thread.attempt
        found = socket.getaddrinfo(self._dns_host, self.port, type=socket.SOCK_STREAM)
        addresses = [str(each[4][0]) for each in found]
        if attempt.public_only and not self.proxy:
            addresses = [address for address in addresses if not is_private(address)]
        failure: Exception = PrivateAddressError()
        for tried, address in enumerate(addresses):
            share = max(attempt.deadline - time.monotonic(), 0.001) / (len(addresses) - tried)
            try:
                sock = create_connection((address, self.port), share, None, self.socket_options)
            except OSError as error:
                failure = error
            else:
                # This bounds the whole TLS handshake.
                sock.settimeout(max(attempt.deadline - time.monotonic(), 0.001))
                self.private = not self.proxy and is_private(address)
                attempt.socket = sock
                return sock
        raise failure

    def getresponse(self) -> Any:
        attempt: Attempt = _thread.attempt
        attempt.socket, attempt.private = self.sock, self.private
        return super().getresponse()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection

    def _put_conn(self, conn: Any) -> None:
        # The next request to take this connection must not meet the last one's deadline.
        _thread.attempt.socket = None
        super()._put_conn(conn)


class _SecurePool(_Pool, HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


_POOLS = {"http": _Pool, "https": _SecurePool}


class Adapter(HTTPAdapter):
    def __init__(self, connections: int) -> None:
        super().__init__(pool_connections=_HOSTS_KEPT_ALIVE, pool_maxsize=connections)
        self.poolmanager.pool_classes_by_scheme = _POOLS

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        manager = super().proxy_manager_for(proxy, **options)
        if not proxy.lower().startswith("socks"):
            manager.pool_classes_by_scheme = _POOLS
        return manager

    def build_response(self, req: PreparedRequest, resp: Any) -> Response:
        """Only `raw` is used, and filling in the rest costs a fifth of a request."""
        response = Response.__new__(Response)
        response.raw = resp
        return response
