"""Recognises secrets in the user's input, and marks the records that may hold them."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, ClassVar

BASIC = "Basic "
#: Stands for a secret in an output.
REDACTED = "REDACTED"

_SECRET_NAME = re.compile(
    r"auth(?!or(?!i))|cookie|key(?!word)|token|secret|session|pass|pwd|credential", re.IGNORECASE
)


class Sensitive:
    """A record that may hold secrets.

    The codec refuses to store one that does, and redacts its `secret_fields` for a remote worker.
    """

    secret_fields: ClassVar[tuple[str, ...]] = ()

    def secret_part(self) -> str | None:
        """A description of the part that is secret and must not be stored, or None."""
        return next((f"its {name}" for name in self.secret_fields if getattr(self, name)), None)


def looks_secret(name: object) -> bool:
    """Whether a header, a field or a variable is named like a secret.

    >>> [looks_secret(name) for name in ("Authorization", "api_key", "author", "keywords")]
    [True, True, False, False]
    """
    return bool(_SECRET_NAME.search(str(name)))


def basic_login(header: str) -> str | None:
    """The `name:password` in an Authorization header, if it has one."""
    with suppress(ValueError):
        if header.startswith(BASIC):
            return b64decode(header.removeprefix(BASIC), validate=True).decode()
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
