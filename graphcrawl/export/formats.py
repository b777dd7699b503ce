"""Picks the format by the file's extension."""

from __future__ import annotations

import gzip
import os
import zlib
from contextlib import suppress
from pathlib import Path

import networkx as nx

from graphcrawl.errors import InputError, SettingError
from graphcrawl.export import files, gexf, graphml, node_link, tables
from graphcrawl.result import Result
from graphcrawl.traversal.expansion import Graph

PathLike = str | os.PathLike[str]

_SINGLE_FILE = {".gexf": gexf, ".graphml": graphml, ".json": node_link}


def _extension(path: Path, *others: str) -> str:
    *known, last = *_SINGLE_FILE, *others, ".csv"
    if (extension := path.suffix.lower()) not in (*known, last):
        raise SettingError(f"{path} must end in {', '.join(known)} or {last}")
    return extension


def check_output(path: PathLike) -> list[Path]:
    """The files that exporting to `path` writes. Raises if it could not."""
    path = Path(path).expanduser()
    written = tables.paths(path) if _extension(path, ".html") == ".csv" else [path]
    for each in written:
        files.check_writable(each)
    return written


def export(graph: Graph, path: PathLike, appearance: gexf.Appearance | None = None) -> list[Path]:
    written = check_output(path)
    extension = _extension(written[0], ".html")
    if appearance:
        if extension != ".gexf":
            raise SettingError(f"layout, size, color and timeline need a .gexf file, not {path}")
        with files.replacing(written[0]) as file:
            gexf.write(graph, file, appearance)
    elif extension == ".html":
        from graphcrawl.report.page import write_report

        with files.replacing(written[0]) as file:
            write_report(Result(graph), file)
    elif extension == ".csv":
        tables.write(graph, written[0])
    else:
        with files.replacing(written[0]) as file:
            _SINGLE_FILE[extension].write(graph, file)
    return written


def is_store(path: PathLike) -> bool:
    """A store's file may have any name, so this takes every other file for one."""
    if "://" in os.fspath(path):
        return True
    file = Path(path).expanduser()
    if file.suffix.lower() in (*_SINGLE_FILE, ".csv", ".gz", ".html"):
        return False
    return file.suffix.lower() in (".db", ".sqlite", ".sqlite3") or file.is_file()


def load(path: PathLike, run: str | None = None) -> Result:
    """Read a .gexf, .graphml, .json or .csv, or a store's latest or named run.

    The first three may be gzipped.
    """
    if is_store(path):
        from graphcrawl.store.reading import read_run

        return read_run(path, run)
    if run is not None:
        raise SettingError(f"only a store has runs, and {path} is none")
    path = Path(path).expanduser()
    zipped = path.suffix.lower() == ".gz"
    extension = _extension(path.with_suffix("") if zipped else path)
    try:
        if extension == ".csv":
            if zipped:
                raise ValueError("unzip it first")
            return _result(tables.read(path))
        with (gzip.open if zipped else open)(path, "rb") as file:
            return _result(_SINGLE_FILE[extension].read(file))
    except OSError as error:
        name = error.filename or path
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"cannot read {path}: it is not laid out as a graph ({error})") from error
    except (
        ValueError,
        SyntaxError,
        EOFError,
        RecursionError,
        zlib.error,
        nx.NetworkXError,
    ) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def _result(graph: Graph) -> Result:
    """Analyses count by `depth` and `order`, which other programs may save as 1.0 or as "1"."""
    for own in graph.nodes.values():
        for name in ("depth", "order") if "state" in own else ():
            if isinstance(own.get(name), float | str):
                with suppress(ValueError):
                    own[name] = int(str(own[name]).removesuffix(".0"))
    return Result(graph)
