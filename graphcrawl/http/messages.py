"""An HTTP request and its response, as middleware and downloaders see them."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO, Any, TypeAlias

from urllib3 import HTTPHeaderDict

from graphcrawl.model.errors import SettingError

CHUNK = 256 * 1024
#: The pattern of a method, or of a header's name.
TOKEN = r"[0-9A-Za-z!#$%&'*+.^_`|~-]++"
_VALUE = re.compile(r"[\t -~\xa0-\xff]*")
_QUOTED = re.compile(r'"[^"]*+"?')
_MEDIA_TYPE = re.compile(r"(?:^|,)[ \t]*+([^ \t,;(/]*+/[^ \t,;(]*+)")
_UNKNOWN_TYPES = ("*/*", "unknown/unknown", "application/unknown")


@lru_cache(maxsize=32)
def media_type(content_type: str) -> str:
    """The type that a browser takes from Content-Type: the last one, if the header is repeated.

    >>> media_type("text/plain, Text/HTML charset=UTF-8"), media_type("html")
    ('text/html', '')
    """
    found = _MEDIA_TYPE.findall(_QUOTED.sub("", content_type.lower()))
    return sys.intern(next((each for each in reversed(found) if each not in _UNKNOWN_TYPES), ""))


def merged(*headers: Mapping[str, str]) -> dict[str, str]:
    """Headers with each name once, whatever its case. The last value wins."""
    return dict({pair[0].lower(): pair for each in headers for pair in each.items()}.values())


def checked(kind: str, pairs: Mapping[Any, Any]) -> dict[str, str]:
    """Validate the user's headers or cookies, as `kind` says. An error never shows a value."""
    for name, value in pairs.items():
        if not (isinstance(name, str) and re.fullmatch(TOKEN, name)):
            raise SettingError(f"a {kind} has a name that HTTP does not allow")
        if not (isinstance(value, str) and _VALUE.fullmatch(value.strip())):
            raise SettingError(f"the {kind} {name} must be one line of Latin-1 text")
    spell = str.title if kind == "header" else str
    return {spell(name): value.strip() for name, value in pairs.items()}


@dataclass(slots=True)
class HttpRequest:
    """An HTTP request, as middleware and downloaders receive it. They may change its fields."""

    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = field(default=None, repr=False)


class HttpResponse:
    """An HTTP response, as middleware and downloaders return it.

    A `str` body is encoded as UTF-8, and is HTML unless `headers` give another Content-Type.
    """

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
        """The Content-Type in lower case without its parameters, such as "text/html"; or ""."""
        return media_type(self.headers.get("Content-Type", ""))

    def set_text(self, text: str) -> None:
        """Replace the body, and say that it is UTF-8."""
        self.body = text.encode(errors="replace")
        self.headers["Content-Type"] = f"{self.media_type or 'text/html'}; charset=utf-8"

    def read(self, chunks: Iterable[bytes], limit: int) -> None:
        """Read `chunks` into `body` or `sink`, up to `limit` bytes. Set `overflows` if cut."""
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
#: A function of the request and of `send`, which sends it and returns the response.
Middleware: TypeAlias = Callable[[HttpRequest, Downloader], HttpResponse]
