"""Reshapes HTML tables so that Markdown can hold them."""

from __future__ import annotations

from turbohtml import Element

_ROWS = ":scope > * > tr"
_PAGE_LIKE = "h1, h2, h3, h4, h5, h6, table, pre, p ~ p, br ~ br"
#: Spans add at most this many cells to a row, so that a small page cannot make a huge table.
_MOST_ADDED = 50


def undo_layout(table: Element, large: float) -> None:
    """Make plain blocks of a table that lays out a page, with `large` characters in one cell."""
    cells = table.select(f"{_ROWS} > *")
    if all(cell.tag != "th" for cell in cells) and any(
        len(cell.text) >= large and cell.select_one(_PAGE_LIKE) for cell in cells
    ):
        for element in [table, *table.select(f":scope > *, {_ROWS}"), *cells]:
            element.tag = "div"


def split_spans(root: Element) -> None:
    """Put empty cells where a cell spans columns or rows. Otherwise the table would stay HTML."""
    spanning = root.select("td[colspan], td[rowspan], th[colspan], th[rowspan]")
    groups = (cell.closest("tbody, thead, tfoot") for cell in spanning)
    for group in dict.fromkeys(each for each in groups if each is not None):
        # By column, the last row that a cell from above covers.
        covered: dict[int, int] = {}
        for number, row in enumerate(group.select(":scope > tr")):
            column = added = 0
            for cell in row.select(":scope > td, :scope > th"):
                while covered.get(column, -1) >= number and added < _MOST_ADDED:
                    cell.insert_before(Element(cell.tag))
                    column, added = column + 1, added + 1
                extra = min(_take_span(cell, "colspan") - 1, _MOST_ADDED - added)
                last_row = number + _take_span(cell, "rowspan") - 1
                covered.update(dict.fromkeys(range(column, column + extra + 1), last_row))
                for _ in range(extra):
                    cell.insert_after(Element(cell.tag))
                column, added = column + extra + 1, added + extra


def _take_span(cell: Element, name: str) -> int:
    if name not in cell.attrs:
        return 1
    value = (cell.attr(name) or "").strip()[:5]
    del cell.attrs[name]
    return max(1, int(value)) if value.isdecimal() else 1
