"""Recognises the wording of a "not found" page, which many sites send with the status 200."""

from __future__ import annotations

import re

from graphcrawl.model.content import BOUNDARY

# An article about missing pages is longer than this, in characters.
_LONGEST = 1500
_HEADINGS = 5
_PHRASE = (
    r"not found|(?:can(?:not|.t)|could(?: not|n.t)) (?:be found|find)|does(?: not|n.t) exist"
    r"|no such (?:page|article|item|product)|no longer (?:exists|available)|nothing (?:was )?found"
    r"|nicht gefunden|introuvable|non trouvée?|no encontrad[ao]|não encontrad[ao]|non trovat[ao]"
    r"|niet gevonden|nie znaleziono|hittades inte|bulunamadı|не найден[аo]?|見つかりません"  # noqa: RUF001
    r"|未找到|不存在|찾을 수 없습니다"
)
# Each phrase holds one of these, which are several times as quick to look for.
_CUES = """ound find exist such longer 404 fund trouv encontr trovat gevond znalez hittad bulun
    найден 見つ 找 不 찾""".split()  # noqa: SIM905
_ANYWHERE = re.compile(rf"{_PHRASE}|\b404\b")
_PAGE = r"(?:(?:th\w\w?|that) )?(?:page|seite|p[aá]gina|страница|ページが|页面) ?"
_HEADING = re.compile(
    rf"(?:(?:oops|sorry|error|404)\W*)*(?:{_PAGE})?(?:{_PHRASE})\W*(?:404\W*)?|error 404|404 error"
)
_TITLE_PARTS = re.compile(r" [-|·»\u2013\u2014] ")


def says_not_found(title: str, text: str) -> bool | None:
    """True if a short page's title or heading says just that, False if it may, else None.

    >>> says_not_found("Page not found | Shop", "Try a search"), says_not_found("", "Welcome")
    (True, None)
    >>> says_not_found("Shop", "We could not find that product")
    False
    """
    if len(text) > _LONGEST * 2:
        return None
    title, text = title.lower(), text.lower()
    if not any(map(f"{title} {text}".__contains__, _CUES)):
        return None
    text = " ".join(text.split())
    if len(text) > _LONGEST or not _ANYWHERE.search(f"{title} {text}"):
        return None
    headings = list(filter(None, map(str.strip, text.split(BOUNDARY))))[:_HEADINGS]
    return any(map(_HEADING.fullmatch, [*_TITLE_PARTS.split(title), *headings]))
