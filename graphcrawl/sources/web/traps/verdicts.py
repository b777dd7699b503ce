"""Judges whether a visited page is real, or a view.

A view shows another page's content again, or none of its own: an edit form, a history, a sorted
copy. Losing a real page is far worse than a wasted request, so each sign has its exceptions.
"""

from __future__ import annotations

from enum import Enum, auto

from graphcrawl.http import shapes, urls
from graphcrawl.model.attributes import is_noindex
from graphcrawl.model.content import LOGIN_FORM, MINHASH, SOFT_404, minhash_values
from graphcrawl.model.expansion import VISITED, Attributes, Expansion, Graph
from graphcrawl.sources.web.actions import is_login
from graphcrawl.sources.web.traps.allowances import Kind, Shape
from graphcrawl.sources.web.traps.evidence import SiteContent, canonical_elsewhere

# `noindex` or a login form marks a view only on a site with this many pages that lack it.
_LEAST_UNMARKED = 2
_MISSING = (401, 403, 404, 410)
# A near copy of its parent shares this many sampled chunks with it, and this share of all of them.
_LEAST_SHARED, _NEAR = 6, 0.7


class Verdict(Enum):
    REAL = auto()
    #: It says nothing about its shape: a file, a redirect, a failure, a placeholder.
    NEUTRAL = auto()
    #: A copy that may have real pages beside it: an untranslated page, an empty list of comments.
    COPY = auto()
    VIEW = auto()


class Judge:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        #: The pages that were found to be views.
        self.views: set[str] = set()
        self._last_source: dict[Shape, str] = {}

    def parent(self, url: str) -> str | None:
        parent: str | None = self._attributes(url).get("parent")
        return parent

    def without_content(self, url: str, outcome: Expansion, shape: Shape | None) -> Verdict:
        """The verdict on a redirect, a failure or a file."""
        if (target := outcome.redirect) is not None:
            is_view = is_login(target) or (target in self.views and self._has_login_form(target))
        elif outcome.state == VISITED:  # such as the raw file of a page that is a copy
            is_view = (
                bool(shape and shape.kind is Kind.COMBINATION) and self.parent(url) in self.views
            )
        else:  # users want every broken link, but not each command on a page that does not exist
            is_view = outcome.attributes.get("status") in _MISSING and self._is_command(url)
        return Verdict.VIEW if is_view else Verdict.NEUTRAL

    def verdict(
        self,
        url: str,
        page: Expansion,
        shape: Shape | None,
        site: SiteContent,
        original: str | None,
    ) -> Verdict:
        """`original` is the first page of the site with the same text, if that is another page."""
        is_excerpt = site.is_excerpt(page) if "?" in url else False
        if page.items or page.files:
            return Verdict.REAL
        if self._says_it_is_a_view(url, page.attributes, site):
            return Verdict.VIEW
        if page.attributes.get(SOFT_404):
            return Verdict.NEUTRAL
        canonical = canonical_elsewhere(url, page.attributes)
        if canonical not in self._graph:  # then this URL may be the only way to the content
            canonical = None
        source = canonical or original or self._parent_if_alike(url, page.attributes)
        # Of two copies, the one with fewer parameters is the page itself, even if it came second.
        if source and not canonical and url.count("=") < source.count("="):
            return Verdict.REAL
        if shape and shape.kind is Kind.COMBINATION:
            drops_query = source == url.partition("?")[0] != f"{urls.origin(url)}/"
            if drops_query or is_excerpt:
                return Verdict.VIEW
            if source:
                return Verdict.NEUTRAL if self._repeats(shape, source) else Verdict.VIEW
            if is_excerpt is None:
                return Verdict.NEUTRAL
        if source is None:
            return Verdict.REAL
        if shape is None:
            return Verdict.NEUTRAL if original else Verdict.REAL
        # Pages that all name the home page, or repeat each other, say little of the rest.
        is_sibling = not canonical and shapes.shape_of(source, url) == shapes.shape_of(url, source)
        if self._repeats(shape, source) or is_sibling:
            if not original:
                return Verdict.REAL
            has_its_title = page.attributes.get("title") == self._attributes(original).get("title")
            return Verdict.COPY if has_its_title and self.echoes_parent(url) else Verdict.NEUTRAL
        if canonical or "?" in url:
            return Verdict.VIEW
        return Verdict.COPY if source == self.parent(url) else Verdict.NEUTRAL

    def _says_it_is_a_view(self, url: str, attributes: Attributes, site: SiteContent) -> bool:
        if LOGIN_FORM in attributes and site.without_login >= _LEAST_UNMARKED:
            parent = self.parent(url)
            # A login box in the template of one section marks nothing.
            if not self._has_login_form(parent) or parent in self.views:
                return True
        if is_noindex(attributes) and site.indexable >= _LEAST_UNMARKED:
            # Unlike the pages of a whole `noindex` section, a view is made for another page.
            return self._is_command(url) or self.echoes_parent(url)
        return bool(attributes.get(SOFT_404)) and self._is_command(url)

    def _repeats(self, shape: Shape, source: str) -> bool:
        """Whether the shape's last copy was of `source` too."""
        last, self._last_source[shape] = self._last_source.get(shape), source
        return last == source

    def _parent_if_alike(self, url: str, attributes: Attributes) -> str | None:
        """The page's parent, if this is that page with a query and a few words changed."""
        if "?" not in url or not self.echoes_parent(url):
            return None
        parent = self.parent(url)
        # What the parent shares with the page before it is the template.
        pages = attributes, self._attributes(parent), self._attributes(self.parent(parent or url))
        own, theirs, template = (set(minhash_values(each.get(MINHASH, ""))) for each in pages)
        shared, either = len(own & theirs - template), len((own | theirs) - template)
        return parent if template and shared >= max(_LEAST_SHARED, either * _NEAR) else None

    def _is_command(self, url: str) -> bool:
        """Whether a view links to a URL, or it has a namespace or a word among its parameters."""
        if (parent := self.parent(url)) is None:
            return False
        return parent in self.views or shapes.has_command(shapes.shape_of(url, parent))

    def echoes_parent(self, url: str) -> bool:
        return (parent := self.parent(url)) is not None and shapes.echoes(url, parent)

    def _has_login_form(self, url: str | None) -> bool:
        return LOGIN_FORM in self._attributes(url)

    def _attributes(self, url: str | None) -> Attributes:
        return self._graph.nodes.get(url, {})
