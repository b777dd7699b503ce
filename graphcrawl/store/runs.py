"""Picks a crawl's run, and refuses settings under which that run's pages no longer hold."""

from __future__ import annotations

import json
import secrets
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from graphcrawl.codec.user_code import differences
from graphcrawl.errors import SettingError
from graphcrawl.sources.keeping import Settings
from graphcrawl.store import tables
from graphcrawl.store.database import Database
from graphcrawl.store.settings import Store

_COMPLETE = ("finished", "max_pages")


@dataclass
class Run:
    id: int
    name: str
    date: str
    #: Tells it from the runs of other stores.
    token: str
    stopped: str | None = None
    #: Counts up when kept bodies must be read anew. A page that was read earlier is out of date.
    reading: int = 0
    settings: str = "{}"
    #: `graph.graph`, as JSON.
    record: str = "{}"

    def parts(self) -> tuple[Settings, Settings, bool]:
        """How it fetches, how it reads, and whether it keeps bodies."""
        own = json.loads(self.settings)
        return own.get("fetching", {}), own.get("reading", {}), own.get("keep_bodies", False)


def all_runs(database: Database) -> list[Run]:
    return [Run(*row) for row in database.rows(sa.select(tables.runs).order_by(tables.runs.c.id))]


def choose(runs: list[Run], store: Store) -> Run:
    """One of `runs`, or a new one, which has no settings yet."""
    by_name = {run.name: run for run in runs}
    name = store.run or str(store.date or "")
    if name in by_name:
        return by_name[name]
    if not name and runs and not (store.recrawl and runs[-1].stopped in _COMPLETE):
        return runs[-1]
    moment = store.moment()
    day = moment.date().isoformat()
    names = (f"{day}.{count}" if count > 1 else day for count in range(1, len(runs) + 2))
    name = name or next(each for each in names if each not in by_name)
    return Run(runs[-1].id + 1 if runs else 1, name, moment.isoformat(), secrets.token_hex(4))


def take_settings(run: Run, store: Store, fetching: Settings, reading: Settings) -> bool:
    """Return whether changes were accepted."""
    fetched, read, keeps_bodies = run.parts()
    changes = []
    if fetched:
        changes = list(differences(fetched, fetching))
        if store.keep_bodies and not keeps_bodies:
            changes.append("it has kept no bodies")
        reading_changes = list(differences(read, reading))
        if store.accept_changes or not keeps_bodies:
            changes += reading_changes
        elif reading_changes:
            run.reading += 1
        if fetched["source"] != fetching["source"]:
            raise SettingError(f"the run {run.name} is of another source: {changes[0]}")
        if changes and not store.accept_changes:
            raise SettingError(
                f"the run {run.name} was stored under other settings: {'; '.join(changes)}."
                " Name a new run (--run), or keep its pages as they are (--accept-changes)"
            )
    keeps_bodies |= store.keep_bodies
    run.settings = json.dumps(
        {"fetching": fetching, "reading": reading, "keep_bodies": keeps_bodies}
    )
    return bool(changes)


def save(connection: sa.Connection, run: Run) -> None:
    connection.execute(tables.runs.delete().where(tables.runs.c.id == run.id))
    connection.execute(tables.runs.insert(), asdict(run))
