"""Holds back the garbage collector, which would scan a growing graph again and again in vain."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

#: How many more containers may be made than freed between collections. Python's default is 700.
RARE = 100_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes no garbage."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def rare_collections() -> Iterator[None]:
    """For work that is long or runs the user's code, and so may make some garbage."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < RARE:  # the user has chosen, or another crawl is running
        yield
        return
    gc.set_threshold(RARE)
    try:
        yield
    finally:
        if gc.get_threshold()[0] == RARE:
            gc.set_threshold(*usual)
