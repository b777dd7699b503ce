"""An attribute named like one of a format's own fields is written with a trailing underscore."""

from collections.abc import Iterable
from functools import lru_cache

#: What Gephi takes for a node's or an edge's appearance, and not for data, in GraphML and JSON.
NODE_APPEARANCE = ("x", "y", "z", "xpos", "ypos", "size", "color", "r", "g", "b", "d3")
EDGE_APPEARANCE = ("color", "r", "g", "b", "edgeid", "edgelabel", "d7")
_GEPHI_COLUMNS = ("id", "label", "timeset", "weight", "source", "target", "type")
#: The ids that Gephi needs for itself, in its tables or in the files that it exports.
GEPHI_IDS = (*_GEPHI_COLUMNS, *NODE_APPEARANCE, *EDGE_APPEARANCE)


@lru_cache(maxsize=1024)
def protect(name: str, reserved: tuple[str, ...]) -> str:
    return name + "_" if name.rstrip("_").lower() in reserved else name


@lru_cache(maxsize=1024)
def unprotect(name: str, reserved: tuple[str, ...]) -> str:
    return name.removesuffix("_") if name.rstrip("_").lower() in reserved else name


def column_ids(node_names: Iterable[str], edge_names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Ids for GEXF's or GraphML's columns. Gephi heads a column by its id when it exports.

    Gephi ignores their case, and in GraphML nodes and edges share one set of them.

    >>> column_ids(["title", "size", "Kind"], ["kind"])
    (['title', 'size_', 'Kind_'], ['kind'])
    """
    taken: set[str] = set()

    def claim(name: str) -> str:
        column_id = protect(name, GEPHI_IDS) or "_"
        while column_id.lower() in taken:
            column_id += "_"
        taken.add(column_id.lower())
        return column_id

    # Edges come first, since their `kind` and `count` are the crawl's own.
    edge_ids = list(map(claim, edge_names))
    return list(map(claim, node_names)), edge_ids
