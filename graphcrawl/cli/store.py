"""The options that become `Store(...)`, and the commands `runs` and `diff`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option

from graphcrawl.cli.output import check_paths, deliver_table, output_option
from graphcrawl.model.errors import SettingError

if TYPE_CHECKING:
    from graphcrawl import Store

_OPTIONS = {
    "store": {"metavar": "PATH|URL", "help": "Keep the crawl here; the same command resumes it."},
    "run": {"metavar": "NAME", "help": "The store's run to go on with, or to begin. [the latest]"},
    "date": {"metavar": "DATE", "help": "The date of a new run. [now]"},
    "recrawl": {"is_flag": True, "help": "Begin a new run, if the latest one finished."},
    "retry_failed": {"is_flag": True, "help": "Fetch the run's failed pages again."},
    "retry_rounds": {"type": int, "metavar": "N", "help": "Do so N times at the end."},
    "keep_bodies": {"is_flag": True, "help": "So that a changed handler needs no network."},
    "accept_changes": {"is_flag": True, "help": "Keep stored pages though settings changed."},
}


def store_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, details in reversed(_OPTIONS.items()):
        command = option(f"--{name.replace('_', '-')}", **details)(command)  # type: ignore[arg-type]
    return command


def take_store(options: dict[str, Any]) -> Store | None:
    """Remove the store's options from `options`."""
    from graphcrawl import Store

    given = {name: value for name in _OPTIONS if (value := options.pop(name, None))}
    if "store" not in given:
        if given:
            raise SettingError(f"--{next(iter(given)).replace('_', '-')} goes with --store")
        return None
    return Store(given.pop("store"), **given)


@click.command(short_help="List the runs in a store.")
@click.argument("store")
def runs(store: str) -> None:
    """List the runs in STORE, oldest first."""
    import graphcrawl

    deliver_table(graphcrawl.runs(store), note=False)


@click.command(short_help="List what changed between two crawls.")
@click.argument("before", metavar="STORE|FILE")
@click.argument("after", metavar="[STORE|FILE]", required=False)
@option("--from", "first", metavar="RUN", help="[the run before the other]")
@option("--to", "second", metavar="RUN", help="[the latest run]")
@output_option("FILE.csv", help="[default: stdout]")
def diff(
    before: str, after: str | None, first: str | None, second: str | None, outputs: tuple[Path, ...]
) -> None:
    """List the pages that were edited, and the pages and links added, removed, broken or moved.

    It compares two runs of one store, or two saved crawls.
    """
    from graphcrawl import analysis, load
    from graphcrawl.loading import is_store
    from graphcrawl.store.reader import run_before

    check_paths(outputs, (".csv",))
    new = load(after or before, second)
    if after is None and first is None:
        first = run_before(before, new.graph.graph["run"]) if is_store(before) else None
        if first is None:
            raise SettingError("there is no earlier crawl to compare with; make one with --recrawl")
    deliver_table(analysis.diff(load(before, first), new), outputs)
