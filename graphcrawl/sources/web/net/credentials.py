"""Headers, cookies and logins, each sent only to the site that it was given for."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from graphcrawl.codec.veil import looks_secret, secret_of
from graphcrawl.errors import SettingError
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.login.cookie_file import SavedCookie
from graphcrawl.sources.web.net.cookies import Cookies
from graphcrawl.sources.web.scope import domain

if TYPE_CHECKING:
    from graphcrawl.sources.web.settings import Web

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VALUE = re.compile(r"[\t -~\xa0-\xff]*")


class Grant(NamedTuple):
    headers: dict[str, str]
    cookies: dict[str, str]


class Credentials:
    def __init__(self, web: Web, seeds: Sequence[tuple[str, tuple[str, str] | None]]) -> None:
        self._grants = {urls.site(url): Grant({}, {}) for url, _ in seeds}
        # What was given for https never goes out in the clear.
        self._plain = {urls.site(url) for url, _ in seeds if url.startswith("http:")}
        self._seed_sites = list(self._grants)
        for site, headers in self._by_site("headers", web.headers):
            self._grant(site).headers.update(checked("header", headers))
        self._saved = self._for_seeds(web.saved_cookies, web.cookies) if web.has_cookie_file else []
        for site, cookies in self._by_site("cookies", not web.has_cookie_file and web.cookies):
            self._grant(site).cookies.update(checked("cookie", cookies))
        logins = [(urls.site(url), login) for url, login in seeds if login]
        for site, login in [*self._by_site("auth", web.auth), *logins]:
            self._grant(site).headers.update(checked("header", {"Authorization": _proof(login)}))

    def _for_seeds(self, cookies: list[SavedCookie], path: object) -> list[SavedCookie]:
        """A browser's file has the cookies of every site, and only the seeds' are taken."""
        hosts = [
            prefix + urls.hostname(site) for site in self._seed_sites for prefix in ("", "www.")
        ]
        if not (theirs := [each for each in cookies if any(map(each.is_for, hosts))]):
            raise SettingError(f"{path} has no cookie for {self._seed_sites[0]}")
        if all(each.has_expired for each in theirs):
            raise SettingError(f"the cookies for {self._seed_sites[0]} in {path} have expired")
        return [each for each in theirs if not each.has_expired]

    def saved_cookies(self, server: str, site: str) -> Cookies:
        """Those of the file that a browser would send, within the domains of the seeds."""
        if not self._saved or domain(site) not in self._seed_domains:
            return ()
        if server.startswith("http:") and site not in self._plain:
            return ()
        host = urls.hostname(server.partition("//")[2])
        return tuple((f"{server}/", each.header()) for each in self._saved if each.is_for(host))

    @cached_property
    def _seed_domains(self) -> set[str]:
        return set(map(domain, self._seed_sites))

    def sites_with_login(self) -> set[str]:
        """Any cookie may be a login, since its name need not say so."""
        hosts = {site: urls.hostname(site) for site in self._grants}
        return {
            site
            for site, (headers, cookies) in self._grants.items()
            if cookies
            or any(map(looks_secret, headers))
            or any(
                each.is_for(hosts[site]) or each.is_for(f"www.{hosts[site]}")
                for each in self._saved
            )
        }

    def plain_headers(self) -> list[tuple[str, str]]:
        """Those that are no secret, for whichever site."""
        pairs = (pair for grant in self._grants.values() for pair in grant.headers.items())
        return sorted({(name, value) for name, value in pairs if not looks_secret(name)})

    def for_url(self, url: str, site: str) -> Grant | None:
        """None if `url` is a stranger's."""
        grant = self._grants.get(site)
        return grant if url.startswith("https:") or site in self._plain else None

    def secrets(self) -> dict[str, str]:
        """Each by a name that a message can use."""
        found: dict[str, str] = {}
        for site, (headers, cookies) in self._grants.items():
            secret = (name for name in headers if looks_secret(name))
            found |= {f"the header {name} for {site}": secret_of(headers[name]) for name in secret}
            found |= {f"the cookie {name} for {site}": value for name, value in cookies.items()}
        return found | {f"the cookie {c.name} for {c.host}": c.value for c in self._saved}

    def _grant(self, site: str) -> Grant:
        return self._grants.setdefault(site, Grant({}, {}))

    def _by_site(self, name: str, given: Any) -> Iterator[tuple[str, Any]]:
        if not given:
            return
        if name != "auth" and not isinstance(given, Mapping):
            raise SettingError(f"{name} must be a dict")
        values = given.values() if isinstance(given, Mapping) else [None]
        if isinstance(given, Mapping) and (
            name == "auth" or all(isinstance(v, Mapping) for v in values)
        ):
            for typed, value in given.items():
                url = urls.read_seed(typed)[0]
                if url.startswith("http:"):
                    self._plain.add(urls.site(url))
                yield urls.site(url), value
            return
        is_secret = name != "headers" or any(map(looks_secret, given))
        if is_secret and len(self._seed_sites) > 1:
            raise SettingError(
                f"the seeds are on {len(self._seed_sites)} sites, so say which the {name} may go"
                f" to, as in Web({name}={{{self._seed_sites[0]!r}: ...}})"
            )
        yield from ((site, given) for site in self._seed_sites)


def checked(kind: str, pairs: Mapping[Any, Any]) -> dict[str, str]:
    """An error names the header, and never shows its value."""
    for name, value in pairs.items():
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise SettingError(f"a {kind} has a name that HTTP does not allow")
        if not (isinstance(value, str) and _VALUE.fullmatch(value.strip())):
            raise SettingError(f"the {kind} {name} must be one line of Latin-1 text")
    spell = str.title if kind == "header" else str
    return {spell(name): value.strip() for name, value in pairs.items()}


def _proof(login: object) -> str:
    match login:
        case str():
            return f"Bearer {login.strip()}"
        case (str(name), str(password)):
            return "Basic " + b64encode(f"{name}:{password}".encode()).decode()
    raise SettingError("auth must be (name, password), or a bearer token")
