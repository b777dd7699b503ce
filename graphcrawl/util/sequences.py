"""Arguments that may be one value or several."""

from typing import Any


def listed(values: Any) -> list[Any]:
    """One value or several, as a list."""
    if isinstance(values, set | frozenset):
        # Sets of strings iterate differently in each process, and a crawl's order must not.
        return sorted(values, key=str)
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        return [values]
    return list(values)
