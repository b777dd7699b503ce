"""Crawling as graph traversal: exact order and depth, into a networkx DiGraph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphcrawl import analysis as analysis
    from graphcrawl import scores as scores
    from graphcrawl.crawler.loop import Crawler as Crawler
    from graphcrawl.crawler.loop import crawl as crawl
    from graphcrawl.errors import GraphcrawlError as GraphcrawlError
    from graphcrawl.export.formats import load as load
    from graphcrawl.result import Result as Result
    from graphcrawl.seeds import read_seeds as read_seeds
    from graphcrawl.sources.web.settings import Web as Web
    from graphcrawl.strategies import BestFirst as BestFirst
    from graphcrawl.strategies import BreadthFirst as BreadthFirst
    from graphcrawl.strategies import DepthFirst as DepthFirst
    from graphcrawl.traversal.core import Visit as Visit
    from graphcrawl.traversal.strategy import Strategy as Strategy

__version__ = "0.1.0"

# Names load on first use, so that `--help` and worker processes never import networkx.
_SUBPACKAGES = ("analysis", "scores")
_HOMES = {
    "BestFirst": "strategies",
    "BreadthFirst": "strategies",
    "Crawler": "crawler.loop",
    "DepthFirst": "strategies",
    "GraphcrawlError": "errors",
    "Result": "result",
    "Strategy": "traversal.strategy",
    "Visit": "traversal.core",
    "Web": "sources.web.settings",
    "crawl": "crawler.loop",
    "read_seeds": "seeds",
    "load": "export.formats",
}
__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
