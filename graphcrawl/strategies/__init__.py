"""The built-in frontiers."""

from graphcrawl.model.errors import SettingError, brief
from graphcrawl.strategies.best_first import BestFirst
from graphcrawl.strategies.breadth_first import BreadthFirst
from graphcrawl.strategies.depth_first import DepthFirst
from graphcrawl.traversal.strategy import Strategy

__all__ = ["BestFirst", "BreadthFirst", "DepthFirst", "as_strategy"]


def as_strategy(strategy: Strategy | str) -> Strategy:
    match strategy:
        case Strategy():
            return strategy
        case "bfs":
            return BreadthFirst()
        case "dfs":
            return DepthFirst()
        case "best":
            return BestFirst()
    raise SettingError(
        f"strategy must be 'bfs', 'dfs', 'best' or an object like DepthFirst(),"
        f" not {brief(strategy)}"
    )
