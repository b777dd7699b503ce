"""Turns Ctrl-C, SIGTERM and SIGHUP into a KeyboardInterrupt, raised only between graph updates."""

from __future__ import annotations

import math
import signal
import threading
import time
from types import FrameType
from typing import Any, Self

_DEFAULT_HANDLERS: dict[int, Any] = {signal.SIGINT: signal.default_int_handler} | {
    getattr(signal, name): signal.SIG_DFL for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
}
# `timeout`, `uv run` and a closing terminal each deliver one signal twice.
_ECHO_SECONDS = 0.5


class Interrupt:
    """A signal handler. While `deferring`, a first signal waits for `check`; a second does not."""

    def __init__(self, deferring: bool = False) -> None:
        self.deferring = deferring
        #: The number of the latest signal.
        self.signal: int | None = None
        self._pending = False
        self._received_at = -math.inf

    def __enter__(self) -> Self:
        # Replace only default handlers, so an application's stay and nohup's SIGHUP stays ignored.
        for number, default in _DEFAULT_HANDLERS.items():
            if _on_main_thread() and signal.getsignal(number) is default:
                signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, default in _DEFAULT_HANDLERS.items():
            if _on_main_thread() and signal.getsignal(number) == self._handle:
                signal.signal(number, default)

    def check(self) -> None:
        if self._pending:
            self._pending = False
            raise KeyboardInterrupt

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if (now := time.monotonic()) - self._received_at < _ECHO_SECONDS:
            return
        is_repeat = self.signal is not None
        self.signal, self._received_at = number, now
        if is_repeat or not self.deferring:
            raise KeyboardInterrupt
        self._pending = True


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
