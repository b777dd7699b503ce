"""One run's expansions, by node."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from graphcrawl.codec.values import Codec, CodecError
from graphcrawl.errors import StoreError
from graphcrawl.sources.base import Errand, Request
from graphcrawl.sources.keeping import Keeping
from graphcrawl.store.database import Database
from graphcrawl.store.rows import Rows
from graphcrawl.store.runs import Run
from graphcrawl.store.shelf import Shelf
from graphcrawl.store.tables import as_number, pages
from graphcrawl.traversal.expansion import FAILED, SKIPPED, Expansion, Node

#: The state of a node that has had some of its requests.
PARTIAL = "partial"
_PAGE = "page"
_NOTED = ("reason", "redirect", "assets", "gist", "files", "refresh")
_NOTES_OF = attrgetter(*_NOTED)
# A node's progress is written whole, so a large one is written only every so often.
_SMALL_PROGRESS = 1_000_000
_BYTES_A_SECOND = 2_000_000
_MOST_BYTES_READ = 8_000_000


def may_pass(status: object) -> bool:
    return not isinstance(status, int) or status in (408, 429) or not 400 <= status < 500


class Cache(Rows):
    def __init__(self, database: Database, run: Run, keeping: Keeping, codec: Codec) -> None:
        super().__init__(database, pages, run.id)
        self._database, self._reading = database, run.reading
        self._keeping, self._codec = keeping, codec
        self.shelf = Shelf(database, run.id)
        #: The status of each stored failure.
        self.failed: dict[Node, int | None] = {}
        #: Nodes that must be fetched again, whatever is stored for them.
        self.anew: set[Node] = set()
        self._outdated: set[Node] = set()
        self._partial: set[Node] = set()
        self._variants: dict[Node, str] = {}
        # However a page is read, an error or a robots.txt rule stands.
        self._standing: set[Node] = set()
        self._next_checkpoint = 0.0
        self._row_bytes = _MOST_BYTES_READ / 16
        self._read_index(run.id)

    def _read_index(self, run: int) -> None:
        own = pages.c["id", "purpose", "node", "state", "status", "reading", "variant"]
        rows = self._database.rows(sa.select(*own).where(pages.c.run == run))
        for number, purpose, node, state, status, reading, variant in rows:
            key = _key(purpose, node)
            self.ids[key] = number
            if state == PARTIAL:
                self._partial.add(key)
            elif state == FAILED:
                self.failed[key] = status
            if variant:
                self._variants[key] = variant
            if state == SKIPPED or (state == FAILED and not 200 <= (status or 0) < 300):
                self._standing.add(key)
            elif reading != self._reading and purpose == _PAGE:
                self._outdated.add(key)

    def outdate(self, reading: int) -> None:
        """Pages are read in another way from now on."""
        self._reading = reading
        keys = (key for key in self.ids if not isinstance(key, Errand))
        self._outdated.update(key for key in keys if key not in self._standing)

    def forget_validators(self) -> None:
        """Pages that were read under other settings must not live on in later runs."""
        with self._database.transaction() as connection:
            connection.execute(
                pages.update().where(pages.c.run == self._run).values(validators=None)
            )

    def _is_current(self, key: Node, variant: str) -> bool:
        if key not in self.ids or key in self.anew or key in self._outdated:
            return False
        if key in self._standing:
            return self.chain(key) == variant.partition("|")[2]
        return self.variant(key) == variant and self.ids[key] not in self.pending

    def variant(self, key: Node) -> str:
        return self._variants.get(key, "")

    def chain(self, key: Node) -> str | None:
        """The state of the redirects that it was stored with; None if it is not stored."""
        return self.variant(key).partition("|")[2] if key in self.ids else None

    def has(self, key: Node, variant: str) -> bool:
        is_whole = self._is_current(key, variant) and key not in self._partial
        return is_whole and self._keeping.holds(key)

    def progress(self, key: Node, variant: str) -> Request | None:
        """The request that a node had come to."""
        if key in self._partial and self._is_current(key, variant):
            [[notes]] = self._database.rows(
                sa.select(pages.c.notes).where(pages.c.id == self.ids[key])
            )
            request: Request = self._codec.loads(notes)
            return request
        return None

    def batch_size(self) -> int:
        """How many rows to read at once, going by the size of the last."""
        return max(1, min(500, int(_MOST_BYTES_READ / self._row_bytes)))

    def get(self, keys: Sequence[Node]) -> Iterator[Expansion]:
        own = pages.c["id", "state", "notes", "attributes", "items", "links", "validators"]
        rows = self._database.rows_by_id(sa.select(*own), [self.ids[key] for key in keys])
        self._row_bytes = 1 + max(len(row[4] or "") + len(row[5]) for row in rows.values()) / 4
        for key in keys:
            try:
                yield self._expansion(key, *rows[self.ids[key]][1:])
            except (CodecError, KeyError, ValueError) as error:
                what = f"names {error}" if isinstance(error, CodecError) else "is damaged"
                raise StoreError(f"in the store {self._database.name}, {key} {what}") from None

    def _expansion(self, key: Node, state: str, *texts: Any) -> Expansion:
        notes, attributes, items, links, validators = (t and self._codec.loads(t) for t in texts)
        own = {name: notes[name] for name in _NOTED if name in notes}
        expansion = Expansion(
            state,
            attributes=attributes,
            links=links,
            items=items or [],
            validators=validators,
            **own,
        )
        self._keeping.restore(key, expansion, notes)
        return expansion

    def validators(self, keys: Sequence[Node]) -> dict[Node, dict[str, str]]:
        query = sa.select(pages.c.id, pages.c.validators)
        rows = self._database.rows_by_id(query, [self.ids[key] for key in keys])
        return {key: json.loads(text) for key in keys if (text := rows[self.ids[key]][1])}

    def add(self, key: Node, variant: str, expansion: Expansion) -> None:
        body, expansion.body = expansion.body, None
        if expansion.unanswered:
            return
        if body:
            self.shelf.add(body)
        notes = dict(zip(_NOTED, _NOTES_OF(expansion), strict=True))
        notes |= self._keeping.notes(key, expansion)
        dumps = self._codec.dumps
        try:
            row = {
                "notes": dumps({k: v for k, v in notes.items() if v not in (None, [], ())}),
                "attributes": dumps(expansion.attributes),
                "items": dumps(expansion.items) if expansion.items else None,
                "links": self._codec.dumps_links(expansion.links),
                "validators": expansion.validators and dumps(expansion.validators),
            }
        except CodecError as error:
            raise StoreError(f"cannot store {key}: its handler yielded {error}") from None
        status = as_number(expansion.attributes.get("status"))
        self._put(key, variant, expansion.state, status, row)
        if expansion.state == FAILED:
            self.failed[key] = status

    def add_progress(self, key: Node, variant: str, request: Request) -> None:
        if time.monotonic() < self._next_checkpoint:
            return
        with suppress(CodecError):  # it holds a secret, so the node would begin again
            if checkpoint := self._keeping.checkpoint(request):
                notes = self._codec.dumps(checkpoint)
                if len(notes) > _SMALL_PROGRESS:
                    self._next_checkpoint = time.monotonic() + len(notes) / _BYTES_A_SECOND
                row = {"attributes": "{}", "items": None, "links": "{}", "validators": None}
                self._put(key, variant, PARTIAL, None, row | {"notes": notes})
                self._partial.add(key)

    def _put(self, key: Node, variant: str, state: str, status: Any, row: dict[str, Any]) -> None:
        row["purpose"], row["node"] = _columns(key)
        row.update(state=state, status=status, reading=self._reading, variant=variant)
        if key in self.ids:
            for marked in self._outdated, self._partial, self._standing:
                marked.discard(key)
            self._variants.pop(key, None)
            self.failed.pop(key, None)
        self.anew.discard(key)
        if variant:
            self._variants[key] = variant
        self.put(key, row)

    def flush(self) -> None:
        if self.pending or self.shelf.pending:
            with self._database.transaction() as connection:
                self.write(connection)
                self.shelf.write(connection)
            self.note_written()
            self.shelf.note_written()


def _columns(key: Node) -> tuple[str, str]:
    if not isinstance(key, Errand):
        return _PAGE, key
    return key.purpose + (f":{key.name}" if key.name else ""), key.node


def _key(purpose: str, node: str) -> Node:
    if purpose == _PAGE:
        return node
    purpose, _, name = purpose.partition(":")
    return Errand(purpose, node, name or None)
