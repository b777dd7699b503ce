"""Replaces secrets with hashes, so that a leader and a worker that both have one never send it."""

from __future__ import annotations

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

from graphcrawl.model.secrets import BASIC, basic_login, looks_secret

_ROUNDS = 2000
# A shorter secret is hidden only where it is a whole value, or follows "=", ":" or a space.
SHORT = 8
# Shorter values, such as "1", occur by chance in one environment and not in another.
_LEAST_WHOLE = 4


class Redacted(NamedTuple):
    """Text with secrets cut out: its even parts are plain, and its odd parts are their hashes."""

    parts: list[str]
    is_basic: bool = False


class Redactor:
    def __init__(self, salt: str, hidden: Iterable[str], known: Iterable[str] = ()) -> None:
        """Redact `hidden` wherever it occurs, and `known` only as a secret field's whole value."""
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
        """`value` with the secrets redacted from each string in it, at any depth."""
        if isinstance(value, str):
            return self._hide_text(value, is_secret)
        if isinstance(value, Mapping):
            return {
                key: self.hide(each, is_secret or looks_secret(key)) for key, each in value.items()
            }
        if type(value) in (list, tuple):
            return type(value)(self.hide(each, is_secret) for each in value)
        return value

    def _hide_text(self, text: str, is_secret: bool) -> str | Redacted:
        login = basic_login(text)
        whole = is_secret and len(text) >= _LEAST_WHOLE and text in self._known
        parts = ["", text, ""] if whole else self._pattern.split(login or text)
        parts[1::2] = map(self.hash, parts[1::2])
        return Redacted(parts, bool(login) and not whole) if parts[1:] else text

    def reveal(self, redacted: Redacted) -> str | None:
        """The original text, or None if this process lacks one of its secrets."""
        parts = list(redacted.parts)
        if not all(map(self.has, parts[1::2])):
            return None
        parts[1::2] = map(self._by_hash.__getitem__, parts[1::2])
        text = "".join(parts)
        return BASIC + b64encode(text.encode()).decode() if redacted.is_basic else text
