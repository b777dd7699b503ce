"""The settings of a crawl over HTTP."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from graphcrawl import __version__
from graphcrawl.errors import SettingError, check_count, check_seconds
from graphcrawl.sources.base import Reader, Source, listed
from graphcrawl.sources.web.reader import WebReader

Patterns: TypeAlias = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]


@dataclass(frozen=True, kw_only=True)
class Web(Source):
    """Websites as a source. The scope is the seeds' sites, and robots.txt is obeyed.

    include, exclude  regular expressions searched for in each URL; seeds are exempt
    delay             seconds between requests to a host (0.25; on loopback, 0)
    per_host          connections to a host (2; on loopback, 8)
    timeout           seconds for one request in all, from connecting to the last byte
    retries           further tries after a timeout, a reset, a 429 or a 5xx
    max_bytes         the largest page, after decompression
    user_agent        its first word picks the group in robots.txt
    count_words       words to count in each page's text, so that a replay can use `scores.Topic`
    """

    include: Patterns = ()
    exclude: Patterns = ()
    delay: float | None = None
    per_host: int | None = None
    timeout: float = 30.0
    retries: int = 2
    max_bytes: int = 32 * 1024 * 1024
    user_agent: str = f"graphcrawl/{__version__}"
    count_words: str | Iterable[str] = ()

    def __post_init__(self) -> None:
        if self.delay is not None:
            check_seconds("delay", self.delay)
        if self.per_host is not None:
            check_count("per_host", self.per_host, 1)
        check_seconds("timeout", self.timeout, zero=False)
        check_count("retries", self.retries)
        check_count("max_bytes", self.max_bytes, 1)
        if not re.fullmatch(r"[!-~][ -~]*", self.user_agent):
            raise SettingError(f"user_agent must be a line of ASCII, not {self.user_agent!r}")
        self._patterns  # noqa: B018 (a bad pattern is refused now, not in mid-crawl)

    @cached_property
    def _patterns(self) -> tuple[list[re.Pattern[str]], list[re.Pattern[str]]]:
        return _compile("include", self.include), _compile("exclude", self.exclude)

    def admits(self, url: str) -> bool:
        include, exclude = self._patterns
        if include and not any(pattern.search(url) for pattern in include):
            return False
        return not any(pattern.search(url) for pattern in exclude)

    def open(self, seeds: Any) -> Reader:
        return WebReader(self, seeds)


def _compile(name: str, patterns: Patterns) -> list[re.Pattern[str]]:
    compiled = []
    for pattern in listed(patterns or ()):
        try:
            compiled.append(re.compile(pattern))
        except (re.error, TypeError) as error:
            raise SettingError(
                f"{name} takes regular expressions, and {pattern!r} is not one: {error}"
            ) from None
    return compiled
