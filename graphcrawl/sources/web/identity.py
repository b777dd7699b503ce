"""What a web crawl's expansions depend on. A store or a worker must agree on it with the crawl."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graphcrawl.codec.user_code import UserCode
from graphcrawl.codec.veil import looks_secret
from graphcrawl.sources.base import listed
from graphcrawl.sources.web.details import Carry, Details, Progress, Withheld
from graphcrawl.sources.web.markup.pages import Reading
from graphcrawl.sources.web.net.credentials import Credentials
from graphcrawl.sources.web.yields import Link, More, Target

if TYPE_CHECKING:
    from graphcrawl.sources.web.settings import Web

_RECORDS = (Carry, Details, Link, More, Progress, Reading, Target, Withheld)
_INCIDENTAL_HEADER = re.compile(
    "user-agent|accept-encoding|connection|from|referer|.*(request|correlation)-id|trace.*",
    re.IGNORECASE,
)


class Identity:
    def __init__(self, web: Web, seed_code: Iterable[Any]) -> None:
        self._web = web
        #: The handlers and downloaders that the seeds name.
        self.seed_code = list({id(each): each for each in seed_code if each}.values())

    @cached_property
    def _handlers(self) -> UserCode:
        return UserCode([self._web.handler, *self.seed_code])

    def named(self) -> dict[str, Any]:
        of_errors = UserCode([self._web.on_error]).named
        named = {f"on_error: {name}": each for name, each in of_errors.items()}
        return named | self._handlers.named | {f"web.{each.__name__}": each for each in _RECORDS}

    def code(self) -> dict[str, Any]:
        """All that a step may run."""
        hooks = [self._web.on_error, self._web.downloader, *listed(self._web.middleware)]
        return {"handler": self._handlers.digests, "the other hooks": UserCode(hooks).digests}

    def fetching(self, credentials: Credentials, has_login: bool) -> dict[str, Any]:
        web = self._web
        headers = credentials.plain_headers()
        if web.session is not None:
            headers += [(k.title(), str(v)) for k, v in web.session.headers.items()]
        return {
            "source": "Web",
            "user_agent": web.reading.token,
            "headers": [_shown(*pair) for pair in headers if _decides_reply(pair[0])],
            "having a login": has_login,
            "ignore_robots": web.ignore_robots,
            "max_bytes": web.max_bytes,
            "render": web.render,
            "script_hosts": sorted(web.script_sites),
            "middleware": UserCode(listed(web.middleware)).digests,
            "downloader": UserCode([web.downloader]).digests,
        }

    def reading(self, reading: Reading) -> dict[str, Any]:
        return {
            "region": reading.region,
            "obey_nofollow": reading.obey_nofollow,
            "follow_actions": self._web.follow_actions,
            "encoding": reading.encoding,
            "check assets": reading.assets,
            "count_words": sorted(reading.terms),
            "extract": [f"{name}={query}" for name, query in reading.extract],
            "drop_params": sorted(listed(self._web.drop_params)),
            "normalize": UserCode([self._web.normalize]).digests,
            "handler": self._handlers.digests,
        }


def _decides_reply(header: str) -> bool:
    return not (looks_secret(header) or _INCIDENTAL_HEADER.fullmatch(header))


def _shown(name: str, value: str) -> str:
    """A header of the user's own may hold a secret whatever its name, so only its hash is kept."""
    is_standard = name.startswith("Accept")
    return (
        f"{name}: {value if is_standard else '#' + hashlib.sha256(value.encode()).hexdigest()[:6]}"
    )
