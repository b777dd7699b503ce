"""Reads a list of seeds as people save it."""

from __future__ import annotations

import csv
import io
import logging
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from graphcrawl.errors import InputError, SettingError
from graphcrawl.export.spreadsheet import read_text
from graphcrawl.sources.web.urls import read_seed

Rows = list[tuple[int, list[str]]]
T = TypeVar("T")

_URL = re.compile(
    r"https?:/.+|(?:localhost|\[[\da-f:]+\]|\d+(?:\.\d+){3}|(?:[\w-]+\.)+[^\W\d_][\w-]+\.?)"
    r"(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_URL_HEADS = ("url", "urls", "seed", "seeds", "website", "homepage", "link", "site", "domain")
_HANDLE_HEADS = ("account", "account address", "accounts", "handle", "handles", "login", "username")
# A comment, but not a column headed "#" or a name such as "#1 Books"; or Excel's delimiter hint.
_NO_DATA = re.compile(r"\s*(#(?![,;\t\d])|```|sep=.\s*$)")
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\x1a]")

logger = logging.getLogger("graphcrawl")


def read_seeds(path: str | os.PathLike[str]) -> dict[str, dict[str, str]]:
    """Each seed in a text or CSV file, with the other columns of its row. `crawl` takes this."""
    path = Path(path).expanduser()
    return _read(path, lambda rows: _seeds(rows, path))


def read_handles(path: str | os.PathLike[str]) -> list[str]:
    """The accounts in a text file, or in a table's column of accounts or else its first."""
    return _read(Path(path).expanduser(), _handles)


def _read(path: Path, pick: Callable[[Rows], T]) -> T:
    try:
        text = _INVISIBLE.sub("", read_text(path))
        if "\0" in text or text.startswith("PK\x03"):
            raise ValueError("it is not text or CSV")
        return pick(_rows(text))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def _handles(rows: Rows) -> list[str]:
    heads = (
        (at + 1, column)
        for at, (_, row) in enumerate(rows[:3])
        for column, cell in enumerate(row)
        if cell.lower() in _HANDLE_HEADS
    )
    start, column = next(heads, (0, 0))
    header = rows[start - 1][1] if start else None
    cells = (row[column] for _, row in rows[start:] if row[column:] and row != header)
    if not (handles := list(dict.fromkeys(filter(None, cells)))):
        raise ValueError("it holds no account")
    return handles


def _rows(text: str) -> Rows:
    lines = ["" if _NO_DATA.match(line) else line for line in io.StringIO(text, newline=None)]
    bare = [re.sub(r"\s+#.*", "", line).strip() for line in lines]
    first, *others = [line for line in bare if line] or [""]
    # In a list of bare URLs, with or without a heading, a comma or a semicolon divides nothing.
    is_list = (_is_bare_url(first) or first.isalpha()) and all(map(_is_bare_url, others))
    tables = [] if is_list else [_split(lines, delimiter) for delimiter in "\t;,|"]
    widest = max(tables, key=lambda rows: sum(len(row) > 1 for _, row in rows), default=[])
    if 2 * sum(len(row) > 1 for _, row in widest) > len(widest):
        return widest
    return [(number, [line.strip("\"'")]) for number, line in enumerate(bare, 1) if line]


def _is_bare_url(line: str) -> bool:
    if re.search(r'[\s"]|[,;|](https?:|$)', line) or not _URL.fullmatch(line):
        return False
    before_delimiter = re.split("[,;|]", line)[0]
    return before_delimiter == line or bool(re.search(r"[^/:]/+[^/]", before_delimiter))


def _split(lines: list[str], delimiter: str) -> Rows:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return [(number, row) for number, row in rows if any(row)]


def _seeds(rows: Rows, path: Path) -> dict[str, dict[str, str]]:
    found = [[at for at, cell in enumerate(row) if _URL.fullmatch(cell)] for _, row in rows]
    start = next((at for at, places in enumerate(found) if places), None)
    if start is None:
        raise ValueError("it holds no URL")
    counts = Counter(at for places in found for at in places)
    header, start = _header(rows[:start], counts)
    names = [name.lower() for name in header]
    named = [names.index(name) for name in _URL_HEADS if name in names]
    column = next((at for at in named if counts[at]), counts.most_common(1)[0][0])
    if not header and all(len(at) == len(row) for at, (_, row) in zip(found, rows, strict=True)):
        rows, column = [(number, [cell]) for number, row in rows for cell in row], 0

    seeds: dict[str, dict[str, str]] = {}
    for number, row in rows[start:]:
        if row == header:
            continue
        if not (seed := "".join(row[column : column + 1])):
            logger.warning("line %d of %s has no URL", number, path)
            continue
        _check(seed, number)
        heads = [*header, *[""] * len(row)]
        others = {heads[at] or f"column {at + 1}": cell for at, cell in enumerate(row) if cell}
        del others[heads[column] or f"column {column + 1}"]
        seeds.setdefault(seed, others)
    return seeds


def _header(above: Rows, counts: Counter[int]) -> tuple[list[str], int]:
    """The header among the rows above the first URL, and where the data starts."""
    for at, (_, row) in enumerate(above):
        if any(cell.lower() in _URL_HEADS and counts[place] for place, cell in enumerate(row)):
            return row, at + 1
    fullest = max(
        range(len(above)), key=lambda at: (sum(map(bool, above[at][1])), -at), default=None
    )
    # A first line that looks like a mistyped URL is an error rather than a header.
    if fullest is None or any("//" in cell for cell in above[fullest][1]):
        return [], 0
    return above[fullest][1], fullest + 1


def _check(seed: str, number: int) -> None:
    try:
        read_seed(seed)
    except SettingError as error:
        raise ValueError(f"on line {number}, {error}") from None
    if not _URL.fullmatch(seed) and "@" not in seed:
        raise ValueError(f"on line {number}, {seed!r} is not a URL")
