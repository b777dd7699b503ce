"""Plain GETs, on urllib3's connections with llhttp as the parser.

They cost a quarter of the CPU that they do through requests, which sends everything else.
"""

from __future__ import annotations

import http.client
import io
import os
import ssl
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import httptools
from urllib3 import HTTPHeaderDict, HTTPResponse
from urllib3.util import create_urllib3_context

from graphcrawl.sources import turns
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net.connections import HOSTS_KEPT_ALIVE, Guarded, GuardedTls
from graphcrawl.sources.web.net.messages import CHUNK, WORTH_DRAINING, HttpResponse, Limit

_SPARE_SECONDS = 1.0
_BUFFER = 64 * 1024
_LONGEST_HEAD = 1024 * 1024


class _Reply(io.RawIOBase):
    """llhttp calls the `on_` methods. As a file, it gives the body."""

    def __init__(self, receive: Callable[[bytearray], int]) -> None:
        self._receive, self._buffer = receive, bytearray(_BUFFER)
        self._parser = httptools.HttpResponseParser(self)
        self._body: deque[bytes] = deque()
        self._fields: list[tuple[bytes, bytes]] = []
        self.head: HttpResponse | None = None
        self.is_whole = self.keeps_alive = False
        #: All that has come, until the head is understood.
        self.received = b""

    def on_header(self, name: bytes, value: bytes) -> None:
        if self.head is None:
            self._fields.append((name, value))

    def on_headers_complete(self) -> None:
        fields, self._fields = self._fields, []
        if self.head is not None:
            raise ValueError("a second reply to one request")
        if (status := self._parser.get_status_code()) >= 200:
            headers = HTTPHeaderDict()
            for name, value in fields:
                headers.add(name.decode("latin-1"), value.decode("latin-1"))
            self.head = HttpResponse(b"", status, headers)
            self.keeps_alive = self._parser.should_keep_alive()

    def on_body(self, chunk: bytes) -> None:
        self._body.append(chunk)

    def on_message_complete(self) -> None:
        self.is_whole = self.head is not None

    def _feed(self) -> int:
        data = memoryview(self._buffer)[: self._receive(self._buffer)]
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self.keeps_alive = False
            if not self.is_whole:  # or else it only sent more than it had announced
                raise http.client.IncompleteRead(b"") from error
        finally:
            if self.head is None:
                self.received += data
        return len(data)

    def read_head(self) -> HttpResponse | None:
        """None if it is too odd for llhttp, which is strict."""
        try:
            while self.head is None and len(self.received) < _LONGEST_HEAD and self._feed():
                pass
        except http.client.IncompleteRead:
            if self.head is not None:
                raise
        return self.head

    def chunks(self) -> Iterator[bytes]:
        assert self.head is not None
        while True:
            while self._body:
                yield self._body.popleft()
            if self.is_whole:
                return
            if not self._feed():
                coding = self.head.headers.get("Transfer-Encoding", "").lower()
                if "Content-Length" in self.head.headers or "chunked" in coding:
                    raise http.client.IncompleteRead(b"")
                self.is_whole, self.keeps_alive = True, False

    def readinto(self, buffer: Any) -> int:
        chunk = next(self.chunks(), b"")
        size = min(len(buffer), len(chunk))
        buffer[:size] = chunk[:size]
        if size < len(chunk):
            self._body.appendleft(chunk[size:])
        return size

    def decoded(self) -> Iterator[bytes]:
        assert self.head is not None
        if not (coding := self.head.headers.get("Content-Encoding")):
            return self.chunks()
        decoder = HTTPResponse(self, {"Content-Encoding": coding}, preload_content=False)
        return iter(partial(decoder.read, CHUNK, decode_content=True), b"")

    def release(self) -> None:
        """It and its parser refer to each other, and would wait for the garbage collector."""
        del self._parser, self._buffer


class Wire:
    def __init__(self, ca_bundle: str | None) -> None:
        self._ca_bundle = ca_bundle
        self._idle: OrderedDict[str, list[Guarded]] = OrderedDict()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        import certifi

        context, path = create_urllib3_context(), self._ca_bundle or certifi.where()
        context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
        return context

    def get(self, url: str, headers: dict[str, str], limit: Limit) -> HttpResponse:
        origin = urls.origin(url)
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
        head = (
            f"GET {url[len(origin) :]} HTTP/1.1\r\nHost: {origin.partition('//')[2]}\r\n{lines}\r\n"
        )
        connection = self._connection(origin)
        reply = _Reply(connection.receive)
        try:
            connection.begin(head.encode("latin-1"))
            turns.sent()
            if (response := reply.read_head()) is None:
                with connection.reply_after(reply.received) as raw:
                    return read_raw(raw, limit)
            length = response.headers.get("Content-Length", "")
            if wanted := limit(response):
                response.read(reply.decoded(), wanted)
            elif length.isdecimal() and int(length) <= WORTH_DRAINING:
                with suppress(OSError, http.client.HTTPException):
                    deque(reply.chunks(), maxlen=0)
        finally:
            if reply.is_whole and reply.keeps_alive:
                self._keep(origin, connection)
            else:
                connection.close()
            reply.release()
        return response

    def _connection(self, origin: str) -> Guarded:
        with suppress(KeyError, IndexError):
            while not (connection := self._idle[origin].pop()).is_connected:
                connection.close()
            return connection
        scheme, _, authority = origin.partition("://")
        host = urls.hostname(authority)
        port = authority.rpartition("]")[2].partition(":")[2]
        if scheme == "http":
            return Guarded(host, int(port or 80))
        return GuardedTls(host, int(port or 443), ssl_context=self._tls)

    def _keep(self, origin: str, connection: Guarded) -> None:
        with suppress(KeyError, IndexError):  # middleware runs on several threads at once
            connection.idle_since = now = time.monotonic()
            (idle := self._idle.setdefault(origin, [])).append(connection)
            if now - idle[0].idle_since > _SPARE_SECONDS:  # its lane has moved to another process
                idle.pop(0).close()
            self._idle.move_to_end(origin)
            if len(self._idle) > HOSTS_KEPT_ALIVE:
                _close_all(self._idle.popitem(last=False)[1])

    def close(self) -> None:
        idle, self._idle = self._idle, OrderedDict()
        for connections in list(idle.values()):
            _close_all(connections)


def read_raw(raw: Any, limit: Limit) -> HttpResponse:
    """From a urllib3 response."""
    response = HttpResponse(b"", raw.status, raw.headers)
    if wanted := limit(response):
        response.read(iter(partial(raw.read, CHUNK, decode_content=True), b""), wanted)
    elif raw.length_remaining is not None and raw.length_remaining <= WORTH_DRAINING:
        raw.drain_conn()
    return response


def _close_all(connections: list[Guarded]) -> None:
    with suppress(IndexError):
        while True:
            connections.pop().close()
