"""Lets two programs that both hold a secret speak of it, without its ever being sent."""

from __future__ import annotations

import hashlib
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, NamedTuple

_BASIC = "Basic "
_ROUNDS = 2000
# A shorter secret is hidden only where it is a whole value, or follows "=", ":" or a space.
SHORT = 8
# Such values as "1" are in many an environment by chance, and not in every worker's.
_LEAST_WHOLE = 4


class Veiled(NamedTuple):
    """Text with secrets cut out: its even parts are plain, and its odd parts are their hashes."""

    parts: list[str]
    is_basic: bool = False


class Veil:
    def __init__(self, salt: str, hidden: Iterable[str], known: Iterable[str] = ()) -> None:
        """It hides `hidden` wherever it stands, and `known` as a whole secret field."""
        self._hidden = sorted(filter(None, set(hidden)), key=len, reverse=True)
        self._known = {*self._hidden, *known} - {""}
        alternatives = (
            re.escape(each) if len(each) >= SHORT else rf"(?<![^=: ]){re.escape(each)}(?![^; ])"
            for each in self._hidden
        )
        self._pattern = re.compile(f"({'|'.join(alternatives) or '(?!)'})")

        def hashed(secret: str) -> str:
            raw = secret.encode(errors="surrogatepass")
            return hashlib.pbkdf2_hmac("sha256", raw, salt.encode(), _ROUNDS, 12).hex()

        self.hash = cache(hashed)

    @cached_property
    def _by_hash(self) -> dict[str, str]:
        return {self.hash(secret): secret for secret in self._known}

    def has(self, digest: str) -> bool:
        return digest in self._by_hash

    def hide(self, value: Any, is_secret: bool = False) -> Any:
        """Each string in it, at any depth."""
        if isinstance(value, str):
            return self._hide_text(value, is_secret)
        if isinstance(value, Mapping):
            return {
                key: self.hide(each, is_secret or looks_secret(key)) for key, each in value.items()
            }
        if type(value) in (list, tuple):
            return type(value)(self.hide(each, is_secret) for each in value)
        return value

    def _hide_text(self, text: str, is_secret: bool) -> str | Veiled:
        login = basic_login(text)
        whole = is_secret and len(text) >= _LEAST_WHOLE and text in self._known
        parts = ["", text, ""] if whole else self._pattern.split(login or text)
        parts[1::2] = map(self.hash, parts[1::2])
        return Veiled(parts, bool(login) and not whole) if parts[1:] else text

    def reveal(self, veiled: Veiled) -> str | None:
        """None if one of its secrets is not held here."""
        parts = list(veiled.parts)
        if not all(map(self.has, parts[1::2])):
            return None
        parts[1::2] = map(self._by_hash.__getitem__, parts[1::2])
        text = "".join(parts)
        return _BASIC + b64encode(text.encode()).decode() if veiled.is_basic else text


_SECRET_NAME = re.compile(
    r"auth(?!or(?!i))|cookie|key(?!word)|token|secret|session|pass|pwd|credential", re.IGNORECASE
)


def looks_secret(name: object) -> bool:
    """
    >>> [looks_secret(name) for name in ("Authorization", "api_key", "author", "keywords")]
    [True, True, False, False]
    """
    return bool(_SECRET_NAME.search(str(name)))


def basic_login(header: str) -> str | None:
    with suppress(ValueError):
        if header.startswith(_BASIC):
            return b64decode(header.removeprefix(_BASIC), validate=True).decode()
    return None


def secret_of(value: str) -> str:
    """The part of a header's value that the user would keep in the environment.

    >>> secret_of("Bearer abc"), secret_of("Basic YW5uOnB3"), secret_of("abc")
    ('abc', 'pw', 'abc')
    """
    if login := basic_login(value):
        name, _, password = login.partition(":")
        return password or name
    return re.sub(r"(?i)^(bearer|token) ", "", value)


def secret_fields(body: Any) -> Iterator[tuple[str, Any]]:
    """The fields of a form or of JSON that are named like secrets, at any depth."""
    if isinstance(body, Mapping):
        body = list(body.items())
    if isinstance(body, list | tuple):
        if len(body) == 2 and isinstance(body[0], str) and looks_secret(body[0]):
            yield body[0], body[1]
        for each in body:
            yield from secret_fields(each)
