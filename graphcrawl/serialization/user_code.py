"""Names the functions and classes that a user's handlers refer to, and tells when they change."""

from __future__ import annotations

import ast
import hashlib
import inspect
import sysconfig
import textwrap
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_LARGEST_TABLE = 1000


class UserCode:
    """The functions and classes that `roots` can reach through globals, closures and so on."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.named: dict[str, Any] = {}
        #: A hash of each of the user's own functions, which ignores comments and layout.
        self.digests: dict[str, str] = {}
        self.functions: list[FunctionType] = []
        pending = deque(filter(callable, roots))
        self._packages = {_package(getattr(root, "func", root)) for root in pending}
        seen: dict[Any, Any] = {}
        while pending:
            value = pending.popleft()
            key = (id(value.__self__), value.__func__) if type(value) is MethodType else id(value)
            if key not in seen and callable(value):
                seen[key] = value
                self._name(value)
                pending.extend(self._referred_to(value))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.digests).encode()).hexdigest()[:12]

    @staticmethod
    def name_of(value: Any) -> str:
        return getattr(value, "__qualname__", None) or f"{type(value).__qualname__}()"

    def _name(self, value: Any) -> None:
        first = name = self.name_of(value)
        count = 1
        while name in self.named:
            name = f"{first}#{(count := count + 1)}"
        self.named[name] = value
        function = getattr(value, "__func__", value)
        if isinstance(function, FunctionType) and self._is_theirs(function):
            self.digests[name] = _digest(function)
            self.functions.append(function)

    def _is_theirs(self, function: FunctionType) -> bool:
        if (package := _package(function)) in ("graphcrawl", "networkx"):
            return False
        file = function.__code__.co_filename
        return package in self._packages or not file.startswith((*_LIBRARIES, "<frozen"))

    def _referred_to(self, value: Any) -> Iterator[Any]:
        if isinstance(value, partial):
            yield from (value.func, *value.args, *value.keywords.values())
            return
        function = getattr(value, "__func__", value)
        if not isinstance(function, FunctionType):
            if not isinstance(value, type) and inspect.ismethod(call := value.__call__):
                yield call
            elif inner := getattr(value, "__wrapped__", None):
                yield inner
            return
        if not self._is_theirs(function):
            yield getattr(function, "__wrapped__", None)
            return
        names = list(dict.fromkeys(_names_in(function.__code__)))
        held = [function.__globals__[name] for name in names if name in function.__globals__]
        held += [*(function.__defaults__ or ()), getattr(value, "__self__", None)]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not yet assigned
                held.append(cell.cell_contents)
        for each in held:
            yield each
            yield from _inside(each, names)


def differences(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    """Describe each setting that changed. A dict value is code: a hash for each function."""
    for name, new in now.items():
        old: Any = before.get(name, new)  # a store may be older than the setting
        if old == new:
            continue
        if isinstance(old, dict) and isinstance(new, dict):
            changed = [each for each in old | new if old.get(each) != new.get(each)]
            yield f"the code of {name} differs in {', '.join(changed)}"
        else:
            yield f"{name} was {old!r} and is {new!r}"


def _package(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _inside(holder: Any, names: list[str]) -> Iterator[Any]:
    if isinstance(holder, dict | list | tuple):
        if len(holder) <= _LARGEST_TABLE:
            yield from holder.values() if isinstance(holder, dict) else holder
        return
    for name in names:
        # Looked at statically, since a property may do anything.
        found = inspect.getattr_static(holder, name, None)
        if isinstance(found, FunctionType | staticmethod | classmethod | type):
            yield getattr(holder, name)
        elif isinstance(holder, ModuleType) and callable(found):
            yield found


def _digest(function: FunctionType) -> str:
    text = _compiled(code := function.__code__)
    # Hash the source, which unlike bytecode is the same in every Python version. Not for a lambda,
    # whose source would be its whole line.
    if code.co_name != "<lambda>":
        with suppress(OSError, SyntaxError):
            text = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(code))))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _compiled(constant: Any) -> str:
    if isinstance(constant, CodeType):
        return repr((constant.co_code, constant.co_names, *map(_compiled, constant.co_consts)))
    return repr(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)
