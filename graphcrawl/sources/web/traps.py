"""Cuts the URLs that a site makes up without end.

A large honest site looks much like a trap from its URLs alone. So only a repeating path is cut on
sight, and the other rules count what the crawl has met. They are decided at commit, in visit
order, so they cut the same URLs at any concurrency.
"""

from __future__ import annotations

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Container
from itertools import filterfalse
from urllib.parse import unquote_plus

from graphcrawl.sources.web import urls
from graphcrawl.traversal.expansion import TRAP, Expansion

#: How many barren pages a site may have before their links are cut.
BARREN_PAGES = 100
#: How many new mixes of known parameters a path may have, and how many more for each parameter.
MIXES, MIXES_PER_PARAMETER = 500, 10

_REPEATED_BLOCK = re.compile(r"((?:/[^/]*[^/\d][^/]*){1,8}?)\1\1(?=/|$)")
_MOST_OF_ONE_SEGMENT = 4
_SESSION = re.compile(
    r"[?&;](?:(?:j|php|asp)?sess(?:ion)?[-_]?id\w*=[^&;/?]*|cf(?:id|token)=[^&]*"
    r"|(?:s|sid|session|oscsid|zenid)=(?=[a-z]*\d)[\w-]{16,})",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"(?<![^/=_-])\d{4}[-/_](?:0?[1-9]|1[0-2])(?![^/&_.?-])|[?&](?:year|month|date)="
)
_ONLY_ID = re.compile(r"\?(?:\w*[-_]?(?:id|Id|ID))=[^&]*$")
_NUMBERED_WORD = re.compile(r"\d\w*")


def repeats_itself(url: str) -> str | None:
    """
    >>> repeats_itself("http://h.test/x/a/b/a/b/a/b"), repeats_itself("http://h.test/v/1/1/1")
    ('trap: repeating path', None)
    """
    address, _, query = url.partition("?")
    segments = address.split("/")[3:]
    if len(segments) - len(set(segments)) >= 2:
        names = Counter(segment for segment in segments if not segment.isdigit())
        too_often = max(names.values(), default=0) > _MOST_OF_ONE_SEGMENT
        if too_often or _REPEATED_BLOCK.search("/" + "/".join(segments[-32:])):
            return f"{TRAP}: repeating path"
    if (
        query.count("&") >= 2
        and max(Counter(filter(None, query.split("&"))).values(), default=0) > 2
    ):
        return f"{TRAP}: query variants"
    return None


def may_repeat(url: str) -> bool:
    """Whether it is of a kind that sites make without end: a query other than an id, or a date."""
    return ("?" in url and not _ONLY_ID.search(url)) or bool(_DATE.search(url, len("https://")))


def is_counted(url: str) -> bool:
    """Whether a rule that counts could cut it."""
    return may_repeat(url) or bool(("?" in url or ";" in url) and _SESSION.search(url))


def gist(url: str, prose: str) -> int:
    """A hash of what a page says, without its numbers or what it echoes from its query."""
    for pair in url.partition("?")[2].split("&")[:20]:
        if len(value := unquote_plus(pair.partition("=")[2])) > 2:
            prose = prose.replace(value, "")
    return zlib.crc32(" ".join(_NUMBERED_WORD.sub("", prose).split()).encode())


class Traps:
    """The counting rules, for one crawl."""

    def __init__(self) -> None:
        self._gists: set[tuple[str, int]] = set()
        self._barren: Counter[str] = Counter()
        self._sessionless: set[str] = set()
        self._parameters: defaultdict[str, set[str]] = defaultdict(set)
        self._mixes: Counter[str] = Counter()

    def cut(self, url: str, page: Expansion, known: Container[str]) -> dict[str, str]:
        """Which of the page's new links are traps, and of what kind."""
        counted = list(filter(is_counted, filterfalse(known.__contains__, page.links)))
        exhausted = page.gist is not None and self._is_exhausted(url, page, known)
        cuts = {}
        for link in counted:
            if self._is_another_session(link, known):
                cuts[link] = f"{TRAP}: session id"
            elif exhausted and _DATE.search(link):
                cuts[link] = f"{TRAP}: calendar"
            elif (exhausted and may_repeat(link)) or self._is_one_mix_too_many(link):
                cuts[link] = f"{TRAP}: query variants"
        return cuts

    def _is_exhausted(self, url: str, page: Expansion, known: Container[str]) -> bool:
        """A barren page says what another said, and leads to nothing new but more of its kind."""
        site = urls.site(url)
        said_before = (site, page.gist) in self._gists
        self._gists.add((site, page.gist or 0))
        new = (link for link in page.links if link not in known and urls.site(link) == site)
        if not said_before or not all(map(may_repeat, new)):
            return False
        self._barren[site] += 1
        return self._barren[site] > BARREN_PAGES

    def _is_another_session(self, url: str, known: Container[str]) -> bool:
        """The first spelling of a page is kept, since some sites put a session in every link."""
        plain = _SESSION.sub("", url)
        if plain == url:
            return False
        if "?" not in plain:
            plain = plain.replace("&", "?", 1)
        seen = plain in known or plain in self._sessionless
        self._sessionless.add(plain)
        return seen

    def _is_one_mix_too_many(self, url: str) -> bool:
        """Filters mix a few parameters in endless ways, where a new article brings a new value."""
        path, _, query = url.partition("?")
        parameters, known = query.split("&"), self._parameters[path]
        is_mix = len(parameters) >= 3 and known.issuperset(parameters)
        known.update(parameters)
        self._mixes[path] += is_mix
        return is_mix and self._mixes[path] > MIXES + MIXES_PER_PARAMETER * len(known)
