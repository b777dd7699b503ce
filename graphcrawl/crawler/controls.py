"""The events that a running crawl emits, and its thread-safe controls: pause, stop and add."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from graphcrawl.crawler.interrupt import Interrupt
from graphcrawl.model.errors import SettingError, blaming, brief
from graphcrawl.model.expansion import Node
from graphcrawl.traversal.core import Visit
from graphcrawl.util.sequences import listed

EVENTS = ("start", "visit", "error", "retry", "drained", "finish")
_PAUSE_TICK = 0.02


@dataclass(frozen=True, slots=True)
class Event:
    """What a listener receives. `name` is start, visit, error, retry, drained or finish."""

    name: str
    #: The `Crawler` that emitted the event.
    crawler: Any
    #: The node concerned, for visit, error and retry events.
    node: Node | None = None
    #: Why the node failed, for error and retry events.
    reason: str | None = None
    #: The committed visit, for visit and error events.
    visit: Visit | None = None


Listener: TypeAlias = Callable[[Event], object]
Listeners: TypeAlias = Mapping[str, Listener | Iterable[Listener]]


@dataclass(frozen=True, slots=True)
class Queues:
    """How much work waits at each stage of a running crawl."""

    #: Nodes in the frontier: discovered, but not yet visited.
    queued: int
    #: Requests that wait for their host, or are in flight.
    fetching: int
    #: Pages that are fetched but not yet added to the graph, and the size of their items.
    fetched: int
    waiting_bytes: int


class Events:
    def __init__(self, crawler: Any, listeners: Listeners | None) -> None:
        self._crawler = crawler
        self._listeners: dict[str, list[Listener]] = {}
        for name, given in (listeners or {}).items():
            for listener in listed(given):
                self.listen(name, listener)

    def listen(self, name: str, listener: Listener) -> None:
        if name not in EVENTS:
            raise SettingError(f"the events are {', '.join(EVENTS)}; there is no {brief(name)}")
        self._listeners.setdefault(name, []).append(listener)

    def emit(self, name: str, *details: Any) -> None:
        for listener in self._listeners.get(name, ()):
            event = Event(name, self._crawler, *details)
            with blaming(f"a listener for {name}", event.node or "the crawl"):
                listener(event)


class EndedError(Exception):
    """Ends the crawl early. Its argument is the reason: "stopped" or "max_time"."""


class Controls:
    """Requests to pause, stop or add seeds. Any thread sets them; the loop acts between commits."""

    def __init__(self) -> None:
        self.additions: deque[tuple[list[Any], bool]] = deque()
        self.stop = False
        self.paused_until = -math.inf
        self.deadline = math.inf
        self.interrupt = Interrupt()

    @property
    def paused(self) -> bool:
        return time.monotonic() < self.paused_until and not self.stop

    def check(self) -> None:
        """Raise if the crawl must end, and wait while it is paused."""
        while True:
            self.interrupt.check()
            if self.stop:
                raise EndedError("stopped")
            if (now := time.monotonic()) >= self.deadline:
                raise EndedError("max_time")
            if now >= self.paused_until:
                return
            time.sleep(_PAUSE_TICK)
