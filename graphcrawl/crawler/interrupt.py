"""Holds Ctrl-C back until the graph is whole."""

from __future__ import annotations

import signal
import threading
from types import FrameType


class Interrupt:
    """While `deferring`, the first Ctrl-C waits for `check`. A second one does not wait."""

    def __init__(self) -> None:
        self.deferring = False
        self._pending = False

    def install(self) -> None:
        # An application's own handler is its own business.
        if _on_main_thread() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._handle)

    def uninstall(self) -> None:
        if _on_main_thread() and signal.getsignal(signal.SIGINT) == self._handle:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def check(self) -> None:
        if self._pending:
            self._pending = False
            raise KeyboardInterrupt

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._pending or not self.deferring:
            raise KeyboardInterrupt
        self._pending = True


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
