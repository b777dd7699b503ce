"""Turns what went wrong with a request into a named reason, and says whether to try again."""

from __future__ import annotations

import errno
import http.client
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from urllib3 import exceptions

from graphcrawl.sources.base import Fault, Retry
from graphcrawl.sources.web.net.connections import PrivateAddressError
from graphcrawl.sources.web.yields import TryAgain
from graphcrawl.traversal.expansion import FAILED, Attributes, Expansion

TIMEOUT = "timeout"
_PASSING_STATUSES = frozenset({429, *range(500, 600)}) - {501, 505}
_NETWORK_DOWN = (errno.ENETUNREACH, errno.ENETDOWN)


def _kinds() -> list[tuple[Any, str, Fault | None]]:
    """The first that is found among an error's causes names it. None: it will not pass."""
    from requests.exceptions import ConnectionError as RequestsConnectionError
    from requests.exceptions import InvalidURL, ProxyError, Timeout

    return [
        (PrivateAddressError, "private address", None),
        (ProxyError, "proxy error", Fault.UNREACHABLE),
        (socket.gaierror, "host not found", Fault.UNREACHABLE),
        ((UnicodeError, InvalidURL, exceptions.LocationValueError), "invalid host name", None),
        (ssl.SSLCertVerificationError, "tls certificate not valid", None),
        (ConnectionRefusedError, "connection refused", Fault.UNREACHABLE),
        ((TimeoutError, exceptions.ReadTimeoutError, Timeout), TIMEOUT, Fault.STRAINED),
        ((ConnectionError, ssl.SSLEOFError), "connection reset", Fault.STRAINED),
        (ssl.SSLError, "tls error", None),
        (http.client.IncompleteRead, "cut short", Fault.PAGE),
        (exceptions.DecodeError, "bad content encoding", None),
        (http.client.HTTPException, "not an http reply", None),
        (
            (exceptions.ProtocolError, exceptions.NewConnectionError, RequestsConnectionError),
            "connection failed",
            Fault.STRAINED,
        ),
    ]


def from_error(error: Exception, connected: bool) -> Expansion | Retry:
    causes = list(_causes(error))
    found = (entry for entry in _kinds() if any(isinstance(cause, entry[0]) for cause in causes))
    # Another error is named by its type alone, since its text could quote a header.
    _, reason, fault = next(found, (None, f"error: {type(error).__name__}", None))
    if fault is None:
        return Expansion(FAILED, reason)
    numbers = {getattr(cause, "errno", None) for cause in causes}
    if numbers & {socket.EAI_AGAIN, *_NETWORK_DOWN}:
        fault = Fault.OFFLINE
    elif fault is Fault.STRAINED and not connected:
        fault = Fault.UNREACHABLE
    no_such_name = reason == "host not found" and fault is not Fault.OFFLINE
    return Retry(Expansion(FAILED, reason), fault=fault, final=no_such_name)


def is_unknown(answer: Expansion | Retry) -> bool:
    return isinstance(answer, Expansion) and str(answer.reason).startswith("error:")


def from_user(asked: TryAgain) -> Retry:
    return Retry(Expansion(FAILED, str(asked)), True, asked.after, Fault.STRAINED)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def from_status(status: int, retry_after: str | None, attributes: Attributes) -> Expansion | Retry:
    failure = Expansion(FAILED, f"http {status}", attributes)
    if status not in _PASSING_STATUSES:
        return failure
    pushes_back = status in (429, 503)
    fault = Fault.STRAINED if status in (429, 502, 503, 504) else Fault.PAGE
    return Retry(failure, pushes_back, seconds_until(retry_after) if pushes_back else None, fault)


def seconds_until(retry_after: str | None) -> float | None:
    """Retry-After as seconds or as a date. None for anything else, or for a time gone by."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        try:
            seconds = float(retry_after or "")
        except ValueError:
            seconds = parsedate_to_datetime(retry_after or "").timestamp() - time.time()
    return seconds if seconds > 0 else None
