"""Groups a command's options by topic in --help."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]

#: Each topic with its heading, most used first. None is for a command's own options.
HEADINGS = {
    None: "Options",
    "output": "Output",
    "limits": "Limits",
    "scope": "Which pages",
    "order": "Order",
    "requests": "Requests and politeness",
    "store": "Resuming and recrawling",
    "login": "Logins",
    "pages": "Reading pages",
    "scraping": "Scraping",
    "parallel": "Cores and machines",
    "other": "Other options",
}


def topic(name: str) -> Decorator:
    """A heading among a command's decorators: it covers the options down to the next heading."""

    def mark(function: Any) -> Any:
        # Decorators apply from the bottom up, so those below have already added their options.
        for parameter in function.__click_params__:
            vars(parameter).setdefault("topic", name)
        return function

    return mark


def stacked(*decorators: Decorator) -> Decorator:
    """One decorator that stands for these, written one above the other."""

    def add(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return add


class ByTopic(click.Command):
    """A command whose --help has a section for each topic."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[str | None, list[tuple[str, str]]] = {name: [] for name in HEADINGS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                # --help and --config are the eager ones.
                rows["other" if parameter.is_eager else vars(parameter).get("topic")].append(row)
        for name, heading in HEADINGS.items():
            if rows[name]:
                with formatter.section(heading):
                    formatter.write_dl(rows[name])
