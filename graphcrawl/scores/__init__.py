"""Scores for `BestFirst`. They see only what the crawl has seen, and add up with weights."""

from graphcrawl.scores.base import Scorer
from graphcrawl.scores.community import Community
from graphcrawl.scores.focused import Focused, Topic
from graphcrawl.scores.importance import Importance
from graphcrawl.scores.keywords import Keywords
from graphcrawl.scores.links import OPIC, InDegree, PageRank
from graphcrawl.scores.random import Random
from graphcrawl.scores.semantic import Semantic

__all__ = [
    "OPIC",
    "Community",
    "Focused",
    "Importance",
    "InDegree",
    "Keywords",
    "PageRank",
    "Random",
    "Scorer",
    "Semantic",
    "Topic",
]
