"""Connections that obey a total deadline and the private-address guard."""

from __future__ import annotations

import http.client
import io
import ipaddress
import socket
from contextlib import suppress
from functools import cached_property
from typing import Any

from urllib3 import HTTPHeaderDict, HTTPResponse
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import NewConnectionError
from urllib3.util.connection import create_connection

from graphcrawl.sources import turns
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net import attempts

HOSTS_KEPT_ALIVE = 256
_BUFFER = 64 * 1024
_GLANCE = 0.001
# In an idle socket's buffer, so that sending cannot wait.
_ALWAYS_FITS = 4096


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
    """Each read gets only the time that is left. A timeout per read lets a reply drip forever."""

    def __init__(self) -> None:
        self._slow_reads = 0

    def receive(self, sock: socket.socket, buffer: Any) -> int:
        attempt = attempts.current()
        seconds = attempt.time_left()
        # Some hosts tend to answer sooner than another thread could take the turn.
        if self._slow_reads < 2 or self._slow_reads % 16 == 0:
            if sock.gettimeout() != _GLANCE:
                sock.settimeout(_GLANCE)
            try:
                size = sock.recv_into(buffer)
            except TimeoutError:
                pass
            else:
                self._slow_reads = 0
                return size
        self._slow_reads += 1
        sock.settimeout(seconds)
        with attempt.waiting():
            return sock.recv_into(buffer)


class _Incoming(io.RawIOBase):
    def __init__(self, sock: socket.socket, pace: _Pace, first: bytes = b"") -> None:
        self._socket, self._pace, self._first = sock, pace, io.BytesIO(first)
        # Keeps the socket open for the body, when the connection is closed after the headers.
        self._hold = sock.makefile("rb", buffering=0)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self, _BUFFER)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._first.readinto(buffer) or self._pace.receive(self._socket, buffer)

    def close(self) -> None:
        self._hold.close()
        super().close()


class Guarded(HTTPConnection):
    private = False
    idle_since = 0.0

    @cached_property
    def _pace(self) -> _Pace:
        return _Pace()

    def response_class(self, sock: Any, *arguments: Any, **options: Any) -> Any:  # type: ignore[override]
        incoming: Any = _Incoming(sock, self._pace)
        return http.client.HTTPResponse(incoming, *arguments, **options)

    def begin(self, request: bytes) -> None:
        """Send a whole request, whose reply the caller will `receive` itself."""
        if self.sock is None:
            self.connect()
        attempt = self._join_attempt()
        if len(request) > _ALWAYS_FITS:
            self.sock.settimeout(attempt.time_left())
        self.sock.sendall(request)

    def receive(self, buffer: Any) -> int:
        return self._pace.receive(self.sock, buffer)

    def reply_after(self, first: bytes) -> HTTPResponse:
        """The reply as urllib3 reads it, though its `first` bytes have been received."""
        incoming: Any = _Incoming(self.sock, self._pace, first)
        body = http.client.HTTPResponse(incoming)
        body.begin()
        headers = HTTPHeaderDict(body.msg.items())
        return HTTPResponse(
            body, headers, body.status, preload_content=False, original_response=body
        )

    def _join_attempt(self) -> attempts.Attempt:
        attempt = attempts.current()
        attempt.sock = self.sock
        attempt.private |= self.private
        return attempt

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
        self._join_attempt()
        turns.sent()
        return super().getresponse()


class GuardedTls(Guarded, HTTPSConnection):
    pass
