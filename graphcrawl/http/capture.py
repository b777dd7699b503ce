"""Keeps the bytes of a request and its response as they crossed the network, for an archive."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException

from graphcrawl.http.messages import HttpRequest, HttpResponse, Limit
from graphcrawl.http.parsing import Reply

#: Why a response is incomplete, in the words of the header WARC-Truncated.
LENGTH, TIME, DISCONNECT = "length", "time", "disconnect"
_ROOM_FOR_HEADERS = 1024 * 1024


class _Thread(threading.local):
    capture: Capture | None = None


_thread = _Thread()


class CapturedReply(Reply):
    """A reply that keeps what it receives, until its body has passed `largest` bytes."""

    def __init__(self, receive: Callable[[], bytes], method: str, largest: int) -> None:
        self.received = bytearray()
        self.truncated: str | None = None
        self._source, self._largest, self._size = receive, largest, 0
        self._pieces: Iterator[bytes] | None = None
        super().__init__(self._keep, method)

    def _keep(self) -> bytes:
        data = self._source()
        if len(self.received) > 2 * self._largest + _ROOM_FOR_HEADERS:  # endless chunk framing
            self.truncated = LENGTH
        if not self.truncated:
            self.received += data
        return data

    def body(self) -> Iterator[bytes]:
        """The same iterator each time, so that `drain` goes on where the crawl left off."""
        self._pieces = self._pieces or self._counted()
        return self._pieces

    def _counted(self) -> Iterator[bytes]:
        try:
            for piece in super().body():
                self._size += len(piece)
                if self._size > self._largest:
                    self.truncated = LENGTH
                yield piece
        except (OSError, HTTPException) as error:
            cause = TIME if isinstance(error, TimeoutError) else DISCONNECT
            self.truncated = self.truncated or cause
            raise

    def drain(self) -> None:
        """Read what the crawl had no use for. A failure here does not change its outcome."""
        with suppress(OSError, HTTPException):
            while not (self.is_whole or self.truncated) and next(self.body(), None) is not None:
                pass

    def release(self) -> None:
        """Free the body now. This object is in a reference cycle, and its connection holds it."""
        self.received, self._pieces = bytearray(), None


class Capture:
    """The exchange of one step. If the user's code sends several requests, it is the last."""

    def __init__(self, largest: int) -> None:
        self.largest = largest
        #: The request as the crawl made it, then each that middleware sent in its place.
        self.requests: list[HttpRequest] = []
        self.sent = bytearray()
        self.reply: CapturedReply | None = None
        #: False while middleware asks for another URL than the crawl did.
        self.is_listening = True
        #: A response that came from the user's code and not from one of our connections.
        self.made: HttpResponse | None = None
        #: Why the request failed, if it did.
        self.error: str | None = None
        self._wanted = 0

    def sending(self, request: HttpRequest) -> None:
        self.requests.append(request)
        self.is_listening = request.url == self.requests[0].url
        self.sent, self.reply = bytearray(), None

    def widened(self, limit: Limit) -> Limit:
        """`limit`, but asking for the whole of a body that no connection of ours is keeping."""

        def wider(response: HttpResponse) -> int:
            self._wanted = limit(response)
            return self._wanted if self.reply else max(self._wanted, self.largest)

        return wider

    def received(self, response: HttpResponse) -> None:
        """Keep a response of the user's code, and leave the crawl as much as it asked for."""
        if self.reply:
            return
        self.made = HttpResponse(response.body[: self.largest], response.status)
        self.made.headers = response.headers.copy()
        is_cut = len(response.body) > self.largest or response.sink is not None
        self.made.overflows = response.overflows or is_cut
        if len(response.body) > self._wanted:
            response.body, response.overflows = response.body[: self._wanted], self._wanted > 0


def current() -> Capture | None:
    return _thread.capture


def drain() -> None:
    """Finish reading the reply that is being captured, if any."""
    if (capture := _thread.capture) and capture.reply:
        capture.reply.drain()


@contextmanager
def capturing(largest: int) -> Iterator[Capture]:
    """Capture the request that this thread makes, with up to `largest` bytes of the body."""
    capture = _thread.capture = Capture(largest)
    try:
        yield capture
    finally:
        _thread.capture = None
