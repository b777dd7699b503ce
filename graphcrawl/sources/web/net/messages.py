"""An HTTP request and its response, as middleware and downloaders see them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import IO, TypeAlias

from urllib3 import HTTPHeaderDict

CHUNK = 256 * 1024
#: Reading an unwanted body this small costs less than a new connection.
WORTH_DRAINING = 64 * 1024


@dataclass(slots=True)
class HttpRequest:
    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = field(default=None, repr=False)


class HttpResponse:
    """A `str` body is sent as UTF-8 HTML unless `headers` say otherwise."""

    __slots__ = ("body", "headers", "overflows", "sink", "status")

    def __init__(
        self, body: bytes | str = b"", status: int = 200, headers: Mapping[str, str] | None = None
    ) -> None:
        self.status = status
        self.headers = headers if isinstance(headers, HTTPHeaderDict) else HTTPHeaderDict(headers)
        self.body = b""
        if isinstance(body, str):
            self.set_text(body)
        else:
            self.body = body
        #: Whether the body went on past its limit, and was cut there.
        self.overflows = False
        #: Where the body goes instead of `body`, if it is to be saved.
        self.sink: IO[bytes] | None = None

    @property
    def media_type(self) -> str:
        # A repeated header arrives joined by commas.
        value = self.headers.get("Content-Type", "")
        return sys.intern(value.replace(",", ";").partition(";")[0].strip().lower())

    def set_text(self, text: str) -> None:
        """Replace the body, and say that it is UTF-8."""
        self.body = text.encode(errors="replace")
        self.headers["Content-Type"] = f"{self.media_type or 'text/html'}; charset=utf-8"

    def read(self, chunks: Iterable[bytes], limit: int) -> None:
        kept: list[bytes] = []
        keep = self.sink.write if self.sink else kept.append
        for chunk in chunks:
            keep(chunk[:limit])
            if (limit := limit - len(chunk)) < 0:
                self.overflows = True
                break
        self.body = b"".join(kept)


#: How many bytes of a reply's body are wanted.
Limit: TypeAlias = Callable[[HttpResponse], int]
Downloader: TypeAlias = Callable[[HttpRequest], HttpResponse]
#: Gets the request, and the function that would send it.
Middleware: TypeAlias = Callable[[HttpRequest, Downloader], HttpResponse]
