"""What the two XML formats share: escaping, typed values, and the record of the crawl."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import networkx as nx

from graphcrawl.export.columns import reader_for, to_json
from graphcrawl.model.errors import brief
from graphcrawl.model.expansion import Graph

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_SPECIAL = re.compile('[&<>"\0-\x1f\ud800-\udfff\ufffe\uffff]')
_SPECIAL_IN_CONTENT = re.compile("[&<\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|(?<=]])>")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ENTITIES |= {space: f"&#{ord(space)};" for space in "\t\n\r"}


def escape(text: str) -> str:
    """Escape text for an XML attribute. Characters that XML cannot hold become U+FFFD."""
    if not text.isprintable():
        return _SPECIAL.sub(_entity, text)
    if "&" in text or "<" in text or ">" in text or '"' in text:
        text = text.replace("&", "&amp;").replace("<", "&lt;")
        return text.replace(">", "&gt;").replace('"', "&quot;")
    return text


def escape_content(text: str) -> str:
    """Escapes as little of an element's text as XML allows: Gephi drops an escaped newline."""
    if text.isprintable() and not ("&" in text or "<" in text or ">" in text):
        return text
    return _SPECIAL_IN_CONTENT.sub(_entity, text)


def _entity(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0], "\ufffd")


def value_reader(type_name: str | None, text_may_be_null: bool = False) -> Callable[[str], Any]:
    """Reads a value of this type, or gives None for one that is missing: `null`, to Gephi."""
    parse = reader_for(type_name)
    is_text = parse is reader_for("string")
    if is_text and not text_may_be_null:
        return parse
    missing = ("null",) if is_text else ("null", "")
    return lambda text: None if text.strip() in missing else parse(text)


def no_number(name: str, text: str) -> ValueError:
    return ValueError(f"{name} is {brief(text)}, which is no number of its column's type")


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
