"""An attribute named like one of a format's own fields is written with a trailing underscore."""

from functools import lru_cache


@lru_cache(maxsize=1024)
def protect(name: str, reserved: tuple[str, ...]) -> str:
    return name + "_" if name.rstrip("_").lower() in reserved else name


@lru_cache(maxsize=1024)
def unprotect(name: str, reserved: tuple[str, ...]) -> str:
    return name.removesuffix("_") if name.rstrip("_").lower() in reserved else name
