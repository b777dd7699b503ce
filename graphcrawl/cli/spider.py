"""Loads a spider: a Python file whose top-level names say how to crawl."""

from __future__ import annotations

import sys
import traceback
from dataclasses import replace
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from graphcrawl.model.errors import SettingError

_FOR_THE_CRAWL = ("seeds", "pipelines", "on")


def run_file(path: Path) -> dict[str, Any]:
    """Execute a spider file, and return its globals."""
    import cloudpickle

    if not path.is_file():
        raise SettingError(f"there is no spider file {path}")
    module = sys.modules["graphcrawl_spider"] = ModuleType("graphcrawl_spider")
    module.__file__ = str(path)
    cloudpickle.register_pickle_by_value(module)
    sys.path.insert(0, str(path.resolve().parent))  # as when Python runs the file
    try:
        SourceFileLoader(module.__name__, str(path)).exec_module(module)
    except Exception as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)
        ]
        where = f" on line {frames[-1].lineno}" if frames else ""
        raise SettingError(f"{path} failed{where}: {type(error).__name__}: {error}") from error
    return vars(module)


def load_spider(path: Path) -> dict[str, Any]:
    """The crawl arguments in a spider file: `start`, and any SEEDS, WEB, PIPELINES and ON."""
    from graphcrawl import Web

    names = run_file(path)
    if not callable(names.get("start")):
        raise SettingError(f"{path} must define start(page), the handler of the seeds")
    web = names.get("WEB", Web())
    if not isinstance(web, Web):
        raise SettingError(f"WEB in {path} must be a Web(...)")
    settings = {name: names.get(name.upper()) for name in _FOR_THE_CRAWL}
    return settings | {"web": replace(web, handler=names["start"])}
