"""Sets glibc's allocator as worker processes have it. The library leaves its process alone."""

import sys

_M_MXFAST, _M_ARENA_MAX = 1, -8


def share_one_arena() -> None:
    """It saves a fifth of the memory, but slows handlers, whose threads allocate all at once."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MXFAST, 0)
        mallopt(_M_ARENA_MAX, 1)
