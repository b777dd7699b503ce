"""Cookies as plain data: each `Set-Cookie` header with the URL that sent it."""

from __future__ import annotations

from email.message import Message
from functools import lru_cache
from http.cookiejar import CookieJar
from types import SimpleNamespace
from typing import Any, TypeAlias
from urllib.request import Request

Cookies: TypeAlias = tuple[tuple[str, str], ...]


def cookie_header(cookies: Cookies, url: str) -> str | None:
    request = Request(url)
    _jar(cookies).add_cookie_header(request)
    return request.get_header("Cookie")


def pair_of(header: str) -> str:
    """The `name=value` of a `Set-Cookie` header."""
    return header.partition(";")[0].strip()


def values_of(cookies: Cookies) -> list[str]:
    return [pair_of(header).partition("=")[2] for _, header in cookies]


@lru_cache(maxsize=256)
def _jar(cookies: Cookies) -> CookieJar:
    jar = CookieJar()
    for url, header in cookies:
        headers = Message()
        headers["Set-Cookie"] = header
        response: Any = SimpleNamespace(info=lambda headers=headers: headers)
        jar.extract_cookies(response, Request(url))
    return jar
