"""What a remote worker has of its own: its spider file and its environment."""

from __future__ import annotations

import os
from collections.abc import Iterator
from types import CodeType
from typing import Any

from graphcrawl.codec.user_code import UserCode
from graphcrawl.codec.veil import SHORT, Veil, looks_secret
from graphcrawl.errors import SettingError
from graphcrawl.sources.base import listed

# These look like secrets by their names, and are none.
_PLACES = ("PWD", "OLDPWD")


class Holdings:
    def __init__(self, spider: dict[str, Any]) -> None:
        """`spider` holds the top-level names of its file."""
        self._spider = spider
        web = spider.get("WEB")
        roots = [getattr(web, name, None) for name in ("handler", "on_error", "downloader")]
        roots += [*listed(getattr(web, "middleware", ())), *spider.values()]
        self._own = [each for each in roots if callable(each)]

    def find(self, name: str, digest: str) -> Any:
        """The function or class that the leader calls `name`, preferably with the same code."""
        found = [each for each in self._own if UserCode.name_of(each) == name]
        if not found:
            lack = "its spider file has none" if self._spider else "it was given no --spider"
            raise SettingError(f"the crawl uses {name}, and {lack}")
        return next((each for each in found if UserCode([each]).digest == digest), found[0])

    def veil(self, salt: str, leaders: dict[str, str]) -> Veil:
        """`leaders` has the hash of each secret that the leader will refer to, by its name."""
        hidden = [v for k, v in os.environ.items() if looks_secret(k) and k not in _PLACES]
        hidden += [v for k, v in self._spider.items() if looks_secret(k) and isinstance(v, str)]
        hidden = [each for each in hidden if len(each) >= SHORT]
        known = [*os.environ.values(), *self._constants()]
        if web := self._spider.get("WEB"):
            known += web.secrets().values()
        # NAME:PASSWORD and NAME=VALUE are how the command line takes them.
        known += [each.partition(mark)[2] for each in known for mark in ":="]
        known = [each.strip() for each in known]
        finder = Veil(salt, (), known)
        if missing := [name for name, digest in leaders.items() if not finder.has(digest)]:
            raise SettingError(
                f"{missing[0]} cannot travel through Redis; put it in the worker's environment"
            )
        hidden += [each for each in known if leaders and finder.hash(each) in leaders.values()]
        return Veil(salt, hidden, known)

    def _constants(self) -> Iterator[str]:
        yield from (each for each in self._spider.values() if isinstance(each, str))
        for function in UserCode(self._own).functions:
            yield from _strings(function.__code__.co_consts)


def _strings(constants: tuple[Any, ...]) -> Iterator[str]:
    for each in constants:
        if isinstance(each, str):
            yield each
        elif isinstance(each, CodeType | tuple):
            yield from _strings(getattr(each, "co_consts", each))  # type: ignore[arg-type]
