"""Sends one request of a crawl that has no Session. Most crawls never have to import requests."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.request import getproxies

from urllib3.util.request import ACCEPT_ENCODING

from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net.messages import HttpRequest, HttpResponse, Limit
from graphcrawl.sources.web.net.wire import Wire

if TYPE_CHECKING:
    from graphcrawl.sources.web.net.adapters import Adapter

_URL = re.compile(r"https?://[^/@]+/[!-~]*")
_HEADER = re.compile(r"(?!host\n)[\w-]+\n[ -~]*", re.ASCII | re.IGNORECASE)
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"


class Direct:
    def __init__(self, agent: str, connections: int, proxy: str | None, ca: str | None) -> None:
        encodings = ACCEPT_ENCODING.replace(",", ", ")
        self._headers = {"User-Agent": agent, "Accept": _ACCEPT, "Accept-Encoding": encodings}
        # requests would read the environment, and .netrc with it, on every call.
        self._ca_bundle = ca or os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE")
        self._wire = Wire(self._ca_bundle)
        self._connections, self._proxy = connections, proxy
        self._has_proxies = bool(proxy or getproxies())
        self._proxies: dict[str, dict[str, str]] = {}

    @cached_property
    def _adapter(self) -> Adapter:
        from graphcrawl.sources.web.net.adapters import Adapter

        return Adapter(self._connections)

    def proxies(self, url: str) -> dict[str, str]:
        if not self._has_proxies:
            return {}
        if (origin := urls.origin(url)) not in self._proxies:
            from requests.utils import get_environ_proxies, select_proxy

            proxies = {"all": self._proxy} if self._proxy else get_environ_proxies(url)
            self._proxies[origin] = proxies if select_proxy(url, proxies) else {}
        return self._proxies[origin]

    def send(
        self, request: HttpRequest, trusted: bool, timeout: float, limit: Limit
    ) -> HttpResponse:
        headers, proxies = self._headers | request.headers, self.proxies(request.url)
        if _is_plain(request) and not proxies:
            return self._wire.get(request.url, headers, limit)
        options = {"timeout": timeout, "verify": self._ca_bundle or True, "proxies": proxies}
        return self._adapter.fetch(replace(request, headers=headers), limit, **options)

    def close(self) -> None:
        self._wire.close()
        if "_adapter" in vars(self):
            self._adapter.close()


def _is_plain(request: HttpRequest) -> bool:
    """Whether it can be written out as it is. Middleware may have put anything in it."""
    if request.method != "GET" or request.body is not None or not _URL.fullmatch(request.url):
        return False
    return all(
        type(value) is str and _HEADER.fullmatch(f"{name}\n{value}")
        for name, value in request.headers.items()
    )
