"""CSV that is safe to open in a spreadsheet, and CSV as a spreadsheet saves it."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from pathlib import Path

#: Excel reads CSV as UTF-8 only after a byte order mark.
ENCODING = "utf-8-sig"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
_LARGEST_CELL = 2**31 - 1


def text_cell(text: str) -> str:
    """Quoted, and behind an apostrophe if it could be taken for a formula."""
    if text.lstrip(" ").startswith(_FORMULA_STARTS):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'


def cell_text(cell: str) -> str:
    guarded = cell.startswith("'") and cell[1:].lstrip(" ").startswith(_FORMULA_STARTS)
    return cell[1:] if guarded else cell


def read_text(path: Path) -> str:
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(None, path.read_bytes())[1]


def read_rows(
    path: Path, needed: tuple[str, ...]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header, which is the first row to name every `needed` column, and the numbered rows."""
    csv.field_size_limit(_LARGEST_CELL)
    text = read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        for _, row in zip(range(20), reader, strict=False):
            header = [name.strip() for name in row]
            if set(needed) <= {name.lower() for name in header}:
                return header, ((reader.line_num, row) for row in reader if "".join(row).strip())
    names = " and ".join(name.title() for name in needed)
    raise ValueError(f"{path.name} has no header row with {names}")
