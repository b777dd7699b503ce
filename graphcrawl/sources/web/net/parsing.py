"""The parser of HTTP/1 replies, which every connection uses.

It is as lenient as Chromium. llhttp and http.client each refuse or misread replies that work in a
browser, so that their sites' owners never learn of the defect.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from http.client import BadStatusLine, HTTPException, IncompleteRead, RemoteDisconnected
from io import BufferedReader

from urllib3 import HTTPHeaderDict

from graphcrawl.sources.web.net.messages import CHUNK, TOKEN

_LONGEST_HEAD = 256 * 1024
_LONGEST_CHUNK_LINE = 16 * 1024
_BLANK = (b"\r\n", b"\n")
_STATUS_LINE = re.compile(r"(?is).{0,4}?HTTP(?:/(\d\.\d))?[^ \r\n]*+ *+(\d{0,9}) *+([^\r\n]*)")
# A line that is no header does not match, and so is passed over.
_HEADER = re.compile(rf"[\r\n]({TOKEN})[ \t]*+:([^\r\n]*+(?:[\r\n]++[ \t][^\r\n]*+)*+)")
_FOLD = re.compile(r"[\r\n]+[ \t]*")
_LENGTH = re.compile(r"[0-9]{1,18}")
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]++)[ \t]*+(?:;.*+)?\r?\n")


class BadReplyError(HTTPException):
    """A reply that cannot be read. Its message is the page's reason."""


class Reply:
    """Reads a reply's head at once, and its body on demand."""

    def __init__(self, stream: BufferedReader, method: str) -> None:
        self._stream = stream
        self._read_head()
        while 100 <= self.status < 200:
            self._read_head()
        is_old = self.version < "1.1"
        self._is_chunked = not is_old and "chunked" in self.tokens("Transfer-Encoding")
        #: The bytes in the body. None if it is chunked, or ends when the connection does.
        self.length = self._content_length()
        if method == "HEAD" or self.status in (204, 205, 304):
            self.length, self._is_chunked = 0, False
        self.is_redirect = self.status in (301, 302, 303, 307, 308) and "Location" in self.headers
        if self.is_redirect:
            self._keep_one("Location", self.headers.getlist("Location"))
        connection = self.tokens("Connection")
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
        if not self.is_whole:
            # Bytes beyond the body's end mean that more may follow, ahead of the next reply.
            self.keeps_alive &= self._stream.tell() == self._stream.raw.tell()
            self._stream.close()
            self.is_whole = True

    def tokens(self, name: str) -> list[str]:
        """The comma-separated values of a header, in lower case."""
        lines = self.headers.getlist(name)
        return [each.strip(" \t") for line in lines for each in line.lower().split(",")]

    def _read_head(self) -> None:
        readline = self._stream.readline
        first = readline(_LONGEST_HEAD)
        while first in _BLANK:
            first = readline(_LONGEST_HEAD)
        if not first:
            raise RemoteDisconnected("")
        if not (start := _STATUS_LINE.match(first.decode("latin-1"))):
            raise BadStatusLine("")
        self.version, self.status, self.phrase = start[1] or "1.0", int(start[2] or 200), start[3]
        lines, room = [first], _LONGEST_HEAD - len(first)
        while (line := readline(room)) and line not in _BLANK:
            lines.append(line)
            room -= len(line)
        if not (line or room):
            raise BadReplyError("headers too large")
        if not lines[-1].endswith(b"\n"):
            raise IncompleteRead(b"")
        # A redirect needs no blank line after its headers, but a page without one was cut short.
        self._has_blank_line = bool(line)
        if "\0" in (head := b"".join(lines).decode("latin-1")):
            raise BadReplyError("not an http reply")
        self.headers = HTTPHeaderDict()
        for name, value in _HEADER.findall(head, start.end()):
            unfolded = value if value.isprintable() else _FOLD.sub(" ", value)
            self.headers.add(name, unfolded.strip(" \t"))

    def _content_length(self) -> int | None:
        """The header is left only if it holds, so that later readers can trust it."""
        values = [] if self._is_chunked else self.tokens("Content-Length")
        self._keep_one("Content-Length", values)
        if values and _LENGTH.fullmatch(values[0]):
            return int(values[0])
        self.headers.discard("Content-Length")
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
            while data := self._stream.read1(CHUNK):
                yield data
        else:
            raise IncompleteRead(b"")
        self._finish()

    def _exactly(self, size: int) -> Iterator[bytes]:
        while size:
            if not (data := self._stream.read1(min(size, CHUNK))):
                raise IncompleteRead(b"")
            size -= len(data)
            yield data

    def _chunks(self) -> Iterator[bytes]:
        while found := _CHUNK_SIZE.fullmatch(self._chunk_line()):
            if not (size := int(found[1], 16)):
                while self._stream.readline(_LONGEST_CHUNK_LINE) not in (*_BLANK, b""):
                    pass  # a trailer
                return
            yield from self._exactly(size)
            if self._chunk_line() not in _BLANK:
                break
        raise BadReplyError("bad chunked encoding")

    def _chunk_line(self) -> bytes:
        line = self._stream.readline(_LONGEST_CHUNK_LINE)
        if not line.endswith(b"\n") and len(line) < _LONGEST_CHUNK_LINE:
            raise IncompleteRead(b"")
        return line
