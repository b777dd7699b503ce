"""Bluesky's public API, which needs no token."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import quote

from graphcrawl.model.errors import SettingError, brief
from graphcrawl.sources.api.replies import FOLLOWING, NOT_FOUND, SUSPENDED, Account, Reply
from graphcrawl.sources.api.service import Service

_ACTOR = re.compile(r"@?(did:[\w:.%-]++|[\w.-]++)/?")
_PROFILE = re.compile(r"/profile/([^/?#]+)")
#: The handle of every account whose own handle failed verification.
_INVALID_HANDLE = "handle.invalid"
_ERRORS = {"AccountTakedown": SUSPENDED, "AccountDeactivated": "deactivated"}


class Bluesky(Service):
    """Bluesky's follow graph.

    A seed is a handle, a DID or a profile's URL. A handle with no dot is on bsky.social.
    """

    default_api = "https://public.api.bsky.app"
    window = 300.0
    lookup_explains = True
    lists_can_be_hidden = False

    def lookup_url(self, name: str) -> str:
        profile = _PROFILE.search(name)
        if not (match := _ACTOR.fullmatch(profile[1] if profile else name)):
            raise SettingError(f"{brief(name)} is not a Bluesky handle")
        actor = match[1] if re.search("[.:]", match[1]) else f"{match[1]}.bsky.social"
        return f"{self.api}/xrpc/app.bsky.actor.getProfile?actor={quote(actor)}"

    def list_url(self, account: Account, which: str) -> str:
        method = "getFollows" if which == FOLLOWING else "getFollowers"
        query = f"actor={quote(account.key, safe='')}&limit={self.page_size}"
        return f"{self.api}/xrpc/app.bsky.graph.{method}?{query}"

    def account(self, data: Any, reply: Reply) -> Account | None:
        # This label asks to be hidden from logged-out visitors. The API leaves that to clients.
        if any(label.get("val") == "!no-unauthenticated" for label in data.get("labels") or ()):
            return None
        attributes = {
            "label": data["did"] if data["handle"] == _INVALID_HANDLE else data["handle"],
            "name": data.get("displayName"),
            "bio": data.get("description"),
            "url": f"https://bsky.app/profile/{data['did']}",
            "following_count": data.get("followsCount"),
            "followers_count": data.get("followersCount"),
        }
        return Account(data["did"], data["did"], attributes)

    def page(self, reply: Reply, which: str) -> tuple[list[Any], str | None]:
        cursor = reply.data.get("cursor")
        after = cursor and f"{reply.url.partition('&cursor=')[0]}&cursor={quote(cursor, safe='')}"
        return reply.data["follows" if which == FOLLOWING else "followers"], after or None

    def failure(self, reply: Reply) -> str | None:
        if reply.status != 400:
            return None
        is_missing = "not found" in reply.says("message").lower()
        return _ERRORS.get(reply.says("error"), NOT_FOUND if is_missing else None)
