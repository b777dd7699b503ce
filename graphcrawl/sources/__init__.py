"""The graphs that can be crawled, and the names that it takes to write another source."""

from graphcrawl.model.expansion import Expansion, Scope
from graphcrawl.model.task import Continue, Host, Task
from graphcrawl.sources.base import CachePolicy, Context, Source, SourceSession

__all__ = [
    "CachePolicy",
    "Context",
    "Continue",
    "Expansion",
    "Host",
    "Scope",
    "Source",
    "SourceSession",
    "Task",
]
