"""Turns titles as people type them into the pages that they stand for, many to a request."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from graphcrawl.model.errors import SettingError, brief
from graphcrawl.model.expansion import Expansion
from graphcrawl.model.reasons import REDIRECT_LOOP
from graphcrawl.sources.api.replies import NOT_FOUND, Reply
from graphcrawl.sources.wiki.query import final_title, is_missing, query_url, refusal

_TITLE = re.compile(r"[^<>\[\]{}|\x00-\x1f\x7f\ud800-\udfff]{1,255}")
# The API's limit for one request; and a length that keeps its URL within what servers accept.
_MOST_TITLES, _MOST_CHARACTERS = 50, 4000


def checked_title(typed: str) -> str:
    """`typed` without any #section, in the Unicode form in which the API will echo it."""
    title = unicodedata.normalize("NFC", typed.partition("#")[0].strip())
    if not _TITLE.fullmatch(title):
        raise SettingError(f"the seed {brief(typed)} cannot be the title of a wiki's page")
    return title


class Lookup(NamedTuple):
    """One request. Its outcome's `link_data` has, by title, the page and why it cannot be read."""

    api: str
    titles: list[str]

    @property
    def url(self) -> str:
        return query_url(self.api, titles="|".join(self.titles), redirects=1, converttitles=1)

    def read(self, reply: Reply) -> Expansion:
        if failure := refusal(reply):
            return failure
        query = reply.data["query"]
        normalized, converted, redirects = (
            {each["from"]: each["to"] for each in query.get(step, ())}
            for step in ("normalized", "converted", "redirects")
        )
        pages = {page["title"]: page for page in query.get("pages", ())}
        found = {}
        for typed in self.titles:
            title = final_title(normalized.get(typed, typed), converted | redirects)
            page, problem = pages.get(title), None
            if page is None:
                problem = REDIRECT_LOOP if title in redirects else "on another wiki"
            elif page.get("invalid"):
                problem = "invalid title"
            elif page["ns"] < 0:
                problem = "special page"
            elif is_missing(page):
                problem = NOT_FOUND
            found[typed] = title, problem
        return Expansion(link_data=found)


def lookups(api: str, titles: Iterable[str]) -> Iterator[Lookup]:
    batch: list[str] = []
    for title in titles:
        if len(batch) == _MOST_TITLES or len(quote("|".join([*batch, title]))) > _MOST_CHARACTERS:
            yield Lookup(api, batch)
            batch = []
        batch.append(title)
    if batch:
        yield Lookup(api, batch)
