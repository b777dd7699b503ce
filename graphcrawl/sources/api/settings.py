"""The settings of a follow crawl, and the methods that each service implements."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from graphcrawl.http import urls
from graphcrawl.model.errors import SettingError, brief, check_count, check_seconds
from graphcrawl.sources.api.replies import FOLLOWERS, FOLLOWING, NOT_FOUND, Account, Reply


def lists_of(direction: str) -> list[str]:
    return [FOLLOWING, FOLLOWERS] if direction == "both" else [direction]


@dataclass(frozen=True, kw_only=True)
class ServiceSettings(ABC):
    """A social network's API as a source.

    direction    "following", "followers" or "both"; an edge always runs from follower to followed
    max_follows  the most accounts to read from one list; None for all
    api_url      for a server other than the usual one
    token        in place of the one in the environment; "" for none
    delay        seconds between requests to a server (0.1; on loopback, 0)
    timeout      seconds for a first try in all
    retries      further tries after a timeout, a reset or a 5xx
    """

    direction: str = FOLLOWING
    max_follows: int | None = 1000
    api_url: str | None = None
    token: str | None = field(default=None, repr=False)
    delay: float | None = None
    timeout: float = 30.0
    retries: int = 2

    default_api: ClassVar[str | None] = None
    token_variables: ClassVar[Sequence[str]] = ()
    headers: ClassVar[dict[str, str]] = {}
    page_size: ClassVar[int] = 100
    #: The seconds after which a quota is renewed.
    window: ClassVar[float] = 3600.0
    #: A second quota, for the pages after a list's first, as (requests, seconds).
    paging_quota: ClassVar[tuple[int, float] | None] = None
    #: Told to a user without a token whose crawl needs more requests than the quota gives.
    token_advice: ClassVar[str] = ""
    #: Whether to look an account up when its list is "not found", to get a more precise reason.
    lookup_explains: ClassVar[bool] = False
    #: Whether a list that is empty, though its count is not, has been hidden.
    lists_can_be_hidden: ClassVar[bool] = True

    @abstractmethod
    def lookup_url(self, name: str) -> str:
        """The URL to look up an account by a handle as the user typed it, or by its `key`."""

    @abstractmethod
    def list_url(self, account: Account, which: str) -> str:
        """The URL of the first page of a list. `which` is "following" or "followers"."""

    @abstractmethod
    def account(self, data: Any, reply: Reply) -> Account | None:
        """Read a lookup, or one entry of a list. None if the account asks not to be shown."""

    def page(self, reply: Reply, which: str) -> tuple[list[Any], str | None]:
        """The entries of a list, and the URL of its next page."""
        return reply.data, reply.next_link

    def failure(self, reply: Reply) -> str | None:
        """The failure reason if the status is about the account, such as "not found"; else None."""
        return NOT_FOUND if reply.status == 404 else None

    def is_limited(self, reply: Reply) -> bool:
        """Whether `reply` means that the rate limit is exceeded."""
        return reply.status == 429

    def token_problem(self, reply: Reply) -> str | None:
        """What is wrong with the token, if `reply` refuses it."""
        return "it is wrong, has expired or was revoked" if reply.status == 401 else None

    def other_lookups(self, name: str) -> list[str]:
        """The URLs to try in turn for a seed that `lookup_url` does not find."""
        return []

    def read_lookup(self, name: str, reply: Reply) -> Account | str | None:
        """A seed's account, or the URL to which `reply` refers us for it."""
        return self.account(reply.data, reply)

    def aliases(self, account: Account) -> Sequence[Hashable]:
        """Other keys by which to recognise an account when a server gives no stable id for it."""
        return ()

    def __post_init__(self) -> None:
        if self.direction not in (FOLLOWING, FOLLOWERS, "both"):
            raise SettingError(
                f"direction is following, followers or both, not {brief(self.direction)}"
            )
        if self.max_follows is not None:
            check_count("max_follows", self.max_follows, 1)
        if self.delay is not None:
            check_seconds("delay", self.delay)
        check_seconds("timeout", self.timeout, zero=False)
        check_count("retries", self.retries)
        self.api  # noqa: B018 (refuse a bad one now)

    def usual_api(self) -> str | None:
        """The API's root URL when `api_url` is not given."""
        return self.default_api

    @cached_property
    def api(self) -> str:
        """The API's root URL, with no trailing slash. Empty if the service has no single server."""
        given = self.api_url or self.usual_api()
        try:
            return urls.read_seed(given)[0].rstrip("/") if given else ""
        except SettingError:
            raise SettingError("api_url must be an http or https URL") from None

    @property
    def lists(self) -> list[str]:
        """The lists to read for each account: "following", "followers" or both."""
        return lists_of(self.direction)

    def variables(self) -> Sequence[str]:
        """The environment variables whose token belongs to `api`."""
        return self.token_variables if self.api else ()

    def find_token(self) -> tuple[str, str]:
        """The token and the name of the variable or setting that it came from; both "" if none."""
        found = [(os.environ.get(name, "").strip(), name) for name in self.variables()]
        if self.token is not None:
            found = [(self.token.strip(), "the token setting")]
        token, origin = next((each for each in found if each[0]), ("", ""))
        if token:
            if not (token.isascii() and token.isprintable()):
                raise SettingError(f"the token in {origin} must be one line of ASCII")
            if not self.api:
                raise SettingError("say which server the token is for, with api_url (--api-url)")
            if self.api.startswith("http:") and not urls.is_loopback(urls.site(self.api)):
                raise SettingError(f"the token in {origin} would go to {self.api} unencrypted")
        return token, origin
