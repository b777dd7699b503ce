"""A cache of a function's results, for loops in which `functools.cache` would be too slow."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Memo(dict[K, V]):
    """`memo[key]` is `function(key)`. With `limit` results, it forgets them all and starts again.

    >>> memo = Memo(len, limit=2)
    >>> [memo[word] for word in ("a", "bb", "a", "ccc")], memo
    ([1, 2, 1, 3], {'ccc': 3})
    """

    def __init__(self, function: Callable[[K], V], limit: int | None = None) -> None:
        self._function, self._limit = function, limit

    def __missing__(self, key: K) -> V:
        if len(self) == self._limit:
            self.clear()
        value = self[key] = self._function(key)
        return value
