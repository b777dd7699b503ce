"""What a source found at a node: the plain data that the traversal takes in."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import networkx as nx

#: Any hashable but None: a URL, an account id, a node of a replayed graph.
Node: TypeAlias = Any
Attributes: TypeAlias = dict[str, Any]
Graph: TypeAlias = "nx.DiGraph[Node]"

QUEUED: Final = "queued"
VISITED: Final = "visited"
FAILED: Final = "failed"
REDIRECT: Final = "redirect"
SKIPPED: Final = "skipped"
#: The answer to a conditional request. The store puts the earlier expansion in its place.
UNCHANGED: Final = "unchanged"

#: Reasons for skipping a node as soon as it is discovered.
TOO_DEEP: Final = "depth"
OUT_OF_SCOPE: Final = "scope"
EXCLUDED: Final = "excluded"
OUTSIDE: Final = (OUT_OF_SCOPE, EXCLUDED)
#: Followed by a colon and the kind of trap.
TRAP: Final = "trap"
#: Followed by a colon and the kind of page.
SWITCHED_OFF: Final = "switched off"
OTHER_SHARD: Final = "other shard"
SITE_BUDGET: Final = "max_pages_per_site"
#: The reason of a node that only action links lead to, and the attribute that marks their edges.
ACTION: Final = "action"
#: Reasons of a node that was never requested. Each is followed by its cause in brackets.
HOST_DOWN: Final = "host down"
NO_ROBOTS: Final = "robots.txt unavailable"
#: The reason of an image, script or stylesheet, and the kind of an edge to one.
ASSET: Final = "asset"
#: The `check` of a target that answered.
CHECK_OK: Final = "ok"

REDIRECT_LOOP: Final = "redirect loop"
TOO_MANY_REDIRECTS: Final = "too many redirects"

#: The node attributes that describe one traversal, which no source may set.
TRAVERSAL_ATTRIBUTES: Final = frozenset({"state", "reason", "order", "depth", "parent", "score"})
#: Node attributes that count a page's targets which are not in the graph.
LEFT_OUT_DEEP: Final = "deeper_links"
LEFT_OUT_OUTSIDE: Final = "outside_links"


class Body(NamedTuple):
    """A reply as a store keeps it."""

    key: str
    status: int
    headers: list[list[str]]
    #: Compressed with zlib.
    content: bytes
    notes: dict[str, Any]


@dataclass(slots=True)
class Expansion:
    """The traversal adopts the edge dicts in `links`, so a source must make them afresh."""

    state: str = VISITED
    reason: str | None = None
    attributes: Attributes = field(default_factory=dict)
    #: Edge attributes by target, in document order.
    links: dict[Node, Attributes] = field(default_factory=dict)
    #: The target of a redirect, which is then the only link.
    redirect: Node | None = None
    #: The images, scripts and stylesheets that it uses, if they are to be checked.
    assets: Sequence[Node] = ()
    #: Where it tells a browser to go next, by a `Refresh` header or a meta refresh.
    refresh: Node | None = None
    #: A hash of what it says, where the source wants to notice repeats.
    gist: int | None = None
    #: The source's own notes for later requests, such as cookies. Never part of the graph.
    carry: Any = None
    items: list[dict[str, Any]] = field(default_factory=list)
    #: What the source should know when it comes to fetch a link's target, such as its handler.
    plans: dict[Node, Any] = field(default_factory=dict)
    #: Files to save, each with its name.
    files: list[tuple[Node, str]] = field(default_factory=list)
    #: For a store: how to ask whether it has changed, and the reply that it was read from.
    validators: dict[str, str] | None = None
    body: Body | None = None
    #: Its host or worker was gone, which says nothing of the node. A store does not keep it.
    unanswered: bool = False
    #: Its host's quota is spent, and is renewed in so many seconds.
    pause: float = 0.0
    _size: int | None = None

    @property
    def size(self) -> int:
        """Roughly the bytes that its items hold, as first measured."""
        if self._size is None:
            self._size = _size_of(self.items) if self.items else 0
        return self._size

    def __reduce__(self) -> tuple[Any, ...]:
        return Expansion, _FIELDS(self)  # quicker than a dict of its slots

    @classmethod
    def redirecting(cls, target: Node, attributes: Attributes) -> Expansion:
        return cls(REDIRECT, None, attributes, {target: {"kind": REDIRECT}}, target)


_FIELDS = attrgetter(*(each.name for each in fields(Expansion)))


def _size_of(value: Any) -> int:
    if isinstance(value, dict):
        value = value.values()
    elif not isinstance(value, list | tuple | set):
        return sys.getsizeof(value)
    return 64 + sum(map(_size_of, value))


#: A node, then each redirect target that follows from it and is not yet committed.
Route: TypeAlias = dict[Node, Expansion]
