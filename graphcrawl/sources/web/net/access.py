"""What each request is given, and where it may connect: credentials, cookies and the guard."""

from __future__ import annotations

from collections.abc import Sequence

from graphcrawl.sources.base import Request
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net.cookies import Cookies
from graphcrawl.sources.web.net.credentials import Credentials
from graphcrawl.traversal.expansion import Expansion, Route


class Access:
    def __init__(self, credentials: Credentials, keeps_cookies: bool) -> None:
        """A Session has a jar of its own, so then no cookies are kept here."""
        self._credentials = credentials
        self._keeps_cookies = keeps_cookies
        self._cookies: dict[str, Cookies] = {}
        # The sites that the user chose, and that turned out to be on a private address.
        self._private_sites: set[str] = set()
        self.began_in_public = True

    def secrets(self) -> dict[str, str]:
        return self._credentials.secrets()

    def add_seed(self, url: str) -> None:
        if urls.is_loopback(site := urls.site(url)):
            self._private_sites.add(site)

    def settle(self, routes: Sequence[Route]) -> None:
        reached_public = False
        for route in routes:
            self.keep_cookies(route)
            for url, expansion in route.items():
                if expansion.carry and expansion.carry.private:
                    self._private_sites.add(urls.site(url))
                elif expansion.carry:
                    reached_public = True
        self.began_in_public = reached_public or not self._private_sites

    def keep_cookies(self, route: Route) -> None:
        cookies = cookies_set_by(list(route.values())) if self._keeps_cookies else ()
        for site in map(urls.site, route):
            self._cookies[site] = tuple(dict.fromkeys(self._cookies.get(site, ()) + cookies))

    def equip(self, request: Request) -> None:
        """Give a request what its own site is due, and nothing that was for another."""
        site, details = request.host, request.details
        cookies = self._cookies.get(site, ())
        grant = self._credentials.for_url(request.node, site)
        if grant and grant.cookies:  # first, so that the site can renew them
            pairs = grant.cookies.items()
            cookies = (*((f"{request.server}/", f"{k}={v}; Path=/") for k, v in pairs), *cookies)
        request.details = details._replace(
            public_only=details.public_only and site not in self._private_sites,
            cookies=cookies,
            chain=details.chain if self._keeps_cookies else (),
            headers=grant and grant.headers,
        )


def cookies_set_by(expansions: Sequence[Expansion]) -> Cookies:
    return tuple(cookie for each in expansions if each.carry for cookie in each.carry.cookies)
