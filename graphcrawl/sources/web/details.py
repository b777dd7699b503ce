"""What a web request carries besides its URL, and what later requests learn from its reply."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from graphcrawl.sources.web.cookies import Cookies
from graphcrawl.sources.web.yields import More, Target
from graphcrawl.traversal.expansion import Expansion

if TYPE_CHECKING:
    from graphcrawl.sources.web.messages import HttpRequest
    from graphcrawl.sources.web.rendering import Tab

# What a request is for. Only the redirects of a node's first request are nodes themselves.
PAGE, ROBOTS, SITEMAP, CHECK, FILE = "page", "robots", "sitemap", "check", "file"
# A turn of the browser, and a request that a rendered page makes.
RENDER, RESOURCE = "render", "resource"


class Carry(NamedTuple):
    cookies: Cookies
    private: bool
    #: For a redirect, the plan that its target inherits.
    plan: Target | None = None


@dataclass
class Progress:
    """A node whose handler asked for more: what it has so far, and what is still to come."""

    expansion: Expansion
    pending: list[More]
    asked: set[str] = field(default_factory=set)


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
    #: The path of a FILE within the folder.
    name: str | None = None
    #: While rendering: the tab, the details of its page, and what a RESOURCE asks for.
    tab: Tab | None = None
    page: Details | None = None
    asks: HttpRequest | None = None
