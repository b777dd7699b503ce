"""The requests for one page's links and backlinks.

A redirect is never a node. A link to one is an edge to the page where it ends, whichever end the
edge is read from, so a redirect has length 0 and costs no request of its own.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from graphcrawl.model.expansion import FAILED, VISITED, Attributes, Expansion
from graphcrawl.model.reasons import REDIRECT_LOOP
from graphcrawl.sources.api.listing import CUT
from graphcrawl.sources.api.replies import NOT_FOUND, Reply
from graphcrawl.sources.wiki.query import final_title, is_missing, query_url, refusal
from graphcrawl.traversal.direction import add_incoming
from graphcrawl.traversal.path_record import BACKLINKS_LIST


@dataclass
class PageLinks:
    """The progress of one page's requests. The outcome's `link_data` says which targets fail."""

    api: str
    title: str
    #: None for all.
    namespaces: list[int] | None
    max_backlinks: int | None
    is_missing: bool = False
    #: Whether the page's own links are still to be read. They come first.
    wants_links: bool = False
    #: Whose backlinks are still to be read: the page, then redirects that have their own.
    targets: list[str] = field(default_factory=list)
    #: The parameters with which the API said to continue.
    resume: dict[str, Any] = field(default_factory=dict)
    #: By each page at the other end, the redirect that the link goes through, or "".
    links: dict[str, str] = field(default_factory=dict)
    backlinks: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    #: The redirects that have been added to `targets`.
    followed: set[str] = field(default_factory=set)

    @property
    def is_done(self) -> bool:
        is_full = self.max_backlinks is not None and len(self.backlinks) >= self.max_backlinks
        return not self.wants_links and (is_full or not self.targets)

    @property
    def url(self) -> str:
        spaces = "|".join(map(str, self.namespaces)) if self.namespaces else None
        asked: dict[str, Any]
        if self.wants_links:
            # Unlike prop=links, a generator resolves redirects and says which pages are missing.
            asked = {"titles": self.title, "generator": "links", "redirects": 1}
            asked |= {"gplnamespace": spaces, "gpllimit": "max"}
        else:
            # Not blredirect, which takes any redirect that links to a page as redirecting to it.
            asked = {"titles": self.targets[0], "generator": "redirects"}
            asked |= {"grdnamespace": spaces, "grdlimit": "max", "prop": "linkshere|redirects"}
            asked |= {"lhnamespace": spaces, "lhlimit": "max", "lhshow": "!redirect"}
            asked |= {"rdnamespace": spaces, "rdlimit": "max"}
            if self.targets[0] == self.title:
                asked |= {"list": "backlinks", "bltitle": self.title, "bllimit": "max"}
                asked |= {"blnamespace": spaces, "blfilterredir": "nonredirects"}
        return query_url(self.api, **asked | self.resume)

    def read(self, reply: Reply) -> PageLinks | Expansion:
        if failure := refusal(reply):
            return failure
        query, resume = reply.data.get("query", {}), dict(reply.data.get("continue", {}))
        if resume == self.resume if resume else "batchcomplete" not in reply.data:
            raise ValueError("the list neither ends nor goes on")
        if self.wants_links:
            self._read_links(query)
            self.wants_links = bool(resume)
        else:
            self._read_backlinks(query)
            if not resume:
                del self.targets[0]
        self.resume = resume
        return self._outcome() if self.is_done else self

    def _read_links(self, query: dict[str, Any]) -> None:
        redirects = {each["from"]: each["to"] for each in query.get("redirects", ())}
        pages = {
            page["title"]: NOT_FOUND if is_missing(page) else None
            for page in query.get("pages", ())
            # A redirect may lead out of the namespaces.
            if page["ns"] >= 0 and (not self.namespaces or page["ns"] in self.namespaces)
        }
        found = [(title, "") for title in pages]
        later_hops = set()  # of double redirects, which the API lists after the first
        for title, target in redirects.items():
            if title not in later_hops:
                if (end := final_title(title, redirects)) in redirects:
                    pages[end] = REDIRECT_LOOP
                found.append((end, title))
            later_hops.add(target)
        for title, redirect in found:
            if title in pages:
                _note(self.links, title, redirect)
        self.problems |= {title: problem for title, problem in pages.items() if problem}

    def _read_backlinks(self, query: dict[str, Any]) -> None:
        redirects = query.get("pages", ())
        found = [(page["title"], "") for page in query.get("backlinks", ())]
        found += [(p["title"], r["title"]) for r in redirects for p in r.get("linkshere", ())]
        doubled = [each["title"] for each in redirects if each.get("redirects")]
        for title, redirect in found:
            _note(self.backlinks, title, redirect)
        self.targets += [title for title in doubled if title not in self.followed]
        self.followed.update(doubled)

    def _outcome(self) -> Expansion:
        kept = list(self.backlinks)[: self.max_backlinks]
        is_cut = self.targets or len(kept) < len(self.backlinks)
        links = {title: _edge(self.links[title]) for title in sorted(self.links)}
        add_incoming(links, {title: _edge(self.backlinks[title]) for title in sorted(kept)})
        attributes = {BACKLINKS_LIST: CUT} if is_cut else {}
        state, reason = (FAILED, NOT_FOUND) if self.is_missing else (VISITED, None)
        return Expansion(state, reason, attributes, links, link_data=self.problems)


def _note(found: dict[str, str], title: str, redirect: str) -> None:
    """Of several redirects between two pages, keep the same one in whatever order they come."""
    found[title] = min(filter(None, (redirect, found.get(title))), default="")


def _edge(redirect: str) -> Attributes:
    return {"kind": "link", "via": redirect} if redirect else {"kind": "link"}
