"""Where items go."""

from graphcrawl.pipelines.chain import Drop
from graphcrawl.pipelines.sinks import Console, Csv, JsonLines, Sink
from graphcrawl.pipelines.sql import Sql

__all__ = ["Console", "Csv", "Drop", "JsonLines", "Sink", "Sql"]
