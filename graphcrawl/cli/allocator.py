"""Tunes glibc's allocator for the command line, as for workers. The library itself never does."""

import sys

_M_MXFAST, _M_ARENA_MAX = 1, -8


def share_one_arena() -> None:
    """Use one malloc arena. That saves a fifth of the memory, but slows multi-threaded handlers."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MXFAST, 0)
        mallopt(_M_ARENA_MAX, 1)
