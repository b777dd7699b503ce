"""What a web request carries besides its URL, and what later requests learn from its reply."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from graphcrawl.sources.web.net.cookies import Cookies
from graphcrawl.sources.web.yields import Link, More, Target
from graphcrawl.traversal.expansion import Body, Expansion, Node

if TYPE_CHECKING:
    from graphcrawl.sources.web.net.messages import HttpRequest
    from graphcrawl.sources.web.rendering import Tab

# What a request is for. Only the redirects of a node's first request are nodes themselves.
PAGE, ROBOTS, SITEMAP, CHECK, FILE = "page", "robots", "sitemap", "check", "file"
# A turn of the browser, and a request that a rendered page makes.
RENDER, RESOURCE = "render", "resource"
# A step of logging in through a form, and a good page that is asked for again to test the login.
LOGIN, LOGIN_CHECK = "login", "login check"


class Carry(NamedTuple):
    cookies: Cookies
    private: bool
    #: For a redirect, the plan that its target inherits.
    plan: Target | None = None
    #: Its node, if it comes from a store, which was not given the cookies that it set.
    lost: Node | None = None
    #: Whether its request carried a login, which the requests that follow from it then do too.
    logged_in: bool = False
    #: What the reply showed of the login.
    login_status: str | None = None


@dataclass(kw_only=True)
class Withheld(Link):
    """A stored link without its secrets, which only `page` can give again."""

    page: Node


@dataclass
class Progress:
    """A node whose handler asked for more: what it has so far, and what is still to come."""

    expansion: Expansion
    pending: list[More]
    asked: set[str] = field(default_factory=set)
    #: Whether it began with a kept body, and so goes on with them.
    offline: bool = False


class Details(NamedTuple):
    purpose: str = PAGE
    public_only: bool = False
    #: The crawl's cookies for this site, and those set earlier in this chain of requests.
    cookies: Cookies = ()
    chain: Cookies = ()
    #: The user's headers for this site. None for a stranger's site.
    headers: dict[str, str] | None = None
    hops: int = 0
    plan: Target | None = None
    progress: Progress | None = None
    #: The path of a FILE within the folder; for a LOGIN, what the last form asked for; and for a
    #: LOGIN_CHECK, the node that waits for it.
    name: str | None = None
    #: While rendering: the tab, the details of its page, and what a RESOURCE asks for.
    tab: Tab | None = None
    page: Details | None = None
    asks: HttpRequest | None = None
    #: From a store: the reply to use, or the headers that make the request conditional.
    kept: Body | None = None
    validators: dict[str, str] | None = None
    #: Whether the certificate of this request's own site goes unchecked.
    insecure: bool = False
    #: Whether it may carry a login, and so could change the site.
    logged_in: bool = False
    #: Whether it is for a page that is read as a sitemap if it is one.
    may_be_sitemap: bool = False

    @property
    def secret_fields(self) -> tuple[str, ...]:
        return "cookies", "headers"
