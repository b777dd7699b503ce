"""The options that become `Web(...)`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click
from click import option

from graphcrawl.errors import SettingError

if TYPE_CHECKING:
    from graphcrawl import Web

_OPTIONS = [
    option("--scope", type=click.Choice(["host", "domain", "path", "anywhere"]), help="[host]"),
    option("--include", multiple=True, metavar="REGEX", help="Follow only URLs that match."),
    option("--exclude", multiple=True, metavar="REGEX", help="Never follow URLs that match."),
    option("--region", metavar="CSS|XPATH", help="Take links only from this part of a page."),
    option("--obey-nofollow", is_flag=True, help="Leave out links that are marked nofollow."),
    option("--ignore-robots", is_flag=True, help="For a site of your own."),
    option("--drop-param", "drop_params", multiple=True, metavar="NAME", help="Such as 'utm_*'."),
    option("--keep-traps", is_flag=True, help="Do not cut calendars and other endless URLs."),
    option("--sitemaps", is_flag=True, help="Also visit what the site's sitemaps list."),
    option("--sitemap", multiple=True, metavar="URL", help="Likewise, for this sitemap."),
    option("--check", metavar="external,assets", help="Test that these answer."),
    option("--delay", type=float, metavar="S", help="Between requests to a host. [0.25]"),
    option("--per-host", type=int, metavar="N", help="Connections to a host. [2]"),
    option("--timeout", type=float, metavar="S", help="For a first try, in all. [30]"),
    option("--retries", type=int, metavar="N", help="Further tries after a fault. [2]"),
    option("--max-outage", type=float, metavar="S", help="Wait for a host that goes down. [120]"),
    option("--user-agent", metavar="TEXT", help="[graphcrawl/VERSION]"),
    option("-H", "--header", "headers", multiple=True, metavar="'NAME: VALUE'"),
    option("--cookie", "cookies", multiple=True, metavar="NAME=VALUE"),
    option("--auth", metavar="NAME:PASSWORD", envvar="GRAPHCRAWL_AUTH", show_envvar=True),
    option("--bearer", metavar="TOKEN", envvar="GRAPHCRAWL_BEARER", show_envvar=True),
    option("--proxy", metavar="URL"),
    option("--ca-bundle", metavar="FILE"),
    option("--max-bytes", type=int, metavar="N", help="The largest page. [32 MiB]"),
    option("--encoding", metavar="NAME", help="For pages that declare theirs wrongly."),
    option("--count-words", metavar="WORDS", help="Count these in each page, for compare."),
]


def web_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for add in reversed(_OPTIONS):
        command = add(command)
    return command


def take_web(options: dict[str, Any]) -> Web:
    """Remove the web's options from `options`, and make a `Web` of them."""
    from graphcrawl import Web

    options["cut_traps"] = not options.pop("keep_traps")
    options["sitemaps"] = options.pop("sitemap") or options["sitemaps"]
    options["headers"] = dict(_pair("--header", each, ":") for each in options["headers"])
    cookies = (each for text in options["cookies"] for each in text.split(";") if each.strip())
    options["cookies"] = dict(_pair("--cookie", each, "=") for each in cookies)
    if "auth" in options and "bearer" in options:
        raise SettingError("give --auth or --bearer, not both")
    if "auth" in options:
        options["auth"] = _pair("--auth", options["auth"], ":")
    elif "bearer" in options:
        options["auth"] = options.pop("bearer")
    return Web(
        **{each.name: options.pop(each.name) for each in fields(Web) if each.name in options}
    )


def _pair(flag: str, text: str, mark: str) -> tuple[str, str]:
    name, found, value = text.partition(mark)
    if not found:
        raise SettingError(f"{flag} takes a name and a value with '{mark}' between them")
    return name.strip(), value
