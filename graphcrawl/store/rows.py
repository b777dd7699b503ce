"""The rows of one run in one table, found by key and written in batches."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import sqlalchemy as sa

from graphcrawl.store.database import Database, in_parts


class Rows:
    def __init__(self, database: Database, table: sa.Table, run: int) -> None:
        self._table, self._run = table, run
        self._insert = table.insert()
        self._written = self._last = database.rows(sa.select(sa.func.max(table.c.id)))[0][0] or 0
        self.ids: dict[Any, int] = {}
        self.pending: dict[int, dict[str, Any]] = {}

    def put(self, key: Hashable, row: dict[str, Any]) -> None:
        """A row that replaces another keeps its id."""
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
        """Once the transaction holds, so that a snapshot never names a page that is missing."""
        self.pending, self._written = {}, self._last
