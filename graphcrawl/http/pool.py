"""Idle connections, kept for later requests within the process's limit on open files."""

from __future__ import annotations

import os
import threading
import time
from collections import OrderedDict

from graphcrawl.http.connections import Guarded

_MOST_IDLE = 1024
_SPARE_SECONDS = 1.0


class Pool:
    def __init__(self) -> None:
        open_files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else -1
        self._room = min(open_files // 4, _MOST_IDLE) if open_files > 0 else _MOST_IDLE
        # By origin, each with the time that it became idle. The least recently used come first.
        self._idle: OrderedDict[str, list[tuple[Guarded, float]]] = OrderedDict()
        self._lock = threading.Lock()  # middleware runs on several threads at once

    def take(self, origin: str) -> Guarded | None:
        with self._lock:
            while origin in self._idle:
                if (connection := self._remove(origin, -1)).is_connected:
                    return connection
                connection.close()
        return None

    def keep(self, origin: str, connection: Guarded) -> None:
        with self._lock:
            now = time.monotonic()
            (idle := self._idle.setdefault(origin, [])).append((connection, now))
            self._idle.move_to_end(origin)
            self._room -= 1
            if now - idle[0][1] > _SPARE_SECONDS:  # more connections than are needed
                self._remove(origin, 0).close()
            if self._room < 0:
                self._remove(next(iter(self._idle)), 0).close()

    def clear(self) -> None:
        with self._lock:
            while self._idle:
                self._remove(next(iter(self._idle)), -1).close()

    def _remove(self, origin: str, index: int) -> Guarded:
        connection, _ = self._idle[origin].pop(index)
        if not self._idle[origin]:
            del self._idle[origin]
        self._room += 1
        return connection
