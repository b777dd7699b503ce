"""Tells the user how a crawl is going: by a bar in a terminal or a notebook, or else by the log."""

from __future__ import annotations

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from graphcrawl.crawler.controls import Events
from graphcrawl.model.expansion import Node
from graphcrawl.util.stderr import safe_stderr
from graphcrawl.util.words import duration

_SLOW_SECONDS = 2.0
_SETTLED_SECONDS = 15.0
_LONG_SECONDS = 600.0
_LONGEST_NAME = 40
_FORMAT = "|{bar:12}| {n_fmt}/{total_fmt} pages in {elapsed}, {remaining} left{postfix}"


def is_interactive() -> bool:
    """Whether stderr is a terminal or the crawl runs in a notebook."""
    return _in_notebook() or bool(sys.stderr and not sys.stderr.closed and sys.stderr.isatty())


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Reporter:
    """Routes progress to the bar, log and listeners. `on_wait` is polled while the loop waits."""

    def __init__(self, events: Events, on_wait: Callable[[], None]) -> None:
        self._events, self._on_wait = events, on_wait
        self._bar: ProgressBar | None = None

    @contextmanager
    def bar(self, max_pages: int | None, is_stored: bool) -> Iterator[None]:
        self._bar = bar = ProgressBar(max_pages, is_stored)
        try:
            yield
        finally:
            self._bar = None
            bar.close()

    def advance(self, pages: int, queued: int) -> None:
        if self._bar:
            self._bar.advance(pages, queued)

    def waiting(self, node: Node, seconds: float, pause: float) -> None:
        self._on_wait()
        if self._bar:
            self._bar.wait(node, seconds, pause)

    def notify(self, message: str) -> None:
        if self._bar:
            self._bar.say(message)
        else:
            logging.getLogger("graphcrawl").warning("%s", message)

    def retrying(self, node: Node, reason: str | None) -> None:
        self._events.emit("retry", node, reason)


class ProgressBar:
    """The progress bar. Its total is the pages known so far, so it grows as links are found."""

    def __init__(self, max_pages: int | None, is_stored: bool) -> None:
        # Without ipywidgets, tqdm.auto warns in a notebook; the text bar works there as it is.
        if _in_notebook() and find_spec("ipywidgets"):
            from tqdm.auto import tqdm
        else:
            from tqdm import tqdm  # type: ignore[assignment]

        self._max_pages, self._stderr = max_pages, safe_stderr()
        self._started = math.inf if is_stored else time.monotonic()
        self._bar: Any = tqdm(
            total=1,
            file=self._stderr,
            bar_format=_FORMAT,
            leave=False,
            miniters=0,
            smoothing=0.05,
            dynamic_ncols=True,
        )

    def advance(self, pages: int, queued: int) -> None:
        known = pages + queued
        self._bar.total = known if self._max_pages is None else min(known, self._max_pages)
        self._bar.postfix = None
        self._bar.update(pages - self._bar.n)
        seconds = time.monotonic() - self._started
        if seconds > _SETTLED_SECONDS and seconds * self._bar.total > _LONG_SECONDS * pages:
            self._started = math.inf
            self.say('This will take a while. With store="site.db" (--store), it could be resumed.')

    def wait(self, node: Node, seconds: float, pause: float) -> None:
        name = str(node)
        if len(name) > _LONGEST_NAME:
            name = "..." + name[-_LONGEST_NAME:]
        if pause >= 1:
            self._bar.postfix = f"pausing {duration(pause)} before {name}"
        elif seconds >= _SLOW_SECONDS:
            self._bar.postfix = f"waiting {seconds:.0f} s for {name}"
        self._bar.update(0)

    def say(self, notice: str) -> None:
        self._bar.write(notice, file=self._stderr)

    def close(self) -> None:
        self._bar.close()
