"""What a store needs to know of a source."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from graphcrawl.sources.base import Request
from graphcrawl.traversal.expansion import Body, Expansion, Node

if TYPE_CHECKING:
    from graphcrawl.sources.base import Reader

#: Values that fit in JSON, by the names that the user knows them by.
Settings: TypeAlias = dict[str, Any]


def join_variant(own: str, chain: str) -> str:
    """What a stored expansion depends on: its own link's settings, and its redirects' state."""
    return f"{own}|{chain}" if chain else own


class Keeping:
    """As it stands, it suits a source whose expansions hold nothing secret."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def begin(self, reading: Settings, bodies: Container[str] | None) -> None:
        """Hear how the run has been read so far, and which bodies it has, if it keeps any."""

    def variant(self, node: Node, via: Sequence[Expansion]) -> str:
        """What a node's expansion depends on, besides its id and the settings."""
        return ""

    def notes(self, node: Node, expansion: Expansion) -> dict[str, Any]:
        """What may be stored of its `carry` and `plans`."""
        return {"plans": expansion.plans or None}

    def restore(self, node: Node, expansion: Expansion, notes: dict[str, Any]) -> None:
        """Undo `notes`."""
        expansion.plans = notes.get("plans", {})

    def holds(self, key: Node) -> bool:
        """Whether what a stored errand did is still so."""
        return True

    def checkpoint(self, request: Request) -> Request | None:
        """A continuation as it may be stored, or None if its node must begin again."""
        return request

    def request(self, node: Node, via: Sequence[Expansion], anew: bool) -> Request:
        """As `Reader.request`. It may be answered from a kept body, unless `anew`."""
        return self._reader.request(node, via)

    def lacks(
        self, node: Node, via: Sequence[Expansion]
    ) -> tuple[Node, Sequence[Expansion]] | None:
        """A stored node to fetch again first, for a secret that the store was not given."""
        return None

    def regain(self, node: Node, fresh: Expansion) -> None:
        """Take the secrets from a node that `lacks` named."""

    def body_key(self, request: Request) -> str:
        raise NotImplementedError

    def answer_from(self, request: Request, body: Body) -> None:
        raise NotImplementedError

    def ask_if_changed(self, request: Request, validators: dict[str, str]) -> None:
        raise NotImplementedError
