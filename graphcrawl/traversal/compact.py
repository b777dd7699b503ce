"""Attribute dicts and links at half their usual size. They are most of a graph's memory."""

from __future__ import annotations

from collections.abc import Callable

from graphcrawl.model.expansion import Attributes, Node

_LINK = "link"
_ANCHORS_REMEMBERED = 50_000


def dict_maker(first: Attributes, *likely: str) -> Callable[[], Attributes]:
    """A factory for copies of `first` that stay small with the keys in `likely`, and one more.

    It relies on the fact that the instance dicts of one class share their keys (PEP 412), and so do
    their copies.
    """

    class Holder:
        pass

    for _ in range(64):  # CPython shrinks each new instance's spare room, down to one slot
        data = vars(Holder())
        for name in *first, *likely:
            data[name] = None
    data = vars(Holder())
    for name, value in first.items():
        data[name] = value
    return data.copy


class Compactor:
    def __init__(self) -> None:
        self._blank = dict_maker({"kind": _LINK}, "count")
        self._blank()["anchor"] = None  # uses up the spare slot, which saves 16 bytes an edge
        self._ids: dict[Node, Node] = {}
        self._anchors: dict[str, str] = {}

    def shared(self, node: Node) -> Node:
        """Intern a node id. Equal strings from every linking page would double the memory."""
        return self._ids.setdefault(node, node)

    def __call__(self, links: dict[Node, Attributes]) -> dict[Node, Attributes]:
        """An equal copy of `links` that uses key-sharing dicts and interned ids and anchors."""
        if len(self._anchors) > _ANCHORS_REMEMBERED:
            self._anchors.clear()
        blank, shared_id, shared_anchor = (
            self._blank,
            self._ids.setdefault,
            self._anchors.setdefault,
        )
        compact = {}
        for target, edge in links.items():
            data = compact[shared_id(target, target)] = blank()
            data.update(edge)
            if data["kind"] == _LINK:
                data["kind"] = _LINK
            if type(anchor := data.get("anchor")) is str:
                data["anchor"] = shared_anchor(anchor, anchor)
        return compact
