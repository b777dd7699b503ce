"""Lets the HTTP client tell the runner of the current step how far its request has come."""

from __future__ import annotations

import threading
from collections.abc import Callable


class _Listeners(threading.local):
    on_sent: Callable[[], None] | None = None
    on_received: Callable[[], None] | None = None


_listeners = _Listeners()


def listen(on_sent: Callable[[], None] | None, on_received: Callable[[], None]) -> None:
    """Set the listeners of this thread. `on_sent` is called at most once."""
    _listeners.on_sent, _listeners.on_received = on_sent, on_received


def sent() -> None:
    """Say that the request has gone out, which is when its host's delay begins."""
    tell, _listeners.on_sent = _listeners.on_sent, None
    if tell:
        tell()


def received() -> None:
    """Signal that the response has arrived, so that a stopping crawl waits for its parsing."""
    if _listeners.on_received:
        _listeners.on_received()
