"""The store's format. A change here needs a new VERSION, and a migration from the last."""

from __future__ import annotations

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, MetaData, Table, Text

VERSION = 1

_LONGEST = 2**32 - 1
# MySQL's plain TEXT and BLOB hold only 64 kB.
_TEXT = Text().with_variant(Text(_LONGEST), "mysql", "mariadb")
_BYTES = LargeBinary().with_variant(LargeBinary(_LONGEST), "mysql", "mariadb")
# In SQLite, only an INTEGER key is the row's own id.
_ID = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

versions = Table("crawl_format", metadata, Column("version", Integer, nullable=False))

runs = Table(
    "crawl_runs",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", _TEXT, nullable=False),
    Column("date", _TEXT, nullable=False),
    Column("token", _TEXT, nullable=False),
    Column("stopped", _TEXT),
    Column("reading", Integer, nullable=False),
    Column("settings", _TEXT, nullable=False),
    Column("record", _TEXT, nullable=False),
)

# Nodes are found through an index in memory: PostgreSQL cannot index a URL over 2,700 bytes.
pages = Table(
    "crawl_pages",
    metadata,
    Column("id", _ID, primary_key=True, autoincrement=False),
    Column("run", Integer, nullable=False, index=True),
    Column("purpose", _TEXT, nullable=False),
    Column("node", _TEXT, nullable=False),
    Column("state", _TEXT, nullable=False),
    Column("status", Integer),
    Column("reading", Integer, nullable=False),
    Column("variant", _TEXT, nullable=False),
    Column("validators", _TEXT),
    Column("notes", _TEXT, nullable=False),
    Column("attributes", _TEXT, nullable=False),
    Column("items", _TEXT),
    Column("links", _TEXT, nullable=False),
)

nodes = Table(
    "crawl_nodes",
    metadata,
    Column("run", Integer, primary_key=True, autoincrement=False),
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("node", _TEXT, nullable=False),
    Column("state", _TEXT, nullable=False),
    Column("reason", _TEXT),
    Column("visit", BigInteger),
    Column("depth", Integer),
    Column("status", Integer),
    Column("title", _TEXT),
    Column("attributes", _TEXT, nullable=False),
    Column("page", BigInteger),
    Column("links", _TEXT),
)

bodies = Table(
    "crawl_bodies",
    metadata,
    Column("id", _ID, primary_key=True, autoincrement=False),
    Column("run", Integer, nullable=False, index=True),
    Column("request", _TEXT, nullable=False),
    Column("status", Integer, nullable=False),
    Column("headers", _TEXT, nullable=False),
    Column("notes", _TEXT, nullable=False),
    Column("content", _BYTES, nullable=False),
)

_WITH_PAGES = "crawl_nodes n LEFT JOIN crawl_pages p ON p.id = n.page"
VIEWS = {
    "sqlite": [
        f"""CREATE VIEW crawl_links AS SELECT n.run, n.node AS source, e.key AS target,
            json_extract(e.value, '$.kind') AS kind, json_extract(e.value, '$.anchor') AS anchor,
            e.value AS attributes FROM {_WITH_PAGES}, json_each(coalesce(n.links, p.links)) e""",
        f"""CREATE VIEW crawl_items AS SELECT n.run, n.node, n.visit, e.value AS item
            FROM {_WITH_PAGES}, json_each(p.items) e""",
    ],
    "postgresql": [
        f"""CREATE VIEW crawl_links AS SELECT n.run, n.node AS source, e.key AS target,
            e.value ->> 'kind' AS kind, e.value ->> 'anchor' AS anchor, e.value AS attributes
            FROM {_WITH_PAGES}, json_each(coalesce(n.links, p.links)::json) e""",
        f"""CREATE VIEW crawl_items AS SELECT n.run, n.node, n.visit, e.value AS item
            FROM {_WITH_PAGES}, json_array_elements(p.items::json) e""",
    ],
}


def as_number(value: object) -> int | None:
    """`value` for an integer column, or None if it does not fit. A handler may set any value."""
    return value if type(value) is int and abs(value) < 2**31 else None


def as_text(value: object) -> str | None:
    """`value` for a text column, or None if it is no string. PostgreSQL cannot store NUL."""
    if not isinstance(value, str):
        return None
    return (
        value if value.isprintable() else value.encode(errors="replace").decode().replace("\0", "")
    )
