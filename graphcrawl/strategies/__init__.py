"""The built-in frontiers."""

from graphcrawl.model.errors import SettingError, brief
from graphcrawl.strategies.best_first import BestFirst
from graphcrawl.strategies.breadth_first import BreadthFirst
from graphcrawl.strategies.depth_first import DepthFirst
from graphcrawl.strategies.random_walk import RandomWalk
from graphcrawl.traversal.strategy import Strategy

__all__ = ["BestFirst", "BreadthFirst", "DepthFirst", "RandomWalk", "as_strategy"]


def as_strategy(strategy: Strategy | str) -> Strategy:
    match strategy:
        case Strategy():
            return strategy
        case "bfs":
            return BreadthFirst()
        case "dfs":
            return DepthFirst()
        case "best":
            return BestFirst(batch="auto")
        case "walk":
            return RandomWalk()
    raise SettingError(
        f"strategy must be 'bfs', 'dfs', 'best', 'walk' or an object like DepthFirst(),"
        f" not {brief(strategy)}"
    )
