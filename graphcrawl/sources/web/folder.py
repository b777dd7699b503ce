"""Answers requests from a folder, as a static web server would, and reads nothing outside it."""

from __future__ import annotations

import mimetypes
import os
from collections.abc import Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes

from graphcrawl.http.messages import CHUNK, HttpResponse, Limit
from graphcrawl.model.expansion import FAILED, SKIPPED, Expansion

#: The URL of a folder whose own is not given. No request is ever sent there.
DEFAULT_URL = "http://folder.localhost/"
OUTSIDE_FOLDER = "outside the folder"
_INDEXES = ("index.html", "index.htm")
_PAGES = (".html", ".htm", ".xhtml")
_UNESCAPED = "/!$&'()*+,;=:@"


class _OutsideError(Exception):
    pass


class Folder:
    """The files under `path`, as the site at `url`.

    A URL's segments are only ever looked up in listings of folders, and never joined to a path.
    So `..`, backslashes and drive letters name nothing, and case counts on every system.
    """

    def __init__(self, path: str | os.PathLike[str], url: str = DEFAULT_URL) -> None:
        self.url, self._shown = url, Path(path).as_posix().rstrip("/")
        self._root = os.path.realpath(os.path.expanduser(path))
        self._listings: dict[str, dict[str, os.DirEntry[str]]] = {}

    @cached_property
    def pages(self) -> list[str]:
        """The URL of each HTML file, those at the top first, and an index before the rest."""
        return list(map(self._url_of, sorted(self._pages(self._root, ""), key=_rank)))

    def __reduce__(self) -> tuple[object, ...]:
        return Folder, (self._root, self.url)

    def __contains__(self, url: str) -> bool:
        return url.startswith(self.url) or url == self.url[:-1]

    def name(self, url: str) -> str:
        """The user's own path for a URL of the folder. Any other URL stays as it is."""
        if url not in self:
            return url
        address, mark, fragment = url[len(self.url) :].partition("#")
        path, asks, query = address.partition("?")
        return (
            f"{self._shown}/{unquote(path)}".removeprefix("./") + asks + query + mark + fragment
            or "."
        )

    def _url_of(self, path: str) -> str:
        return self.url + quote(os.fsencode(path), _UNESCAPED)

    def _pages(self, folder: str, prefix: str) -> Iterator[str]:
        for name, entry in self._listing(folder).items():
            if entry.is_dir(follow_symlinks=False):
                if not name.startswith("."):
                    yield from self._pages(entry.path, f"{prefix}{name}/")
            elif name.lower().endswith(_PAGES):
                yield prefix + name

    def _listing(self, folder: str) -> dict[str, os.DirEntry[str]]:
        if (listing := self._listings.get(folder)) is None:
            with os.scandir(folder) as entries:
                listing = self._listings[folder] = {entry.name: entry for entry in entries}
        return listing

    def _find(self, folder: str, name: str) -> tuple[str, bool] | None:
        """The real path of the file or folder that `folder` lists, and whether it is a folder."""
        if (entry := self._listing(folder).get(name)) is None:
            return None
        path = entry.path
        if entry.is_symlink() or (os.name == "nt" and entry.is_dir()):  # it may be a junction
            path = os.path.realpath(path)
            if not Path(path).is_relative_to(self._root):
                raise _OutsideError
        return (path, entry.is_dir()) if entry.is_dir() or entry.is_file() else None

    def answer(self, url: str, limit: Limit) -> HttpResponse | Expansion:
        try:
            return self._answer(url, limit)
        except _OutsideError:
            return Expansion(SKIPPED, OUTSIDE_FOLDER)
        except OSError as error:
            return Expansion(FAILED, f"unreadable: {error.strerror}")

    def _answer(self, url: str, limit: Limit) -> HttpResponse | Expansion:
        address = url[len(self.url) :].partition("?")[0]
        names = [os.fsdecode(unquote_to_bytes(each)) for each in address.split("/") if each]
        path, is_folder = self._root, True
        for name in names:
            if not (is_folder and (found := self._find(path, name))):
                return _not_found()
            path, is_folder = found
        if is_folder:
            index = next((name for name in _INDEXES if name in self._listing(path)), None)
            if index is None:
                return _not_found("no index.html")
            names.append(index)
        elif address.endswith("/"):
            return _not_found()
        # Each file has one URL, so that its links are read and reported once.
        if (plain := self._url_of("/".join(names))) != url:
            return HttpResponse(status=301, headers={"Location": plain})
        response = HttpResponse(headers={"Content-Type": _type(os.path.splitext(plain)[1])})
        if wanted := limit(response):
            with open(path, "rb", buffering=0) as file:
                response.read(iter(partial(file.read, CHUNK), b""), wanted)
        return response


def _not_found(reason: str = "not found") -> Expansion:
    return Expansion(FAILED, reason, {"status": 404})


def _rank(path: str) -> tuple[int, bool, str]:
    return path.count("/"), not path.endswith(_INDEXES), path


@cache
def _type(extension: str) -> str:
    if extension.lower() in _PAGES:
        return "text/html"
    # Python's own table, since the system's varies.
    return mimetypes.MimeTypes().guess_type(f"file{extension}")[0] or "application/octet-stream"
