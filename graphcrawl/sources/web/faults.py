"""Turns what went wrong with a request into a named reason, and says whether to try again."""

from __future__ import annotations

import http.client
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime

from requests.exceptions import InvalidURL, ProxyError
from urllib3 import exceptions

from graphcrawl.sources.base import Retry
from graphcrawl.sources.web.connections import PrivateAddressError
from graphcrawl.traversal.expansion import FAILED, Attributes, Expansion

TIMEOUT = "timeout"
_PASSING_STATUSES = frozenset({408, 429, *range(500, 600)}) - {501, 505}

# The first kind that is found among an error's causes names it.
_KINDS: list[tuple[type[BaseException] | tuple[type[BaseException], ...], str, bool]] = [
    (PrivateAddressError, "private address", False),
    (ProxyError, "proxy error", True),
    (socket.gaierror, "host not found", False),
    ((UnicodeError, InvalidURL, exceptions.LocationValueError), "invalid host name", False),
    (ssl.SSLCertVerificationError, "tls certificate not valid", False),
    (ConnectionRefusedError, "connection refused", True),
    ((TimeoutError, exceptions.ReadTimeoutError), TIMEOUT, True),
    ((ConnectionError, ssl.SSLEOFError), "connection reset", True),
    (ssl.SSLError, "tls error", False),
    (http.client.IncompleteRead, "cut short", True),
    (exceptions.DecodeError, "bad content encoding", False),
    (http.client.HTTPException, "not an http reply", False),
    (exceptions.ProtocolError, "connection failed", True),
]


def from_error(error: Exception) -> Expansion | Retry:
    causes = list(_causes(error))
    for kind, reason, passing in _KINDS:
        for cause in causes:
            if isinstance(cause, kind):
                failure = Expansion(FAILED, reason)
                dns_may_recover = getattr(cause, "errno", None) == socket.EAI_AGAIN
                return Retry(failure) if passing or dns_may_recover else failure
    raise error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def from_status(status: int, retry_after: str | None, attributes: Attributes) -> Expansion | Retry:
    failure = Expansion(FAILED, f"http {status}", attributes)
    if status not in _PASSING_STATUSES:
        return failure
    pushes_back = status in (429, 503)
    return Retry(failure, pushes_back, _seconds(retry_after) if pushes_back else None)


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After as seconds or as a date. None for anything else, or for a time gone by."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        try:
            seconds = float(retry_after or "")
        except ValueError:
            seconds = parsedate_to_datetime(retry_after or "").timestamp() - time.time()
    return seconds if seconds > 0 else None
