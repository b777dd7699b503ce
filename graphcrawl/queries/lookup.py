"""Finds a node by a name that a person would type."""

from __future__ import annotations

from typing import Any

from graphcrawl.http.urls import url_variants
from graphcrawl.model.expansion import Graph, Node


def find_node(graph: Graph, name: Any) -> Node | None:
    """The node that `name` stands for: its id, a URL or path as typed, a handle or a number."""
    if name in graph:
        return name
    if not isinstance(name, str):
        return None
    number = int(name) if name.isdecimal() else None
    guesses = (number, *url_variants(name, next(iter(graph), "")))
    if found := [guess for guess in guesses if guess in graph]:
        return found[0]
    handle = name.removeprefix("@").casefold()
    labels: Any = graph.nodes(data="label")
    return next(
        (n for n, label in labels if label is not None and str(label).casefold() == handle), None
    )
