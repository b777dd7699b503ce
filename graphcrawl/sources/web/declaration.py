"""Declares a setting once, with all that its option, a store and a remote worker need to know."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import Field, dataclass, field, fields
from enum import Enum
from typing import Any, TypeVar

from graphcrawl.model.errors import SettingError

T = TypeVar("T")


class Decides(Enum):
    """Why a stored run cannot go on if a setting changes."""

    REPLY = "fetching"
    #: What is made of a reply. A run that keeps bodies can read them again.
    READING = "reading"


@dataclass(frozen=True)
class Option:
    """One way to give a setting on the command line."""

    #: By default the setting's name, with dashes. A short form may follow after a space.
    names: str | None = None
    #: What its value stands for. None makes it a switch, which gives the opposite of the default.
    metavar: str | None = None
    #: Whether it may be repeated. By default, if the setting's default is an empty tuple.
    multiple: bool | None = None
    #: Makes the setting's value of the text, or of the texts. It also gets the option's name.
    parse: Callable[[str, Any], Any] | None = None
    help: str | None = None
    envvar: str | None = None


@dataclass(frozen=True)
class Declaration:
    help: str
    options: tuple[Option, ...]
    #: Raises for a bad value, given the name and the value. It is not called for None.
    check: Callable[[str, Any], object] | None
    decides: Decides | None
    #: Gives what a store compares, from all the settings. By default that is the value itself.
    fingerprint: Callable[[Any], Any] | None
    #: Its name in a store's fingerprint, if that is another.
    stored_as: str | None
    #: Whether it is a function of the user's, or a list of them.
    is_code: bool
    #: True if no step reads it, so that it is sent to no worker.
    leader_only: bool


def setting(
    default: T,
    help: str,
    *options: Option,
    check: Callable[[str, Any], object] | None = None,
    decides: Decides | None = None,
    fingerprint: Callable[[Any], Any] | None = None,
    stored_as: str | None = None,
    is_code: bool = False,
    leader_only: bool = False,
    is_secret: bool = False,
) -> T:
    """A dataclass field. With no `options`, it cannot be set from the command line."""
    declared = Declaration(
        help, options, check, decides, fingerprint, stored_as, is_code, leader_only
    )
    return field(default=default, repr=not is_secret, metadata={"declaration": declared})


def declarations(settings: Any) -> Iterator[tuple[Field[Any], Declaration]]:
    """Those of a class of settings, or of one of its objects. A subclass may add plain fields."""
    return ((each, each.metadata["declaration"]) for each in fields(settings) if each.metadata)


def split_pair(option: str, text: str, mark: str) -> tuple[str, str]:
    name, found, value = text.partition(mark)
    if not found:
        raise SettingError(f"{option} takes a name and a value with '{mark}' between them")
    return name.strip(), value


def pairs(mark: str) -> Callable[[str, tuple[str, ...]], dict[str, str]]:
    """Parses a repeated option of names and values."""
    return lambda option, texts: dict(split_pair(option, each, mark) for each in texts)
