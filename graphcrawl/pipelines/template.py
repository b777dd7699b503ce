"""Learns a site's template from a sample of its pages, and removes it from each page.

A block is read as phrases: its links' texts, its table cells and its lines. A phrase is shared if
many pages have it in the same kind of element. A block belongs to the template if all its phrases
are shared, or if it is a menu: mostly links, with shared ones such as "Next" among them.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from graphcrawl.model.blocks import Block, Blocks, join_blocks

_LEAST_PAGES = 3
#: A menu on this many pages counts even if most lack it, as each section of a site may have one.
_ENOUGH_FOR_A_MENU = 20
#: A menu has at least this share of shared phrases, and at most this much other plain text.
_LEAST_SHARED, _MOST_OWN_TEXT = 0.25, 200
#: A longer block is content.
_LONGEST = 50_000
_LONGEST_VALUE = 40
#: Only this many phrases from each end of a page are counted, which bounds the memory.
_PHRASES_AT_AN_END = 300
_ADDRESS = re.compile(r"\]\(\S*")
_LINK = re.compile(r"\[((?:[^\[\]\\\n]|\\.)*+)\]\((?:[^()\\\n]|\\.|\([^()\n]*+\))*+\)")
_PHRASE = re.compile(r"\w[^|\n]*")
_LIST_NUMBER = re.compile(r"^ *\d+\. ", re.MULTILINE)
_TITLE = re.compile(r"^# .*", re.MULTILINE)
_SUBHEADING = re.compile(r"##+ .*")
_SENTENCE_ENDS = (".", "!", "?", "\u3002")


class _Phrase(NamedTuple):
    text: str
    is_link: bool


class Template:
    def __init__(self, pages: Iterable[Blocks]) -> None:
        counts: Counter[tuple[str, _Phrase]] = Counter()
        seen: set[int] = set()
        for blocks in pages:
            # Copies of one page would make its content look shared.
            if (digest := hash(_ADDRESS.sub("", join_blocks(blocks)))) not in seen:
                seen.add(digest)
                found = [(each.path[-1], phrase) for each in blocks for phrase in _phrases(each)]
                counts.update({*found[:_PHRASES_AT_AN_END], *found[-_PHRASES_AT_AN_END:]})
        most = max(_LEAST_PAGES, len(seen) // 2 + 1)
        # By element, the phrases that most pages have there, and those that many have.
        self._on_most = _by_element(counts, most)
        self._on_many = _by_element(counts, min(most, _ENOUGH_FOR_A_MENU))

    def remove_from(self, blocks: Blocks) -> str:
        """The Markdown of a page without the template. A page that is all template stays whole."""
        own = [place for place, block in enumerate(blocks) if not self._has(block)]
        if not own:
            return join_blocks(blocks)
        first, last, kept = own[0], own[-1], set(own)
        if first and _SUBHEADING.fullmatch(blocks[first - 1].markdown):
            kept.add(first - 1)
        kept.update(place for place in range(first, last) if _may_be_content(blocks[place]))
        return join_blocks([blocks[place] for place in sorted(kept)])

    def _has(self, block: Block) -> bool:
        # The site calls its main element content, so only a named box there can be template.
        if block.in_main and not _is_named(block):
            return False
        # A short page is cut finer than others, so its block may be a piece of their block.
        labels = block.path[-1:] if block.in_main else block.path
        on_most, on_many = (
            [table[label] for label in labels if label in table]
            for table in (self._on_most, self._on_many)
        )
        may_be_menu = bool(on_many) and not block.in_main and "](" in block.markdown
        if not ((on_most or may_be_menu) and (phrases := _phrases(block))):
            return False
        if not _own(phrases, on_most):
            return True
        return may_be_menu and _is_menu(block, phrases, _own(phrases, on_many))


def _own(phrases: list[_Phrase], shared: list[set[_Phrase]]) -> set[_Phrase]:
    return set(phrases).difference(*shared)


def _is_named(block: Block) -> bool:
    return "." in block.path[-1] or "#" in block.path[-1]


def _may_be_content(block: Block) -> bool:
    """Whether a shared block amid the content is prose, a heading or a value like "In stock"."""
    is_short = len(block.markdown) <= _LONGEST_VALUE
    return "](" not in block.markdown and (is_short or not _is_named(block))


def _is_menu(block: Block, phrases: list[_Phrase], own: set[_Phrase]) -> bool:
    shared = [each for each in phrases if each not in own]
    links = sum(each.is_link for each in phrases)
    texts = [each.text for each in own if not each.is_link]
    titles = " ".join(_TITLE.findall(block.markdown))
    return (
        links > len(phrases) / 2
        and any(each.is_link for each in shared)
        and len(shared) >= len(phrases) * _LEAST_SHARED
        and sum(map(len, texts)) <= _MOST_OWN_TEXT
        and not any(text.endswith(_SENTENCE_ENDS) for text in texts)
        and not any(each.text in titles for each in own)
    )


def _phrases(block: Block) -> list[_Phrase]:
    if len(block.markdown) > _LONGEST:
        return []
    # Link texts are at the odd places.
    parts = _LINK.split(_LIST_NUMBER.sub("", block.markdown))
    links = [_Phrase(text, True) for text in parts[1::2]]
    # What is left of a link around an image is its address.
    rest = _ADDRESS.sub("", "\n".join(parts[::2]))
    return links + [_Phrase(text.rstrip(" *_`"), False) for text in _PHRASE.findall(rest)]


def _by_element(counts: Counter[tuple[str, _Phrase]], least: int) -> dict[str, set[_Phrase]]:
    shared = defaultdict(set)
    for (label, phrase), count in counts.items():
        if count >= least:
            shared[label].add(phrase)
    return dict(shared)
