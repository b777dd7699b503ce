"""Turns what went wrong with a request into a named reason, and says whether to try again."""

from __future__ import annotations

import errno
import http.client
import socket
import ssl
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from urllib3 import exceptions
from urllib3.util.ssl_match_hostname import CertificateError

from graphcrawl.http.connections import PrivateAddressError
from graphcrawl.http.decoding import BAD_ENCODING
from graphcrawl.http.parsing import BadReplyError
from graphcrawl.model.expansion import FAILED, Attributes, Expansion
from graphcrawl.model.reasons import UNKNOWN_ERROR, Reason
from graphcrawl.model.task import Fault, Retry

TIMEOUT = "timeout"
_TRANSIENT_STATUSES = frozenset({408, 429, *range(500, 600)}) - {501, 505}
_NETWORK_DOWN = (errno.ENETUNREACH, errno.ENETDOWN)
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
# The faults that guarantee that a request did not reach the server.
_UNSENT = (Fault.UNREACHABLE, Fault.OFFLINE, Fault.SHORTAGE)
_WRONG_NAME = "tls certificate for another name"
# By OpenSSL's X509_V_ERR codes. It cannot tell a missing intermediate from an unknown authority.
_CERTIFICATES = {
    10: "tls certificate expired",
    18: "tls certificate self-signed",
    **dict.fromkeys((2, 19, 20, 21), "tls certificate chain incomplete or untrusted"),
    **dict.fromkeys((62, 64), _WRONG_NAME),
}


def _kinds() -> list[tuple[Any, str, Fault | None]]:
    """(exception types, reason, fault) in order of precedence. A fault of None is permanent."""

    def of_requests(name: str) -> Any:
        # Do not import requests: files may have run out, and if unimported it raised nothing.
        return getattr(sys.modules.get("requests.exceptions"), name, ())

    bad_names = UnicodeError, of_requests("InvalidURL"), exceptions.LocationValueError
    timeouts = TimeoutError, exceptions.ReadTimeoutError, of_requests("Timeout")
    others = exceptions.ProtocolError, exceptions.NewConnectionError, of_requests("ConnectionError")
    return [
        (PrivateAddressError, "private address", None),
        ((exceptions.ProxyError, of_requests("ProxyError")), "proxy error", Fault.UNREACHABLE),
        (socket.gaierror, "host not found", Fault.UNREACHABLE),
        (bad_names, "invalid host name", None),
        (ssl.SSLCertVerificationError, "tls certificate not valid", None),
        (CertificateError, _WRONG_NAME, None),
        (ConnectionRefusedError, "connection refused", Fault.UNREACHABLE),
        (timeouts, TIMEOUT, Fault.OVERLOADED),
        ((ConnectionError, ssl.SSLEOFError), "connection reset", Fault.OVERLOADED),
        (ssl.SSLError, "tls error", None),
        (http.client.IncompleteRead, "cut short", Fault.PAGE),
        (exceptions.DecodeError, BAD_ENCODING, None),
        (http.client.HTTPException, "not an http reply", None),
        (others, "connection failed", Fault.OVERLOADED),
    ]


def from_error(
    error: Exception, connected: bool, may_have_acted: bool = False
) -> Expansion | Retry:
    """The answer for an exception: a failure if it is permanent, or else a `Retry`.

    `may_have_acted` says that a request such as a POST may have reached the server.
    """
    reason, fault = _name(error)
    if fault is None:
        return Expansion(FAILED, reason)
    numbers = {getattr(cause, "errno", None) for cause in _causes(error)}
    if fault is not Fault.SHORTAGE and numbers & {socket.EAI_AGAIN, *_NETWORK_DOWN}:
        fault = Fault.OFFLINE
    elif fault is Fault.OVERLOADED and not connected:
        fault = Fault.UNREACHABLE
    no_such_name = reason == "host not found" and fault is not Fault.OFFLINE
    if may_have_acted and fault in _UNSENT:
        fault = Fault.PAGE if fault is Fault.SHORTAGE else Fault.OVERLOADED
    return Retry(Expansion(FAILED, reason), fault=fault, final=no_such_name)


def _name(error: Exception) -> tuple[str, Fault | None]:
    if is_shortage(error):
        return "out of open files or memory", Fault.SHORTAGE
    if isinstance(error, ModuleNotFoundError) and error.name == "socks":
        return "socks proxy needs pysocks", None
    causes = list(_causes(error))
    for kind, reason, fault in _kinds():
        for cause in causes:
            if not isinstance(cause, kind):
                continue
            if isinstance(cause, BadReplyError):
                return str(cause), fault
            return _CERTIFICATES.get(getattr(cause, "verify_code", 0), reason), fault
    # Another error is named by its type alone, since its text could quote a header.
    return str(Reason(UNKNOWN_ERROR, type(error).__name__)), None


def is_shortage(error: Exception) -> bool:
    """Whether this machine ran out of open files or memory."""
    for cause in _causes(error):
        # The resolver and OpenSSL number their errors in their own ways.
        if isinstance(cause, socket.gaierror):
            found = cause.errno == socket.EAI_MEMORY
        elif isinstance(cause, ssl.SSLError):
            found = getattr(cause, "reason", None) == "MALLOC_FAILURE"
        else:
            found = isinstance(cause, MemoryError) or getattr(cause, "errno", None) in _SHORTAGES
        if found:
            return True
    return False


def is_unknown(answer: Expansion | Retry) -> bool:
    return isinstance(answer, Expansion) and Reason.parse(answer.reason).code == UNKNOWN_ERROR


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        # urllib3 sometimes passes the cause only as an argument.
        wrapped = (each for each in error.args if isinstance(each, BaseException))
        error = error.__cause__ or error.__context__ or next(wrapped, None)


def from_status(
    status: int, retry_after: str | None, attributes: Attributes, date: str | None = None
) -> Expansion | Retry:
    failure = Expansion(FAILED, f"http {status}", attributes)
    if status not in _TRANSIENT_STATUSES:
        return failure
    pushes_back = status in (429, 503)
    fault = Fault.OVERLOADED if status in (429, 502, 503, 504) else Fault.PAGE
    after = seconds_until(retry_after, date) if pushes_back else None
    return Retry(failure, pushes_back, after, fault)


def seconds_until(retry_after: str | None, date: str | None = None) -> float | None:
    """Retry-After as seconds or as a date. None for anything else, or for a time gone by.

    A date counts from `date`, the reply's Date header, since the server's clock may be wrong.
    """
    try:
        seconds = float(retry_after or "")
    except ValueError:
        seconds = _timestamp(retry_after) - (_timestamp(date) or time.time())
    return seconds if seconds > 0 else None


def _timestamp(date: str | None) -> float:
    """An HTTP date in seconds since 1970, or 0 if it is no date."""
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date or ""):
            return max(float(mktime_tz(parts)), 0)
    return 0
