"""Where items go. Each passes through the pipelines in turn, in visit order."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias

from graphcrawl.errors import GraphcrawlError, OutputError, SettingError, blaming
from graphcrawl.export.columns import to_json
from graphcrawl.export.files import check_writable, replacing
from graphcrawl.export.spreadsheet import ENCODING, text_cell

if TYPE_CHECKING:
    from graphcrawl.result import Result

Item: TypeAlias = dict[str, Any]
#: A function of an item, an object that may also have `open()` and `close(result)`, or a path.
Pipeline: TypeAlias = Callable[[Item], Any] | str | os.PathLike[str]


class Drop(Exception):
    """Raise it in a pipeline to let an item go no further."""


class Sink:
    """A pipeline where items end up. With none of these, they go to `result.items`."""

    def open(self) -> None:
        pass

    def __call__(self, item: Item) -> None:
        raise NotImplementedError

    def close(self, result: Result) -> None:
        pass


class Console(Sink):
    """Prints each item as a line of JSON."""

    def __call__(self, item: Item) -> None:
        line = to_json(item)
        # Crawled text must not steer the terminal, nor fail on one that is not UTF-8.
        plain = line.isprintable() and (sys.stdout.encoding or "").lower() == "utf-8"
        print(line if plain else json.dumps(json.loads(line)), flush=True)


class JsonLines(Sink):
    """Writes each item as it comes. An earlier file stays until there is a first item."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self._file: TextIO | None = None

    def open(self) -> None:
        check_writable(self.path)

    def __call__(self, item: Item) -> None:
        self._file = self._file or self.path.open("w", 1, "utf-8", errors="replace")
        self._file.write(to_json(item) + "\n")

    def close(self, result: Result) -> None:
        file, self._file = self._file, None
        if file:
            file.close()
        elif result.reasons("visited"):
            self.path.write_text("")


class Csv(Sink):
    """A column for every key of any item. It is written at the end, when all are known."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    def open(self) -> None:
        check_writable(self.path)
        self._columns: dict[str, None] = {}
        self._spool = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="\n")  # noqa: SIM115

    def __call__(self, item: Item) -> None:
        self._columns.update(dict.fromkeys(map(str, item)))
        self._spool.write(to_json(item) + "\n")

    def close(self, result: Result) -> None:
        with self._spool as spool:
            if not (self._columns or result.reasons("visited")):
                return
            spool.seek(0)
            with replacing(self.path, ENCODING) as file:
                file.write(",".join(map(text_cell, self._columns)) + "\r\n")
                for item in map(json.loads, spool):
                    file.write(",".join(_cell(item.get(name)) for name in self._columns) + "\r\n")


def _cell(value: Any) -> str:
    if value is None or isinstance(value, bool | int | float):
        return "" if value is None else json.dumps(value)
    return text_cell(value if isinstance(value, str) else to_json(value))


class Sql(Sink):
    """Appends to a table, through SQLAlchemy. The table and any missing columns are made."""

    _BATCH = 200

    def __init__(self, database: Any, table: str = "items") -> None:
        """`database` is a URL such as "sqlite:///items.db", or an Engine."""
        self._database, self.table = database, table

    def open(self) -> None:
        import sqlalchemy

        self._rows: list[Item] = []
        try:
            is_url = isinstance(self._database, str)
            self._engine = sqlalchemy.create_engine(self._database) if is_url else self._database
            self._engine.connect().close()
        except (sqlalchemy.exc.SQLAlchemyError, ImportError) as error:
            # A URL that cannot be parsed is quoted in the error, password and all.
            cause = getattr(error, "orig", None) or type(error).__name__
            raise OutputError(f"cannot open the database for {self.table}: {cause}") from None

    def __call__(self, item: Item) -> None:
        values = json.loads(to_json(item)).items()
        self._rows.append({k: to_json(v) if isinstance(v, list | dict) else v for k, v in values})
        if len(self._rows) >= self._BATCH:
            self._flush()

    def _flush(self) -> None:
        import sqlalchemy as sa

        kinds = {bool: sa.Boolean, int: sa.BigInteger, float: sa.Double}
        types: dict[str, set[type]] = {}
        for row in self._rows:
            for name, value in row.items():
                types.setdefault(name, set()).update([type(value)] if value is not None else ())
        columns: list[Any] = [
            sa.Column(
                name,
                sa.Double
                if own == {int, float}
                else kinds.get(own.pop(), sa.Text)
                if len(own) == 1
                else sa.Text,
            )
            for name, own in types.items()
        ]
        table = sa.Table(self.table, sa.MetaData(), *columns)
        with self._engine.begin() as connection:
            table.create(connection, checkfirst=True)
            present = {
                each["name"].lower() for each in sa.inspect(connection).get_columns(self.table)
            }
            name = connection.dialect.identifier_preparer.format_table(table)
            for column in columns:
                if column.name.lower() not in present:
                    definition = sa.schema.CreateColumn(column).compile(connection)
                    connection.exec_driver_sql(f"ALTER TABLE {name} ADD {definition}")
            # Untyped, so that the columns that are there decide how a value is stored.
            insert = sa.table(self.table, *map(sa.column, types)).insert()
            connection.execute(insert, [dict.fromkeys(types) | row for row in self._rows])
        self._rows = []

    def close(self, result: Result) -> None:
        try:
            if any(self._rows):
                self._flush()
        except BaseException:
            result.items += self._rows
            raise
        finally:
            if isinstance(self._database, str):
                self._engine.dispose()


class Chain:
    """The pipelines of one crawl."""

    def __init__(self, pipelines: Iterable[Pipeline]) -> None:
        self._pipelines = [_as_pipeline(each) for each in pipelines]
        self._has_sink = any(isinstance(each, Sink) for each in self._pipelines)
        self._opened: list[Any] = []
        self.kept: list[Item] = []
        self.count = 0

    def open(self) -> None:
        for pipeline in self._pipelines:
            if hasattr(pipeline, "open"):
                _guarded(pipeline.open, pipeline, "opening")
            self._opened.append(pipeline)

    def process(self, node: object, items: list[Item]) -> None:
        for done, item in enumerate(items):
            try:
                self._pass(node, item)
            except BaseException:
                self.kept += items[done:]  # so that none is lost
                raise

    def _pass(self, node: object, item: Item) -> None:
        for pipeline in self._pipelines:
            with blaming(f"the pipeline {_name(pipeline)}", node):
                try:
                    changed = pipeline(item)
                except Drop:
                    return
            # Returning nothing keeps the item, so a forgotten `return` loses no data.
            item = changed if isinstance(changed, dict) else item
        self.count += 1
        if not self._has_sink:
            self.kept.append(item)

    def close(self, result: Result) -> None:
        """In order, so that a closing step after a sink sees all that the sink wrote."""
        failures = []
        while self._opened:
            if hasattr(pipeline := self._opened.pop(0), "close"):
                try:
                    _guarded(lambda each=pipeline: each.close(result), pipeline, "closing")
                except GraphcrawlError as error:
                    failures.append(error)
        if failures:
            raise failures[0]


def _guarded(call: Callable[..., object], pipeline: object, moment: str) -> None:
    if isinstance(pipeline, JsonLines | Csv) or (isinstance(pipeline, Sql) and moment == "opening"):
        call()  # its own error names the cause
    else:
        with blaming(f"the pipeline {_name(pipeline)}", moment):
            call()


def _name(pipeline: object) -> str:
    return str(getattr(pipeline, "__name__", type(pipeline).__name__))


def _as_pipeline(pipeline: Pipeline) -> Any:
    if not isinstance(pipeline, str | os.PathLike):
        if not callable(pipeline) or isinstance(pipeline, type):
            raise SettingError(
                f"a pipeline is a function, a callable object or a path: {pipeline!r}"
            )
        return pipeline
    if pipeline == "-":
        return Console()
    suffix = Path(pipeline).suffix.lower()
    if suffix in (".db", ".sqlite"):
        return Sql(f"sqlite:///{Path(pipeline).expanduser()}")
    if suffix not in (".jsonl", ".ndjson", ".csv"):
        raise SettingError(f"items go to .jsonl, .csv, .db or - for the console, not {pipeline}")
    return Csv(pipeline) if suffix == ".csv" else JsonLines(pipeline)
