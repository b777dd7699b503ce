"""Writes each page's Markdown, without its site's template, to JSON Lines or a folder.

The template is known only once the pages have been seen, so they wait in a temporary file, and are
written when the crawl ends.
"""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO

import orjson

from graphcrawl.model.blocks import Blocks, load_blocks
from graphcrawl.model.content import CONTENT_HASH, SOFT_404
from graphcrawl.model.errors import OutputError, SettingError
from graphcrawl.model.expansion import VISITED, Expansion, Graph
from graphcrawl.pipelines.template import Template
from graphcrawl.util.files import check_writable, replacing

#: A site's template is learnt from this many of its pages, spread evenly over the crawl.
SAMPLE_SIZE = 200
_JSON_LINES = (".jsonl", ".ndjson")
_OTHER_FILES = (".json", ".csv", ".txt", ".md", ".gz", ".db", ".sqlite")
# `str.splitlines` and some editors would end a row at these.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


class TextWriter:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = path = Path(path).expanduser()
        self._is_file = path.suffix.lower() in _JSON_LINES
        if (path.suffix.lower() in _OTHER_FILES or str(path) == "-") and not path.is_dir():
            raise SettingError(f"text goes to a .jsonl file or a folder, not {path}")
        self._spool: IO[bytes] | None = None
        # In visit order, where each page starts in the spool.
        self._offsets: dict[str, int] = {}
        self._has_visit, self._without_text = False, 0

    def check(self) -> None:
        """Raise now if the output cannot be written, rather than after the crawl."""
        if self._is_file or not self._path.exists():
            check_writable(self._path)
        elif self._path.is_dir():
            check_writable(self._path / "page.md")
        else:
            raise OutputError(f"cannot write to the folder {self._path}: it is a file")

    def add(self, url: str, page: Expansion) -> None:
        if page.state != VISITED:
            return
        self._has_visit = True
        if page.text:
            try:
                # Beside the output, since the system's temporary folder may be in memory.
                folder = self._path if self._path.is_dir() else self._path.parent
                self._spool = self._spool or tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
                offset = self._spool.tell()
                self._spool.write(page.text.encode() + b"\n")
            except OSError as error:
                raise self._failure(error) from error
            self._offsets[url] = offset
        elif page.text is None and CONTENT_HASH in page.attributes:
            self._without_text += 1

    def close(self, graph: Graph, is_behind: bool, notify: Callable[[str], None]) -> None:
        """Write the output. `is_behind` says that a stored run has more pages than this crawl."""
        if self._without_text:
            notify(f"{self._without_text:,} pages were stored without text; a new run would get it")
        # A crawl that got nothing does not overwrite earlier output.
        if not (self._offsets or (self._has_visit and not self._without_text)):
            return
        pages = [url for url in self._offsets if not graph.nodes[url].get(SOFT_404)]
        try:
            with self._spool or nullcontext():
                if is_behind and self._path.exists():
                    notify(f"kept {self._path}, as the stored run has more pages than this crawl")
                    return
                write = self._write_file if self._is_file else self._write_folder
                write(self._rows(pages, graph))
        except OutputError:
            raise
        except OSError as error:
            raise self._failure(error) from error
        graph.graph["texts"] = len(pages)

    def _failure(self, error: OSError) -> OutputError:
        return OutputError(f"cannot write {self._path}: {error.strerror or error}")

    def _rows(self, pages: list[str], graph: Graph) -> Iterator[dict[str, str]]:
        from graphcrawl.http.urls import site

        by_site = defaultdict(list)
        for url in pages:
            by_site[site(url)].append(url)
        templates = {
            name: Template(map(self._read, _sample(each))) for name, each in by_site.items()
        }
        for url in pages:
            text = templates[site(url)].remove_from(self._read(url))
            yield {"url": url, "title": str(graph.nodes[url].get("title", "")), "text": text}

    def _read(self, url: str) -> Blocks:
        assert self._spool
        self._spool.seek(self._offsets[url])
        return load_blocks(self._spool.readline())

    def _write_file(self, rows: Iterator[dict[str, str]]) -> None:
        with replacing(self._path) as file:
            for row in rows:
                file.write(_to_json(row) + "\n")

    def _write_folder(self, rows: Iterator[dict[str, str]]) -> None:
        from graphcrawl.sources.web.file_names import page_name, place

        for row in rows:
            # A JSON string is a YAML string too.
            head = "".join(f"{name}: {_to_json(row[name])}\n" for name in ("url", "title"))
            path = place(self._path, page_name(row["url"], ".md"))
            path.write_text(f"---\n{head}---\n\n{row['text']}\n", "utf-8", newline="\n")


def _sample(pages: list[str]) -> list[str]:
    size = min(len(pages), SAMPLE_SIZE)
    return [pages[step * len(pages) // size] for step in range(size)]


def _to_json(value: object) -> str:
    line = orjson.dumps(value).decode()
    for character, escape in _LINE_BREAKS.items():
        line = line.replace(character, escape)
    return line
