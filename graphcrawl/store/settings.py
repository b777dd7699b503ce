"""Where a crawl is stored, and which of the store's runs it is."""

from __future__ import annotations

import datetime
import os
from dataclasses import KW_ONLY, dataclass, field
from typing import TypeAlias

from graphcrawl.model.errors import SettingError, brief, check_count

Location: TypeAlias = str | os.PathLike[str]

_GRAPH_FILES = (".gexf", ".graphml", ".json", ".csv", ".html", ".gz")


@dataclass(frozen=True)
class Store:
    """A SQLite file or a database URL. By default the crawl resumes its latest run.

    run             the name of the run to resume, or to begin
    date            the date of a new run, and its name if it has no other; by default, now
    recrawl         begin a new run, unless the latest one did not finish
    retry_failed    fetch the pages that failed earlier again
    retry_rounds    at the end, retry pages whose failure may be temporary, up to this many times
    keep_bodies     store each response, so that a changed handler can run again with no network
    accept_changes  resume even though settings or code have changed since
    """

    location: Location = field(repr=False)
    _: KW_ONLY
    run: str | None = None
    date: datetime.date | str | None = None
    recrawl: bool = False
    retry_failed: bool = False
    retry_rounds: int = 0
    keep_bodies: bool = False
    accept_changes: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.location, str | os.PathLike) or not os.fspath(self.location):
            raise SettingError("store must be a path, a database URL or a Store")
        if os.fspath(self.location).lower().endswith(_GRAPH_FILES):
            raise SettingError(f"a store needs a name such as site.db, not {self.location}")
        name = self.run
        if name is not None and not (isinstance(name, str) and name and name.isprintable()):
            raise SettingError(f"a run's name must be a line of text, not {brief(name)}")
        check_count("retry_rounds", self.retry_rounds)
        self.moment()

    def moment(self) -> datetime.datetime:
        """The date of a new run, as a UTC datetime. A date with no time zone is taken as UTC."""
        try:
            moment = datetime.datetime.fromisoformat(str(self.date or _now()))
        except ValueError:
            raise SettingError(f"date must be like 2027-01-31, not {brief(self.date)}") from None
        return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).astimezone(datetime.UTC)


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC).replace(microsecond=0)
