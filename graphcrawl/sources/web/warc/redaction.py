"""Takes credentials and session ids out of a request and its response.

Headers, URL parameters and form fields are judged by name. Their values are then also looked for
in everything else, since sites repeat them in links, pages and scripts.
"""

from __future__ import annotations

import hashlib
import html
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from graphcrawl.model.secrets import REDACTED, looks_secret, secret_of
from graphcrawl.sources.web.warc.messages import without

_MARK = REDACTED.encode()
# Any other header of a request may be the user's way to log in.
_PUBLIC_HEADER = re.compile(
    rb"(?i)host|user-agent|accept.*|content-(?:type|length)|connection|cache-control|range|origin"
    rb"|referer|from|if-.*|sec-(?:ch|fetch)-.*|upgrade-insecure-requests|x-requested-with"
)
_PUBLIC_IN_RESPONSE = re.compile(rb"(?i)access-control-.*|(?:www|proxy)-authenticate")
_HEADER = re.compile(rb"(?m)^([^\s:]++)[ \t]*+:[ \t]*+([^\r\n]*+(?:\r?\n[ \t][^\r\n]*+)*+)")
# Narrower than `looks_secret`, since a parameter such as `key` or `page_token` names a page.
_CREDENTIAL = re.compile(
    r"(?i)pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd|otp)(?![a-z])|secret$|credentials?$"
    r"|(?:api|access|auth|private|license)[_-]?key$|sess(?:ion)?[_-]?(?:id|key)$"
    r"|^(?:(?:access|api|auth|bearer|id|private|refresh|session|user)[_-]?)?token$"
)
_PARAMETER = re.compile(r"[?&;]([^?&;=/]++)=([^&;#]*+)")
_FORM_FIELD = re.compile(rb"((?:^|&)([^&=\s]{1,200}+)=)([^&]*+)")
_JSON_FIELD = re.compile(rb'("([\w-]{1,100}+)"\s*+:\s*+")((?:[^"\\]++|\\.)*+)(?=")')
_MULTIPART_FIELD = re.compile(rb'(; name="([^"]{1,200}+)"\r\n\r\n)([^\r]*+)')
# A cookie with such a value is a preference, or the name of a page.
_WORDS = re.compile(r"[a-z]++(?:[_-][a-z]++)++")
_LONG = 16
_SHORTEST = 8


class PublicRequest(NamedTuple):
    """A request's URL and body without the fields that are named like credentials."""

    url: str
    body: bytes
    #: The values that were taken out.
    secrets: list[str]

    @property
    def tag(self) -> str:
        """Tells apart requests that differ only in a token. Nothing guessable goes into it."""
        tokens = [each for each in self.secrets if len(each) >= _LONG and re.search(r"\d", each)]
        return hashlib.sha256(" ".join(tokens).encode()).hexdigest()[:6] if tokens else ""


def public_request(url: str, body: bytes | None) -> PublicRequest:
    """
    >>> public_request("http://h.test/?api_key=1&key=2", b"user=ann&password=3")
    PublicRequest(url='http://h.test/?key=2', body=b'user=ann&password=REDACTED', secrets=['1', '3'])
    """  # noqa: E501
    secrets: list[str] = []

    def parameter(found: re.Match[str]) -> str:
        if not (found[2] and _CREDENTIAL.search(unquote(found[1]))):
            return found[0]
        secrets.append(found[2])
        return "?" if found[0][0] == "?" else ""

    def field(found: re.Match[bytes]) -> bytes:
        if not _CREDENTIAL.search(unquote(found[2])):
            return found[0]
        secrets.append(found[3].decode(errors="replace"))
        return found[1] + _MARK

    public, body = _PARAMETER.sub(parameter, url), body or b""
    if secrets:
        public = public.replace("?&", "?", 1).removesuffix("?")
    for pattern in (_MULTIPART_FIELD, _JSON_FIELD, _FORM_FIELD) if body else ():
        body = pattern.sub(field, body)
    return PublicRequest(public, body, secrets)


def seed_secrets(url: str) -> list[str]:
    """The user typed a seed, so there any parameter that is named like a secret counts as one."""
    return [value for name, value in _PARAMETER.findall(url) if looks_secret(name)]


def header_secrets(head: bytes) -> Iterator[str]:
    """The values of the cookies and the secret headers in the head of a message."""
    for name, raw in _HEADER.findall(head):
        name, value = name.lower(), raw.decode("latin-1")
        if name in (b"cookie", b"set-cookie"):
            for pair in value.split(";")[: None if name == b"cookie" else 1]:
                cookie, _, text = pair.partition("=")
                if looks_secret(cookie) or not _WORDS.fullmatch(text):
                    yield text.strip(' "')
        elif looks_secret(name.decode("latin-1")) and not _PUBLIC_IN_RESPONSE.fullmatch(name):
            yield from (value.rpartition(" ")[2], secret_of(value))


def issued_secrets(body: bytes) -> list[str]:
    """The tokens in a JSON response, such as an API's answer to a login."""
    fields = _JSON_FIELD.findall(body)
    return [v.decode(errors="replace") for _, k, v in fields if _CREDENTIAL.search(k.decode())]


def public_request_head(head: bytes) -> bytes:
    return _HEADER.sub(lambda h: h[0] if _PUBLIC_HEADER.fullmatch(h[1]) else _blank(h), head)


def public_response_head(head: bytes) -> bytes:
    def header(found: re.Match[bytes]) -> bytes:
        is_secret = looks_secret(found[1].decode("latin-1"))
        return _blank(found) if is_secret and not _PUBLIC_IN_RESPONSE.match(found[1]) else found[0]

    return _HEADER.sub(header, without(head, ["set-cookie2?"]))


def _blank(header: re.Match[bytes]) -> bytes:
    return b"%b: %b" % (header[1], _MARK)


class Scrubber:
    """Removes known secrets from text: a URL loses the parameter, and elsewhere they are marked.

    >>> Scrubber(["s3cr3t-42", "dark"]).scrub(b'<a href="/a?sid=s3cr3t-42&p=2">s3cr3t-42 dark')
    b'<a href="/a?p=2">REDACTED dark'
    """

    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in set(secrets) for form in _spellings(secret)}
        self._forms = sorted(forms, key=lambda form: (-len(form), form))

    def __bool__(self) -> bool:
        return bool(self._forms)

    def scrub(self, text: bytes) -> bytes:
        for form in self._forms:
            if form in text:
                pair = rb"[\w.-]{1,64}+=%b(?![\w%%-])" % re.escape(form)
                text = re.sub(rb"(?<=\?)%b&(?:amp;|#0?38;)?" % pair, b"", text)
                text = re.sub(rb"(?:&amp;|&#0?38;|[?&;])%b" % pair, b"", text)
                text = text.replace(form, _MARK)
        return text

    def scrub_url(self, url: str) -> str:
        return self.scrub(url.encode()).decode(errors="replace")


@lru_cache(maxsize=256)
def _spellings(secret: str) -> frozenset[bytes]:
    """The ways in which a page may write `secret`, or one part of a cookie such as WordPress's."""
    plain = {secret, unquote(secret), unquote_plus(secret)}
    plain |= {part for part in re.split("[|:]", unquote(secret)) if len(part) >= _LONG}
    if re.match("/|https?:", unquote(secret)):  # a cookie that remembers a page
        return frozenset()
    forms: set[str] = set()
    for each in filter(_is_distinctive, plain):
        forms |= {each, quote(each, safe=""), html.escape(each), each.replace("/", "\\/")}
    return frozenset(form.encode(errors="replace") for form in forms)


def _is_distinctive(value: str) -> bool:
    """Whether `value` is unlikely to occur by chance. Replacing "admin" would spoil every page."""
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= (_SHORTEST if is_mixed else _LONG)
