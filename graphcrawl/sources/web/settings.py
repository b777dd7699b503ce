"""The settings of a crawl over HTTP."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import urlsplit

from w3lib.encoding import resolve_encoding

from graphcrawl import __version__
from graphcrawl.codec.veil import looks_secret
from graphcrawl.errors import SettingError, check_count, check_seconds
from graphcrawl.sources.base import Reader, Source, listed
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.login.cookie_file import SavedCookie, read_cookies
from graphcrawl.sources.web.login.form import Login
from graphcrawl.sources.web.markup.pages import Reading
from graphcrawl.sources.web.markup.selectors import selector
from graphcrawl.sources.web.net.credentials import Credentials
from graphcrawl.sources.web.net.messages import Downloader, Middleware
from graphcrawl.sources.web.reader import WebReader
from graphcrawl.sources.web.robots import product_token
from graphcrawl.sources.web.scope import RULES, Rule
from graphcrawl.sources.web.step import Settings
from graphcrawl.sources.web.yields import Handler, field_name
from graphcrawl.words import as_terms

if TYPE_CHECKING:
    import requests

Patterns: TypeAlias = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]
Pairs: TypeAlias = Mapping[str, str] | Mapping[str, Mapping[str, str]]
Auth: TypeAlias = tuple[str, str] | str

_SET_ON_THE_SESSION = ("headers", "cookies", "auth", "proxy", "ca_bundle")


@dataclass(frozen=True, kw_only=True)
class Web(Source):
    """Websites as a source.

    What to crawl
      scope             "host", "domain", "path", "anywhere", or a function of a URL
      include, exclude  regular expressions searched for in each URL; seeds are exempt
      region            CSS or XPath for the part of a page whose links count
      obey_nofollow     leave out links that the page or the link marks nofollow
      ignore_robots     for a site of your own
      drop_params       query parameters to remove, such as "utm_*"
      normalize         a function from a URL to the spelling to use
      cut_traps         stop at calendars, session ids, repeating paths and endless queries
      follow_actions    also follow links that log out, delete or otherwise change the site
      sitemaps          True, or their URLs: mark their pages, and visit those that no link reaches
      check             "external", "assets" or both: test that they answer
      shard             "I/N": crawl only this share of the seeds' sites

    How to ask
      delay             seconds between requests to a host (0.25; on loopback, 0)
      per_host          connections to a host (2; on loopback, 8)
      timeout           seconds for a first try in all, from connecting to the last byte
      retries           further tries after a timeout, a reset, a 429 or a 5xx
      max_outage        seconds to wait for a host that has gone down
      user_agent        it names our group in robots.txt
      login             a `Login`: the form to fill in before the crawl
      insecure          do not check the certificates of the seeds' own sites
      headers, cookies  a dict for the seeds' site, or such dicts by site; or a cookies.txt
      auth              (name, password) or a bearer token, or a dict of them by site
      proxy, ca_bundle  in place of those in the environment
      session           your own requests.Session, in place of the last five

    How to read
      max_bytes         the largest page, after decompression
      encoding          for pages that declare theirs wrongly
      count_words       words to count in each page's text, so that a replay can use `scores.Topic`
      extract           fields for each node, as {name: CSS or XPath}
      render            run each page's scripts in Chromium first
      chromium          its path, if it is not on PATH
      script_hosts      hosts outside the scope that a rendered page may load from

    Your code
      handler           a function of a `Page` that yields its links, fields and items
      handler_threads   how many handlers run at once
      on_error          a handler for the pages that failed
      skip              the names of handlers, or kinds of link, to switch off
      files             the folder for `page.save`
      middleware        functions of (request, send) that return a response; the first is outermost
      downloader        a function from a request to a response, in place of our own
    """

    scope: Rule = "host"
    include: Patterns = ()
    exclude: Patterns = ()
    region: str | None = None
    obey_nofollow: bool = False
    ignore_robots: bool = False
    drop_params: str | Iterable[str] = ()
    normalize: Callable[[str], str] | None = None
    cut_traps: bool = True
    follow_actions: bool = False
    sitemaps: bool | str | Iterable[str] = False
    check: str | Iterable[str] = ()
    shard: str | None = None

    delay: float | None = None
    per_host: int | None = None
    timeout: float = 30.0
    retries: int = 2
    max_outage: float = 120.0
    user_agent: str | None = None
    headers: Pairs | None = field(default=None, repr=False)
    cookies: Pairs | str | os.PathLike[str] | None = field(default=None, repr=False)
    auth: Auth | Mapping[str, Auth] | None = field(default=None, repr=False)
    login: Login | None = None
    insecure: bool = False
    proxy: str | None = field(default=None, repr=False)
    ca_bundle: str | os.PathLike[str] | None = None
    session: requests.Session | None = None

    max_bytes: int = 32 * 1024 * 1024
    encoding: str | None = None
    count_words: str | Iterable[str] = ()
    extract: Mapping[str, str] | None = None
    render: bool = False
    chromium: str | None = None
    script_hosts: str | Iterable[str] = ()

    handler: Handler | None = None
    handler_threads: int = 8
    on_error: Handler | None = None
    skip: str | Iterable[str] = ()
    files: str | os.PathLike[str] = "files"
    middleware: Middleware | Iterable[Middleware] = ()
    downloader: Downloader | None = None

    def __post_init__(self) -> None:
        for each in fields(self):  # a generator would be empty from its second reading on
            if isinstance(value := getattr(self, each.name), Iterator):
                object.__setattr__(self, each.name, list(value))
        self._check_numbers()
        self._check_connection()
        self._check_code()
        if not callable(self.scope) and self.scope not in RULES:
            raise SettingError(
                f"scope must be {', '.join(RULES)} or a function, not {self.scope!r}"
            )
        if not self.checks <= {"external", "assets"}:
            raise SettingError(f"check takes external and assets, not {self.check!r}")
        if self.encoding and not resolve_encoding(self.encoding):
            raise SettingError(f"the encoding {self.encoding!r} is not one that browsers know")
        self._patterns, self.reading  # noqa: B018 (refuse a bad one now, not in mid-crawl)

    def _check_code(self) -> None:
        check_count("handler_threads", self.handler_threads, 1)
        for name in ("handler", "on_error", "downloader", "normalize", "middleware"):
            for function in listed(getattr(self, name) or ()):
                if not callable(function) or inspect.iscoroutinefunction(function):
                    raise SettingError(f"{name} must be a plain function, not {function!r}")
        queries = [
            *[("region", self.region)] * bool(self.region),
            *(("extract", q) for q in (self.extract or {}).values()),
        ]
        for setting, query in queries:
            try:
                selector(query or "*")
            except SettingError as error:
                raise SettingError(f"in {setting}, {error}") from None
        if self.render:
            from graphcrawl.sources.web.rendering import find_chromium

            find_chromium(self.chromium)

    def _check_numbers(self) -> None:
        if self.delay is not None:
            check_seconds("delay", self.delay)
        if self.per_host is not None:
            check_count("per_host", self.per_host, 1)
        check_seconds("timeout", self.timeout, zero=False)
        check_seconds("max_outage", self.max_outage)
        check_count("retries", self.retries)
        check_count("max_bytes", self.max_bytes, 1)

    def _check_connection(self) -> None:
        if not isinstance(self.login, Login | None):
            raise SettingError("login must be Login(url, name, password)")
        if self.session is not None:
            import requests

            if not isinstance(self.session, requests.Session):
                raise SettingError("session must be a requests.Session")
            if clashes := [name for name in _SET_ON_THE_SESSION if getattr(self, name)]:
                raise SettingError(f"with a session, set {clashes[0]} on the session itself")
        if not re.fullmatch(r"[!-~][ -~]*", self.agent):
            raise SettingError(f"user_agent must be a line of ASCII, not {self.agent!r}")
        if self.proxy and not re.match(r"(https?|socks[45][ah]?)://\S+$", self.proxy):
            raise SettingError("proxy must be a URL, such as http://proxy.example:3128")
        if self.ca_bundle and not os.path.exists(self.ca_bundle):
            raise SettingError(f"the ca_bundle {self.ca_bundle} does not exist")

    @cached_property
    def agent(self) -> str:
        theirs = self.session.headers.get("User-Agent") if self.session is not None else None
        if str(theirs).startswith("python-requests/"):
            theirs = None
        return str(self.user_agent or theirs or f"graphcrawl/{__version__}")

    @property
    def has_cookie_file(self) -> bool:
        return bool(self.cookies) and isinstance(self.cookies, str | os.PathLike)

    @cached_property
    def saved_cookies(self) -> list[SavedCookie]:
        return read_cookies(self.cookies) if isinstance(self.cookies, str | os.PathLike) else []

    @property
    def session_has_login(self) -> bool:
        if (session := self.session) is None:
            return False
        return bool(
            session.cookies
            or session.auth
            or session.cert
            or any(map(looks_secret, session.headers))
        )

    @cached_property
    def checks(self) -> frozenset[str]:
        return frozenset(re.findall(r"[^,\s]+", ",".join(listed(self.check))))

    @cached_property
    def reading(self) -> Reading:
        return Reading(
            product_token(self.agent),
            self.encoding,
            self.region,
            self.obey_nofollow,
            "assets" in self.checks,
            as_terms(self.count_words) if self.count_words else (),
            tuple((field_name(name), query) for name, query in (self.extract or {}).items()),
        )

    @cached_property
    def _patterns(self) -> tuple[list[re.Pattern[str]], list[re.Pattern[str]]]:
        return _compile("include", self.include), _compile("exclude", self.exclude)

    @cached_property
    def skipped_kinds(self) -> frozenset[str]:
        return frozenset(listed(self.skip))

    @cached_property
    def script_sites(self) -> frozenset[str]:
        return frozenset(urls.site(urls.read_seed(host)[0]) for host in listed(self.script_hosts))

    def step_settings(self) -> Settings:
        return Settings(
            agent=self.agent,
            timeout=self.timeout,
            max_bytes=self.max_bytes,
            proxy=self.proxy,
            ca_bundle=os.fspath(self.ca_bundle) if self.ca_bundle else None,
            session=self.session,
            reading=self.reading,
            handler=self.handler,
            handler_threads=self.handler_threads,
            middleware=tuple(listed(self.middleware)),
            downloader=self.downloader,
            render=self.render,
            chromium=self.chromium,
            files=Path(self.files).expanduser().absolute(),
            follow_actions=self.follow_actions,
            login=self.login,
        )

    def secrets(self) -> dict[str, str]:
        """Those that it holds whatever the seeds are."""
        given = replace(self, cookies=None) if self.has_cookie_file else self
        found = Credentials(given, [("https://seeds/", None)]).secrets()
        found |= {f"the cookie {c.name} for {c.host}": c.value for c in self.saved_cookies}
        has_login = self.proxy and urlsplit(self.proxy).password
        return found | ({"the proxy's URL": str(self.proxy)} if has_login else {})

    def admits(self, url: str) -> bool:
        include, exclude = self._patterns
        if include and not any(pattern.search(url) for pattern in include):
            return False
        return not any(pattern.search(url) for pattern in exclude)

    def open(self, seeds: Any) -> Reader:
        return WebReader(self, seeds)


def _compile(name: str, patterns: Patterns) -> list[re.Pattern[str]]:
    compiled = []
    for pattern in listed(patterns or ()):
        try:
            compiled.append(re.compile(pattern))
        except (re.error, TypeError) as error:
            raise SettingError(
                f"{name} takes regular expressions, and {pattern!r} is not one: {error}"
            ) from None
    return compiled
