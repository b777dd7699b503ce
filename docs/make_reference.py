"""Writes reference.md from the package's source: `python docs/make_reference.py`.

Imports only find where each public name is defined. Signatures and defaults are copied from the
source text, because `repr`, `inspect.signature` and `ast.unparse` differ between Python versions.
"""

import ast
import dataclasses
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).with_name("reference.md")
MODULES = [
    "graphcrawl",
    "graphcrawl.analysis",
    "graphcrawl.scores",
    "graphcrawl.follows",
    "graphcrawl.pipelines",
    "graphcrawl.demo",
    "graphcrawl.sources",
]
HEADER = """# Reference

Every public name, with its signature and its docstring. Anything that is not on this page is
internal, and may move. `python docs/make_reference.py` writes the page, so edit the source instead.
"""
WIDTH = 100
# Python's own protocols, listed where a class supports them.
SPECIAL_METHODS = {"__call__", "__enter__", "__getitem__", "__iter__", "__len__"}


class Definition(NamedTuple):
    """The syntax tree of a class or a function, and the lines of its file."""

    node: ast.ClassDef | ast.FunctionDef
    lines: list[str]

    def text(self, node: ast.expr | None) -> str:
        """An expression as it is written, on one line."""
        if node is None:
            return ""
        lines = [line.encode() for line in self.lines[node.lineno - 1 : node.end_lineno]]
        lines[-1] = lines[-1][: node.end_col_offset]  # offsets count bytes
        lines[0] = lines[0][node.col_offset :]
        joined = " ".join(line.decode().strip() for line in lines)
        return joined if len(lines) == 1 else re.sub(r"(?<=[(\[{]) |,? (?=[)\]}])", "", joined)

    def comment(self, node: ast.stmt) -> str:
        """The `#:` lines just above a statement."""
        found: list[str] = []
        for line in reversed(self.lines[: node.lineno - 1]):
            if not line.lstrip().startswith("#:"):
                break
            found.insert(0, line.lstrip()[2:].strip())
        return " ".join(found)


class Attribute(NamedTuple):
    type: str
    default: str
    meaning: str


@cache
def parse(module: str) -> tuple[ast.Module, list[str]]:
    source = inspect.getsource(sys.modules[module])
    return ast.parse(source), source.split("\n")


def definition(value: object) -> Definition:
    tree, lines = parse(value.__module__)
    nodes = [node for node in tree.body if getattr(node, "name", None) == value.__name__]
    return Definition(nodes[-1], lines)  # the last one follows any overloads


@cache
def public_names(module: str) -> dict[str, object]:
    imported = import_module(module)
    names = sorted(imported.__all__, key=lambda name: (name.lower(), name))
    values = {name: getattr(imported, name) for name in names}
    return {name: value for name, value in values.items() if not inspect.ismodule(value)}


def full_name(value: object) -> str | None:
    """The name to import it by, or None if it is internal."""
    for module in MODULES:
        for name, each in public_names(module).items():
            if each is value:
                return f"{module}.{name}"
    return None


def link(label: str, heading: str) -> str:
    return f"[`{label}`](#{heading.lower().replace('.', '')})"


def fence(text: str) -> str:
    """Not marked as Python, since the tests run every Python block of the manual."""
    return f"```text\n{text}\n```"


def prose(text: str) -> str:
    """Escape what Markdown would take for HTML or emphasis, outside code spans."""
    return re.sub(r"(`[^`]*`)|[<*]", lambda match: match[1] or f"\\{match[0]}", text)


def docstring(text: str | None) -> Iterator[str]:
    """Its paragraphs. Examples and aligned columns keep their layout."""
    for paragraph in re.split(r"\n\s*\n", text) if text else ():
        has_layout = re.search(r"^>>>|^ |\S  +\S", paragraph, re.MULTILINE)
        yield fence(paragraph) if has_layout else prose(paragraph)


def parameter(name: str, annotation: str, default: str) -> str:
    if annotation:
        return f"{name}: {annotation} = {default}" if default else f"{name}: {annotation}"
    return f"{name}={default}" if default else name


def parameters(function: Definition, is_bound: bool) -> list[str]:
    def one(arg: ast.arg, default: ast.expr | None = None, stars: str = "") -> str:
        return parameter(stars + arg.arg, function.text(arg.annotation), function.text(default))

    args = function.node.args
    positional = args.posonlyargs + args.args
    defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
    found = list(map(one, positional, defaults))[is_bound:]
    if len(args.posonlyargs) > is_bound:
        found.insert(len(args.posonlyargs) - is_bound, "/")
    if args.vararg or args.kwonlyargs:
        found.append(one(args.vararg, stars="*") if args.vararg else "*")
    found += map(one, args.kwonlyargs, args.kw_defaults)
    return [*found, one(args.kwarg, stars="**")] if args.kwarg else found


def signature(name: str, parts: list[str], returns: str = "") -> str:
    end = f") -> {returns}" if returns else ")"
    line = f"{name}({', '.join(parts)}{end}"
    if len(line) > WIDTH:
        return "\n".join([f"{name}(", *(f"    {part}," for part in parts), end])
    return line


def describe_function(name: str, function: Definition, is_method: bool = False) -> Iterator[str]:
    decorators = {function.text(each).rpartition(".")[2] for each in function.node.decorator_list}
    parts = parameters(function, is_method and "staticmethod" not in decorators)
    marks = sorted(decorators & {"abstractmethod", "classmethod", "contextmanager", "staticmethod"})
    line = signature(name, parts, function.text(function.node.returns))
    yield fence("".join(f"@{mark}\n" for mark in marks) + line)
    yield from docstring(ast.get_docstring(function.node))


def attribute(owner: Definition, node: ast.Assign | ast.AnnAssign) -> Attribute:
    value, meaning = node.value, owner.comment(node)
    default = owner.text(value)
    if isinstance(value, ast.Call) and owner.text(value.func) == "setting":
        default, meaning = owner.text(value.args[0]), ast.literal_eval(value.args[1])
    elif isinstance(value, ast.Call) and owner.text(value.func) == "field":
        given = {each.arg: owner.text(each.value) for each in value.keywords}
        factory = given.get("default_factory")
        default = f"{factory}()" if factory else given.get("default", "")
    return Attribute(owner.text(getattr(node, "annotation", None)), default, meaning)


def assignments(body: list[ast.stmt]) -> Iterator[tuple[ast.expr, ast.Assign | ast.AnnAssign]]:
    for node in body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for each in target.elts if isinstance(target, ast.Tuple) else [target]:
                    yield each, node


def members(classes: list[type]) -> tuple[dict[str, Attribute], dict[str, Definition]]:
    """The attributes and the methods that these classes define. The first class wins."""
    attributes: dict[str, Attribute] = {}
    methods: dict[str, Definition] = {}
    for owner in map(definition, reversed(classes)):
        for target, node in assignments(owner.node.body):
            attributes[owner.text(target)] = attribute(owner, node)
        for node in owner.node.body:
            if not isinstance(node, ast.FunctionDef):
                continue
            decorators = " ".join(map(owner.text, node.decorator_list))
            if "property" in decorators:
                meaning = (ast.get_docstring(node) or "").partition(">>>")[0]
                attributes[node.name] = Attribute(owner.text(node.returns), "", meaning)
            elif ".setter" not in decorators:
                methods[node.name] = Definition(node, owner.lines)
            for target, line in assignments(node.body) if node.name == "__init__" else ():
                if isinstance(target, ast.Attribute) and owner.text(target.value) == "self":
                    attributes.setdefault(target.attr, attribute(owner, line)._replace(default=""))
    return attributes, methods


def constructor(kind: type, ancestors: list[type]) -> list[str] | None:
    """Its parameters, or None if graphcrawl does not define them."""
    attributes, methods = members(ancestors)
    if "__init__" in methods:
        return parameters(methods["__init__"], is_bound=True)
    if dataclasses.is_dataclass(kind):
        fields = [each for each in dataclasses.fields(kind) if each.init]
        keywords = [each.name for each in fields if each.kw_only]
        names = [each.name for each in fields if not each.kw_only]
        names += ["*", *keywords] if keywords else []
    elif not (names := getattr(kind, "_fields", None)):
        return None
    return [
        name if name == "*" else parameter(name, "", attributes[name].default) for name in names
    ]


def table(attributes: dict[str, Attribute]) -> str:
    rows = ["| Attribute | Type | Default | Meaning |", "|---|---|---|---|"]
    for name, each in attributes.items():
        cells = [f"`{code}`" if code else "" for code in (name, each.type, each.default)]
        cells.append(prose(" ".join(each.meaning.split())))
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(rows)


def describe_class(name: str, kind: type) -> Iterator[str]:
    """What it inherits from an internal class is shown as its own. A public base gets a link."""
    ancestors = [each for each in kind.__mro__ if each.__module__.startswith("graphcrawl.")]
    base = next(filter(full_name, ancestors[1:]), None)
    classes = [each for each in ancestors if not (base and issubclass(base, each))]
    attributes, methods = members(classes)
    parts = constructor(kind, ancestors)
    yield fence(f"class {name}" if parts is None else signature(f"class {name}", parts))
    builtins = [each for each in kind.__mro__[1:-1] if each.__module__ == "builtins"]
    if base:
        yield f"A subclass of {link(base.__name__, full_name(base))}."
    elif builtins:
        yield f"A subclass of `{builtins[0].__name__}`."
    texts = (ast.get_docstring(definition(each).node) for each in classes)
    yield from docstring(next(filter(None, texts), None))
    if "__init__" in methods:
        yield from docstring(ast.get_docstring(methods["__init__"].node))
    public = ((key, each) for key, each in attributes.items() if not key.startswith("_"))
    if shown := {key: each for key, each in public if each.type or each.meaning}:
        yield table(shown)
    for key, method in methods.items():
        is_public = not key.startswith("_") or key in SPECIAL_METHODS
        repeats_base = base and key in dir(base) and not ast.get_docstring(method.node)
        if is_public and not repeats_base:
            yield f"#### `{name}.{key}`"
            yield from describe_function(key, method, is_method=True)


def blocks() -> Iterator[str]:
    yield HEADER.strip()
    yield "\n".join(
        [
            "| Module | Names |",
            "|---|---|",
            *(
                f"| {link(module, module)} | "
                + ", ".join(link(name, f"{module}.{name}") for name in public_names(module))
                + " |"
                for module in MODULES
            ),
        ]
    )
    for module in MODULES:
        yield f"## `{module}`"
        yield from docstring(ast.get_docstring(parse(module)[0]))
        for name, value in public_names(module).items():
            yield f"### `{module}.{name}`"
            if inspect.isclass(value):
                yield from describe_class(name, value)
            else:
                yield from describe_function(name, definition(value))


def render() -> str:
    return "\n\n".join(blocks()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
