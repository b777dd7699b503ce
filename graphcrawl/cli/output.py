"""Where tables and pictures go."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphcrawl.errors import SettingError

if TYPE_CHECKING:
    from graphcrawl import Result
    from graphcrawl.analysis import Table

PICTURES = (".png", ".svg", ".pdf")


def check_path(path: Path | None, extensions: tuple[str, ...]) -> None:
    from graphcrawl.export.files import check_writable

    if path is not None:
        if path.suffix.lower() not in extensions:
            raise SettingError(f"{path} must end in {' or '.join(extensions)}")
        check_writable(path)


def deliver_graph(
    result: Result, outputs: Iterable[str | Path], quiet: bool = False, **appearance: Any
) -> None:
    for output in outputs:
        for path in result.export(output, **appearance):
            if not quiet:
                click.echo(f"wrote {path}", err=True)


def deliver_table(table: Table, path: Path | None, *, note: bool = True) -> None:
    """To a file; or else to stdout, laid out for a terminal and as CSV for a pipe."""
    if path:
        table.to_csv(path)
        click.echo(f"wrote {len(table):,} rows to {path}", err=True)
    elif sys.stdout.isatty():
        click.echo(table)
        return
    else:
        table.write_csv(sys.stdout)
    if note:
        click.echo(table.note, err=True)


def save_picture(draw: Callable[[], Any], path: Path) -> None:
    import matplotlib
    from matplotlib import pyplot

    from graphcrawl.export.files import replacing

    matplotlib.use("agg")
    draw()
    with replacing(path) as file:
        pyplot.savefig(file.buffer, format=path.suffix[1:].lower(), dpi=120)
    pyplot.close()
    click.echo(f"wrote {path}", err=True)
