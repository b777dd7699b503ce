"""The threads that run steps take turns, and give theirs up only to wait.

Left to the GIL they would swap at every system call, which slows a fast crawl by a sixth, and
each would hold a parsed page in memory.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _Thread(threading.local):
    turn: threading.Lock | None = None
    on_sent: Callable[[], None] | None = None
    on_received: Callable[[], None] | None = None


_thread = _Thread()


@contextmanager
def taking(
    turn: threading.Lock, on_sent: Callable[[], None] | None, on_received: Callable[[], None]
) -> Iterator[None]:
    with turn:
        _thread.turn, _thread.on_sent, _thread.on_received = turn, on_sent, on_received
        try:
            yield
        finally:
            _thread.turn = None


def sent() -> None:
    """Say that the request has gone out, which is when its host's delay begins."""
    tell, _thread.on_sent = _thread.on_sent, None
    if tell:
        tell()


def received() -> None:
    """Say that the reply is in, so that a crawl which stops now waits for what is made of it."""
    if _thread.on_received:
        _thread.on_received()


@contextmanager
def waiting() -> Iterator[None]:
    """Wrap whatever may block in a step, so that other steps run meanwhile."""
    turn, _thread.turn = _thread.turn, None
    if turn:
        turn.release()
    try:
        yield
    finally:
        if turn:
            turn.acquire()
            _thread.turn = turn
