"""Scores for `BestFirst`."""

from graphcrawl.scores.base import Scorer
from graphcrawl.scores.links import InDegree

__all__ = ["InDegree", "Scorer"]
