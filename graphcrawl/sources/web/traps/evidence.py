"""What a visited page shows about itself, given the pages of its site that came before it."""

from __future__ import annotations

from collections import Counter
from enum import Enum, auto

from graphcrawl.http import urls
from graphcrawl.http.shapes import is_same_page
from graphcrawl.model.attributes import is_noindex
from graphcrawl.model.content import CONTENT_HASH, LOGIN_FORM, chunk_sum
from graphcrawl.model.expansion import Attributes, Expansion
from graphcrawl.sources.web.traps.patterns import FIGURE_BITS

# A chunk of text that more pages than this have is part of a template.
_MOST_COPIES = 8
# A page is an excerpt if it has this many sampled chunks from elsewhere, and few new ones.
_LEAST_COPIED, _MOST_NEW_SHARE = 3, 0.25
_MOST_CHUNKS = 500_000


class Repeat(Enum):
    """How a page repeats an earlier one, apart from what it echoes of its own URL."""

    NO = auto()
    #: Its numbers differ. They may be data, or a clock.
    WORDS = auto()
    ALL = auto()


def canonical_elsewhere(url: str, attributes: Attributes) -> str | None:
    """The page of the same site that `url` names as its canonical, if that is another page."""
    canonical: str = attributes.get("canonical", url)
    is_other = canonical != url and not is_same_page(url, canonical)
    return canonical if is_other and urls.site(canonical) == urls.site(url) else None


class SiteContent:
    """The content that one site has shown so far."""

    def __init__(self) -> None:
        #: How many of its pages may be indexed, and how many have no login form.
        self.indexable = self.without_login = 0
        self._first_with: dict[int, str] = {}
        self._chunks: Counter[int] = Counter()
        self._wordings: set[int] = set()
        self._hashes: set[int] = set()

    def original_of(self, url: str, page: Expansion) -> str | None:
        """Count the page, and return the first one with the same text, unless that is itself."""
        self.indexable += not is_noindex(page.attributes)
        self.without_login += LOGIN_FORM not in page.attributes
        text = chunk_sum(page.attributes[CONTENT_HASH])
        first = self._first_with.setdefault(text, url) if text else url
        return None if first is url else first

    def is_excerpt(self, page: Expansion) -> bool | None:
        """Whether nearly all of its text, less the template, came before. None if it has none."""
        if len(self._chunks) > _MOST_CHUNKS:
            self._chunks.clear()
        copies = list(map(self._chunks.__getitem__, page.chunks))
        self._chunks.update(page.chunks)
        new, copied = copies.count(0), sum(0 < each <= _MOST_COPIES for each in copies)
        if copied >= _LEAST_COPIED and new <= copied * _MOST_NEW_SHARE:
            return True
        return False if new else None

    def repeat_in(self, page: Expansion) -> Repeat:
        if (whole := page.content_hash) is None:
            return Repeat.NO
        seen = whole in self._hashes, (whole >> FIGURE_BITS) in self._wordings
        self._hashes.add(whole)
        self._wordings.add(whole >> FIGURE_BITS)
        return Repeat.ALL if seen[0] else Repeat.WORDS if seen[1] else Repeat.NO
