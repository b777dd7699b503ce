"""Mastodon's API. Each account's lists are read from its own server."""

from __future__ import annotations

import os
import re
from typing import Any
from urllib.parse import quote

from graphcrawl.errors import SettingError
from graphcrawl.sources.follows.replies import NOT_FOUND, SUSPENDED, Account, Reply
from graphcrawl.sources.follows.service import Service
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.markup.document import Document, text_of

_HANDLE = re.compile(r"@?([\w.-]+)(?:@([\w.:-]+))?")
_PROFILE = re.compile(r"((?:https?://)?[\w.:-]+)/(?:@|users/)([\w.-]+(?:@[\w.:-]+)?)/?")
_BREAK = re.compile(r"</p>|<br\s*/?>")


class Mastodon(Service):
    """A seed is name@server or a profile's URL. `api_url` is your own server, for a token."""

    token_variables = ("MASTODON_ACCESS_TOKEN", "MASTODON_TOKEN")
    page_size = 80
    window = 300.0
    token_advice = "Mastodon gives no more with a token; a lower max_follows asks for less."

    def usual_api(self) -> str | None:
        return os.environ.get("MASTODON_API_BASE_URL")

    def lookup_url(self, name: str) -> str:
        server: str | None
        if match := _PROFILE.fullmatch(name):
            server, acct = match.groups()
        elif match := _HANDLE.fullmatch(name):
            # Your own server may know where an account lives whose domain is not its server.
            server, acct = (self.api, name.lstrip("@")) if self.api_url else (match[2], match[1])
        if not (match and (server := server or self.api)):
            raise SettingError(f"{name!r} is not a Mastodon account, such as name@mastodon.social")
        return _lookup(urls.read_seed(server)[0].rstrip("/"), acct)

    def list_url(self, account: Account, which: str) -> str:
        key = quote(account.key, safe="")
        return f"{account.server}/api/v1/accounts/{key}/{which}?limit={self.page_size}"

    def account(self, data: Any, reply: Reply) -> Account:
        server, (name, _, domain) = reply.url.partition("/api/v1/")[0], data["acct"].partition("@")
        # Servers before 4.2 give no uri.
        uri = urls.resolve(reply.url, data.get("uri") or data["url"].replace("/@", "/users/", 1))
        if uri is None:
            raise ValueError("an account's id is no URL")
        # Only your own server is believed when it calls an account on another host its own.
        is_here = not domain and (server == self.api or urls.site(uri) == urls.site(reply.url))
        attributes = {
            "label": f"{name}@{domain or uri.split('/')[2]}",
            "name": data.get("display_name"),
            "bio": text_of(Document(_BREAK.sub(" ", data.get("note") or "")).root),
            "url": data.get("url"),
            "following_count": data.get("following_count"),
            "followers_count": data.get("followers_count"),
        }
        home = None if is_here else _lookup(urls.origin(uri), name)
        gone = SUSPENDED if data.get("suspended") else None
        hides = bool(data.get("hide_collections"))
        return Account(uri, str(data["id"]), attributes, server, home, gone, hides)

    def failure(self, reply: Reply) -> str | None:
        if reply.status == 410:
            return "deleted"
        if reply.status == 404 and reply.says("error") == "Record not found":
            return NOT_FOUND
        return "closed server" if reply.status in (401, 422) else None


def _lookup(server: str, acct: str) -> str:
    return f"{server}/api/v1/accounts/lookup?acct={quote(acct, safe='')}"
