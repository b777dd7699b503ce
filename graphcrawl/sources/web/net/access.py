"""What each request is given, and where it may connect: credentials, cookies and the guard."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from graphcrawl.sources.base import Request
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.details import Withheld
from graphcrawl.sources.web.net.cookies import Cookies, values_of
from graphcrawl.sources.web.net.credentials import Credentials
from graphcrawl.sources.web.yields import Target
from graphcrawl.traversal.expansion import Expansion, Route


class Access:
    def __init__(self, credentials: Credentials, keeps_cookies: bool, insecure: bool) -> None:
        """A Session has a jar of its own, so then no cookies are kept here."""
        self._credentials = credentials
        self._keeps_cookies = keeps_cookies
        self._cookies: dict[str, Cookies] = {}
        # The sites that the user chose, and that turned out to be on a private address.
        self._private_sites: set[str] = set()
        self.began_in_public = True
        self._insecure = insecure
        self._seed_sites: set[str] = set()
        #: Whether the crawl carries a login, for any site.
        self.logged_in = False

    def secrets(self) -> dict[str, str]:
        return self._credentials.secrets()

    def cookie_values(self) -> list[str]:
        return [value for cookies in self._cookies.values() for value in values_of(cookies)]

    def add_seed(self, url: str) -> None:
        self._seed_sites.add(site := urls.site(url))
        if urls.is_loopback(site):
            self._private_sites.add(site)

    def settle(self, routes: Sequence[Route]) -> None:
        reached_public = False
        for route in routes:
            self.keep_cookies(route)
            for url, expansion in route.items():
                self.logged_in |= bool(expansion.carry and expansion.carry.logged_in)
                if expansion.carry and expansion.carry.private:
                    self._private_sites.add(urls.site(url))
                elif expansion.carry:
                    reached_public = True
        self.began_in_public = reached_public or not self._private_sites

    def keep_cookies(self, route: Route) -> None:
        self._keep(cookies_set_by(list(route.values())), map(urls.site, route))

    def keep_login(self, cookies: Cookies) -> None:
        """Each cookie still goes only to the hosts that it names."""
        self._keep(cookies, [*self._seed_sites, *(urls.site(url) for url, _ in cookies)])

    def _keep(self, cookies: Cookies, sites: Iterable[str]) -> None:
        for site in sites if self._keeps_cookies else ():
            self._cookies[site] = tuple(dict.fromkeys(self._cookies.get(site, ()) + cookies))

    def equip(self, request: Request) -> None:
        """Give a request what its own site is due, and nothing that was for another."""
        site, details = request.host, request.details
        cookies = self._credentials.saved_cookies(request.server, site) + self._cookies.get(
            site, ()
        )
        grant = self._credentials.for_url(request.node, site)
        if grant and grant.cookies:  # first, so that the site can renew them
            pairs = grant.cookies.items()
            cookies = (*((f"{request.server}/", f"{k}={v}; Path=/") for k, v in pairs), *cookies)
        request.details = details._replace(
            public_only=details.public_only and site not in self._private_sites,
            cookies=cookies,
            chain=details.chain if self._keeps_cookies else (),
            headers=grant and grant.headers,
            insecure=self._insecure and site in self._seed_sites,
            logged_in=self.logged_in or details.logged_in or _has_login(details.plan),
        )


def _has_login(plan: Target | None) -> bool:
    return plan is not None and (isinstance(plan, Withheld) or plan.secret_part() is not None)


def cookies_set_by(expansions: Sequence[Expansion]) -> Cookies:
    return tuple(cookie for each in expansions if each.carry for cookie in each.carry.cookies)
