"""Messages for the user. A stderr that is closed or full must never end a crawl."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any, TextIO


class SafeStream:
    """Wraps a text stream, ignoring errors in writing to it."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream: Any = stream or open(os.devnull, "w")  # noqa: SIM115

    def write(self, text: str) -> int:
        with suppress(OSError, ValueError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError, ValueError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # or click would bypass this wrapper
            raise AttributeError(name)
        return getattr(self._stream, name)


def safe_stderr() -> Any:
    return SafeStream(sys.stderr)


def say(message: object) -> None:
    print(message, file=safe_stderr(), flush=True)
