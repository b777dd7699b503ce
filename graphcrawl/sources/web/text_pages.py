"""Keeps views, such as edit forms and sorted copies, out of a crawl's text."""

from __future__ import annotations

from graphcrawl.model.attributes import is_noindex
from graphcrawl.model.content import LOGIN_FORM
from graphcrawl.model.expansion import Expansion


def drop_text_of_view(url: str, view: Expansion) -> None:
    """A canonical link alone is not enough, as some sites give every page the same one."""
    if view.text and ("?" in url or is_noindex(view.attributes) or LOGIN_FORM in view.attributes):
        view.text = ""
