"""Detects crawler traps: URLs that a site generates without end.

By its URLs alone, a large legitimate site looks much like a trap. So only a repeating path is cut
at once, and the other rules count what the crawl has seen. They run at commit, in visit order, so
they cut the same URLs at any concurrency.
"""

from __future__ import annotations

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import filterfalse
from urllib.parse import unquote_plus

from graphcrawl.http import urls
from graphcrawl.model.expansion import Expansion
from graphcrawl.model.reasons import TRAP

#: How many "barren" pages (duplicate text, and only trap-like new links) a site may have before
#: their links are cut.
MOST_DUPLICATE_PAGES = 100
#: The same limit for barren pages that differ only in numbers, which may be data or a clock.
PAGES_OF_FIGURES = 2000
#: How many new combinations of known query parameters a path may have, plus more per parameter.
MOST_PARAM_COMBINATIONS, MIXES_PER_PARAMETER = 500, 10

_LONGEST_BLOCK, _LAST_SEGMENTS = 8, 32
_MOST_OF_ONE_SEGMENT = 4
# Session ids: the names that frameworks use, and ambiguous names if the value looks random.
_SESSION = re.compile(
    r"[?&;](?:(?:j|php|asp)sess(?:ion)?[-_]?id\w*=[^&;/?]*|cf(?:id|token)=[^&]*"
    r"|(?:s|sid|sess(?:ion)?(?:[-_]?id)?|oscsid|zenid)="
    r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}[^&;/?]*)",
    re.IGNORECASE,
)
_SESSION_NAME = re.compile(r"[?&;](?:sid=|(?:j|php|asp)?sess(?:ion)?[-_]?id)", re.IGNORECASE)
_DATE = re.compile(
    r"(?<![^/=_-])\d{4}[-/_](?:0?[1-9]|1[0-2])(?![^/&_.?-])|[?&](?:year|month|date)="
)
_ONLY_ID = re.compile(r"[^?]*+\?\w*[-_]?(?:id|Id|ID)=[^&]*+$")
_NUMBERED_WORD = re.compile(r"\d\w*")
_NUMBER = re.compile(r"\d{1,9}")
_NEARBY = range(-10, 11)
_FIGURE_BITS = 31


def repeats_itself(url: str) -> str | None:
    """The trap reason if `url` repeats path segments or query parameters too often, or None.

    >>> repeats_itself("http://h.test/x/a/b/a/b/a/b"), repeats_itself("http://h.test/v/1/1/1")
    ('trap: repeating path', None)
    """
    address, _, query = url.partition("?")
    segments = address.split("/")[3:]
    if len(segments) - len(set(segments)) >= 2:
        names = Counter(segment for segment in segments if not segment.isdigit())
        too_often = max(names.values(), default=0) > _MOST_OF_ONE_SEGMENT
        if too_often or _has_block_thrice(segments[-_LAST_SEGMENTS:]):
            return f"{TRAP}: repeating path"
    if (
        query.count("&") >= 2
        and max(Counter(filter(None, query.split("&"))).values(), default=0) > 2
    ):
        return f"{TRAP}: query variants"
    return None


def _has_block_thrice(segments: list[str]) -> bool:
    for size in range(1, _LONGEST_BLOCK + 1):
        run = 0
        for earlier, segment in zip(segments, segments[size:], strict=False):
            run = run + 1 if segment == earlier and segment and not segment.isdigit() else 0
            if run == 2 * size:
                return True
    return False


def may_repeat(url: str) -> bool:
    """Whether `url` looks like a possible trap: it has a non-id query, a session or a date."""
    if ("?" in url and not _ONLY_ID.match(url)) or ("=" in url and _SESSION_NAME.search(url)):
        return True
    return bool(_DATE.search(url, len("https://")))


@lru_cache(maxsize=4096)  # asked before a URL is prefetched, and again as it is discovered
def is_counted(url: str) -> bool:
    """Whether one of the counting rules in `Traps` could cut `url`."""
    return may_repeat(url) or bool(("?" in url or ";" in url) and _SESSION.search(url))


def content_hash(url: str, prose: str) -> int:
    """A hash of a page's words, with a hash of its numbers in the low `_FIGURE_BITS` bits.

    Both ignore what the page echoes from its URL: query values, and nearby page numbers.
    """
    for pair in url.partition("?")[2].split("&")[:20]:
        if len(value := unquote_plus(pair.partition("=")[2])) > 2:
            prose = prose.replace(value, "")
    numbers = _NUMBER.findall(url, len(urls.origin(url)))[-20:]
    nearby = {str(int(number) + step) for number in numbers for step in _NEARBY}
    figures = (each for each in _NUMBERED_WORD.findall(prose) if each.lstrip("0") not in nearby)
    words = _NUMBERED_WORD.sub("", prose).split()
    return _hash(words) << _FIGURE_BITS | _hash(figures) % (1 << _FIGURE_BITS)


def _hash(words: Iterable[str]) -> int:
    return zlib.crc32(" ".join(words).encode())


class Traps:
    """The trap rules that depend on what one crawl has seen so far."""

    def __init__(self) -> None:
        self._content_hashes: set[tuple[str, int]] = set()
        self._wordings: set[tuple[str, int]] = set()
        self._barren: Counter[tuple[str, bool]] = Counter()
        self._sessionless: set[str] = set()
        self._parameters: defaultdict[str, set[str]] = defaultdict(set)
        self._mixes: Counter[str] = Counter()

    def cut(self, url: str, page: Expansion, known: Container[str]) -> dict[str, str]:
        """Which of the page's new links are traps, and of what kind."""
        # The target of a redirect is not yet known, and may link to itself.
        new = [link for link in filterfalse(known.__contains__, page.links) if link != url]
        exhausted = page.content_hash is not None and self._is_exhausted(
            urls.site(url), page.content_hash, new
        )
        cuts = {}
        for link in filter(is_counted, new):
            if self._is_another_session(link, known):
                cuts[link] = f"{TRAP}: session id"
            elif exhausted and _DATE.search(link):
                cuts[link] = f"{TRAP}: calendar"
            elif (exhausted and may_repeat(link)) or self._is_one_mix_too_many(link):
                cuts[link] = f"{TRAP}: query variants"
        return cuts

    def _is_exhausted(self, site: str, content_hash: int, new: list[str]) -> bool:
        """Count this page if it is barren, and return whether its site is now over the limit."""
        wording = site, content_hash >> _FIGURE_BITS
        same_words, same_figures = (
            wording in self._wordings,
            (site, content_hash) in self._content_hashes,
        )
        self._wordings.add(wording)
        self._content_hashes.add((site, content_hash))
        if not same_words or not all(may_repeat(link) for link in new if urls.site(link) == site):
            return False
        # Separate counts, so that a calendar on the site does not get its data tables cut.
        self._barren[site, same_figures] += 1
        allowed = MOST_DUPLICATE_PAGES if same_figures else PAGES_OF_FIGURES
        return self._barren[site, same_figures] > allowed

    def _is_another_session(self, url: str, known: Container[str]) -> bool:
        """Whether `url` differs from a known URL only by a session id.

        The first such URL is kept, since some sites put a session id in every link.
        """
        plain = _SESSION.sub("", url)
        if plain == url:
            return False
        if "?" not in plain:
            plain = plain.replace("&", "?", 1)
        seen = plain in known or plain in self._sessionless
        self._sessionless.add(plain)
        return seen

    def _is_one_mix_too_many(self, url: str) -> bool:
        """Whether a path has too many combinations of known parameters, as faceted search makes."""
        path, _, query = url.partition("?")
        parameters, known = query.split("&"), self._parameters[path]
        is_mix = len(parameters) >= 3 and known.issuperset(parameters)
        known.update(parameters)
        self._mixes[path] += is_mix
        return is_mix and self._mixes[path] > MOST_PARAM_COMBINATIONS + MIXES_PER_PARAMETER * len(
            known
        )
