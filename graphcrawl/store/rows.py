"""The rows of one run in one table, found by key and written in batches."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import sqlalchemy as sa

from graphcrawl.store.database import Database, in_parts


class Rows:
    """A write buffer for one run's rows in one table, with an index of their ids by key."""

    def __init__(self, database: Database, table: sa.Table, run: int) -> None:
        self._table, self._run = table, run
        self._insert = table.insert()
        self._written = self._last = database.rows(sa.select(sa.func.max(table.c.id)))[0][0] or 0
        self.ids: dict[Any, int] = {}
        self.pending: dict[int, dict[str, Any]] = {}

    def put(self, key: Hashable, row: dict[str, Any]) -> None:
        """Buffer a row for writing. A row that replaces another keeps its id."""
        if (number := self.ids.get(key)) is None:
            number = self.ids[key] = self._last = self._last + 1
        row["id"], row["run"] = number, self._run
        self.pending[number] = row

    def write(self, connection: sa.Connection) -> None:
        if not self.pending:
            return
        for part in in_parts([number for number in self.pending if number <= self._written]):
            connection.execute(self._table.delete().where(self._table.c.id.in_(part)))
        connection.execute(self._insert, list(self.pending.values()))

    def note_written(self) -> None:
        """Clear the buffer. Call it only after the commit, so that a failed write loses no row."""
        self.pending, self._written = {}, self._last
