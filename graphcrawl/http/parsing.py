"""The parser of HTTP/1 replies, which every connection uses.

It is as lenient as Chromium. llhttp and http.client each refuse or misread replies that work in a
browser, so that their sites' owners never learn of the defect.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from http.client import BadStatusLine, HTTPException, IncompleteRead, RemoteDisconnected

from urllib3 import HTTPHeaderDict

from graphcrawl.http.messages import TOKEN

_LONGEST_HEAD = 256 * 1024
_LONGEST_CHUNK_LINE = 16 * 1024
_BAD_CHUNK = "bad chunked encoding"
_BLANK = (b"\r\n", b"\n")
_LINE_END = re.compile(rb"\n")
_HEAD_END = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(r"(?is).{0,4}?HTTP(?:/(\d\.\d))?[^ \r\n]*+ *+(\d{0,9}) *+([^\r\n]*)")
# A line that is no header does not match, and so is passed over.
_HEADER = re.compile(rf"\n({TOKEN})[ \t]*+:(.*)")
_FOLD = re.compile(r"(?<!\n)\n++[ \t]++")
_FRAMING = ("connection", "content-encoding", "content-length", "transfer-encoding")
_LENGTH = re.compile(r"[0-9]{1,18}")
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]++)[ \t]*+(?:;.*+)?\r?\n")
_NEXT_CHUNK_SIZE = re.compile(rb"\r?\n" + _CHUNK_SIZE.pattern)


class BadReplyError(HTTPException):
    """A malformed response. Its message becomes the page's failure reason."""


class Reply:
    """Reads a reply's head at once, and its body on demand."""

    def __init__(self, receive: Callable[[], bytes], method: str) -> None:
        """`receive` gives the connection's next bytes, or none at its end."""
        self._receive = receive
        # What was last received, and how far it has been read.
        self._data, self._at = b"", 0
        self._read_head()
        while 100 <= self.status < 200:
            self._read_head()
        is_old = self.version < "1.1"
        transfer = self._framing.get("transfer-encoding", [])
        self._is_chunked = not is_old and "chunked" in transfer
        names = self._framing.get("content-encoding", []) + transfer
        #: The body's compressions, in the order that they were applied.
        self.codings = [name for name in names if name not in ("", "identity", "chunked")]
        #: The bytes in the body. None if it is chunked, or ends when the connection does.
        self.length = self._content_length()
        if method == "HEAD" or self.status in (204, 205, 304):
            self.length, self._is_chunked = 0, False
        self.is_redirect = self.status in (301, 302, 303, 307, 308) and "Location" in self.headers
        if self.is_redirect:
            self._keep_one("Location", self.headers.getlist("Location"))
        connection = self._framing.get("connection", ())
        #: Whether the connection can take another request, once the body has been read.
        self.keeps_alive = (
            ("keep-alive" in connection if is_old else "close" not in connection)
            and (self._is_chunked or self.length is not None)
            and self.status not in (204, 205)  # some servers send a body after all
        )
        self.is_whole = False
        if self.length == 0:
            self._finish()

    def _finish(self) -> None:
        # Bytes beyond the body's end mean that more may follow, ahead of the next reply.
        self.keeps_alive &= self._at == len(self._data)
        self._data, self._at, self.is_whole = b"", 0, True

    def _read_head(self) -> None:
        while (first := self._through(_LINE_END, _LONGEST_HEAD)) in _BLANK:
            pass
        if not first:
            raise RemoteDisconnected("")
        if not (start := _STATUS_LINE.match(first.decode("latin-1"))):
            raise BadStatusLine("")
        self.version, self.status, self.phrase = start[1] or "1.0", int(start[2] or 200), start[3]
        self._at -= 1  # the status line's newline may begin the blank line
        head = (first[:-1] + self._through(_HEAD_END, _LONGEST_HEAD)).decode("latin-1")
        if len(head) > _LONGEST_HEAD:
            raise BadReplyError("headers too large")
        if not head.endswith("\n"):
            raise IncompleteRead(b"")
        if "\0" in head:
            raise BadReplyError("not an http reply")
        # A redirect needs no blank line after its headers, but a page without one was cut short.
        self._has_blank_line = head.endswith(("\n\r\n", "\n\n"))
        head = head.replace("\r", "\n")  # either one ends a line
        if "\n " in head or "\n\t" in head:
            head = _FOLD.sub(" ", head)
        self.headers = headers = HTTPHeaderDict()
        # The comma-separated values of the headers that say how to read the body, in lower case.
        self._framing: dict[str, list[str]] = {}
        for name, value in _HEADER.findall(head):
            headers.add(name, value.strip(" \t"))
            if (name := name.lower()) in _FRAMING:
                values = self._framing.setdefault(name, [])
                values += map(str.strip, value.lower().split(","))

    def _content_length(self) -> int | None:
        """The body's length, or None. An invalid header is deleted, so others can trust it."""
        values = [] if self._is_chunked else self._framing.get("content-length", [])
        self._keep_one("Content-Length", values)
        if values and _LENGTH.fullmatch(values[0]):
            return int(values[0])
        if "content-length" in self._framing:
            del self.headers["Content-Length"]
        return None

    def _keep_one(self, name: str, values: list[str]) -> None:
        if len(values) > 1:
            if len(set(values)) > 1:
                raise BadReplyError("conflicting headers")
            self.headers[name] = values[0]

    def body(self) -> Iterator[bytes]:
        """The body without its framing, and still compressed."""
        if self._is_chunked:
            yield from self._chunks()
        elif self.length is not None:
            yield from self._exactly(self.length)
        elif self._has_blank_line:
            while data := self._some(sys.maxsize):
                yield data
        else:
            raise IncompleteRead(b"")
        self._finish()

    def _exactly(self, size: int) -> Iterator[bytes]:
        while size:
            if not (data := self._some(size)):
                raise IncompleteRead(b"")
            size -= len(data)
            yield data

    def _chunks(self) -> Iterator[bytes]:
        size = self._chunk_size()
        while size:
            # Yield all the complete chunks in the buffer as one piece.
            data, at, pieces = self._data, self._at, []
            view = memoryview(data)
            while 0 < size < len(data) and (found := _NEXT_CHUNK_SIZE.match(data, at + size)):
                pieces.append(view[at : at + size])
                at, size = found.end(), int(found[1], 16)
            self._at = at
            yield b"".join(pieces)
            if not size:
                break
            yield from self._exactly(size)
            if self._chunk_line() not in _BLANK:
                raise BadReplyError(_BAD_CHUNK)
            size = self._chunk_size()
        while self._through(_LINE_END, _LONGEST_CHUNK_LINE) not in (*_BLANK, b""):
            pass  # a trailer

    def _chunk_size(self) -> int:
        if not (found := _CHUNK_SIZE.fullmatch(self._chunk_line())):
            raise BadReplyError(_BAD_CHUNK)
        return int(found[1], 16)

    def _chunk_line(self) -> bytes:
        line = self._through(_LINE_END, _LONGEST_CHUNK_LINE)
        if not line.endswith(b"\n") and len(line) <= _LONGEST_CHUNK_LINE:
            raise IncompleteRead(b"")
        return line

    def _some(self, most: int) -> bytes:
        if self._at == len(self._data):
            self._data, self._at = self._receive(), 0
        data = self._data[self._at : self._at + most]
        self._at += len(data)
        return data

    def _through(self, end: re.Pattern[bytes], limit: int) -> bytes:
        """Read up to and including `end`. The result lacks `end` at EOF, or after `limit` bytes."""
        if self._at == len(self._data):
            self._data, self._at = self._receive(), 0
        if not (found := end.search(self._data, self._at)):
            data = bytearray(self._data[self._at :])
            while not found and len(data) <= limit and (more := self._receive()):
                data += more
                found = end.search(data, max(len(data) - len(more) - 2, 0))
            self._data, self._at = bytes(data), 0
        start, self._at = self._at, found.end() if found else len(self._data)
        return self._data[start : self._at]
