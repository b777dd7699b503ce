"""What the two XML formats share: escaping, and the record of the crawl."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

import networkx as nx

from graphcrawl.export.columns import to_json
from graphcrawl.traversal.expansion import Graph

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_SPECIAL = re.compile('[&<>"\0-\x1f\ud800-\udfff\ufffe\uffff]')
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ENTITIES |= {space: f"&#{ord(space)};" for space in "\t\n\r"}


def escape(text: str) -> str:
    """Characters that XML cannot hold become U+FFFD."""
    if text.isprintable() and not ("&" in text or "<" in text or ">" in text or '"' in text):
        return text
    return _SPECIAL.sub(_entity, text)


def _entity(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0], "\ufffd")


def describe(graph: Graph) -> str:
    """`graph.graph` as JSON, for a format that has room only for text."""
    record = dict(graph.graph)
    if graph and all(type(node) is int for node in graph):
        record["integer_ids"] = True
    elif "seeds" in record:
        record["seeds"] = [str(seed) for seed in record["seeds"]]
    return escape(to_json(record))


def restore(graph: Graph, description: str | None) -> Graph:
    """Undo `describe`. Another program's description is free text, and is passed over."""
    record: Any = None
    with suppress(ValueError):
        record = json.loads(description or "")
    if isinstance(record, dict):
        if record.pop("integer_ids", False):
            graph = nx.relabel_nodes(graph, int)
        graph.graph.update(record)
    return graph
