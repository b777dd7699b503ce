"""The options that become `Web(...)`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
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
    option("--follow-actions", is_flag=True, help="Also follow links that change the site."),
    option("--sitemaps", is_flag=True, help="Also visit what the site's sitemaps list."),
    option("--sitemap", multiple=True, metavar="URL", help="Likewise, for this sitemap."),
    option("--check", metavar="external,assets", help="Test that these answer."),
    option("--shard", metavar="I/N", help="Crawl only this share of the seeds' sites."),
    option("--delay", type=float, metavar="S", help="Between requests to a host. [0.25]"),
    option("--per-host", type=int, metavar="N", help="Connections to a host. [2]"),
    option("--timeout", type=float, metavar="S", help="For a first try, in all. [30]"),
    option("--retries", type=int, metavar="N", help="Further tries after a fault. [2]"),
    option("--max-outage", type=float, metavar="S", help="Wait for a host that goes down. [120]"),
    option("--user-agent", metavar="TEXT", help="[graphcrawl/VERSION]"),
    option("-H", "--header", "headers", multiple=True, metavar="'NAME: VALUE'"),
    option("--cookie", "cookies", multiple=True, metavar="NAME=VALUE"),
    option("--cookies", "cookie_file", metavar="FILE", help="A browser's cookies.txt."),
    option("--login", metavar="URL", help="Type --auth into the login form there."),
    option("--login-field", "login_fields", multiple=True, metavar="NAME=VALUE", help="Likewise."),
    option("--auth", metavar="NAME:PASSWORD", envvar="GRAPHCRAWL_AUTH", show_envvar=True),
    option("--bearer", metavar="TOKEN", envvar="GRAPHCRAWL_BEARER", show_envvar=True),
    option("--proxy", metavar="URL"),
    option("--ca-bundle", metavar="FILE"),
    option("-k", "--insecure", is_flag=True, help="Trust any certificate on the seeds' sites."),
    option("--max-bytes", type=int, metavar="N", help="The largest page. [32 MiB]"),
    option("--encoding", metavar="NAME", help="For pages that declare theirs wrongly."),
    option("--extract", multiple=True, metavar="NAME=CSS", help="Put a field on each node."),
    option("--render", is_flag=True, help="Run each page's scripts in Chromium."),
    option("--chromium", metavar="PATH", help="If it is not on PATH."),
    option("--script-host", "script_hosts", multiple=True, metavar="HOST", help="For --render."),
    option("--handler-threads", type=int, metavar="N", help="Handlers at once. [8]"),
    option("--skip", multiple=True, metavar="NAME", help="Switch off a handler's pages."),
    option("--files", metavar="FOLDER", help="Where page.save puts files. [files]"),
    option("--count-words", metavar="WORDS", help="Count these in each page, for compare."),
]


def web_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for add in reversed(_OPTIONS):
        command = add(command)
    return command


def take_web(options: dict[str, Any], base: Web | None) -> Web:
    """Remove the web's options from `options`, and make a `Web` of those given, over `base`."""
    from graphcrawl import Login, Web

    keep_traps = options.pop("keep_traps")
    options["extract"] = dict(_pair("--extract", each, "=") for each in options["extract"])
    options["sitemaps"] = options.pop("sitemap") or options["sitemaps"]
    options["headers"] = dict(_pair("--header", each, ":") for each in options["headers"])
    cookies = (each for text in options["cookies"] for each in text.split(";") if each.strip())
    options["cookies"] = dict(_pair("--cookie", each, "=") for each in cookies)
    if cookie_file := options.pop("cookie_file", None):
        if options["cookies"]:
            raise SettingError("give --cookie or --cookies, not both")
        options["cookies"] = cookie_file
    login_fields = dict(_pair("--login-field", each, "=") for each in options.pop("login_fields"))
    if "login" in options:
        if "auth" not in options:
            raise SettingError("--login needs NAME:PASSWORD in GRAPHCRAWL_AUTH or --auth")
        name, password = _pair("--auth", options.pop("auth"), ":")
        options["login"] = Login(options["login"], name, password, login_fields)
    elif login_fields:
        raise SettingError("--login-field goes with --login")
    if "auth" in options and "bearer" in options:
        raise SettingError("give --auth or --bearer, not both")
    if "auth" in options:
        options["auth"] = _pair("--auth", options["auth"], ":")
    elif "bearer" in options:
        options["auth"] = options.pop("bearer")
    taken = {each.name: options.pop(each.name) for each in fields(Web) if each.name in options}
    given = {k: value for k, value in taken.items() if value is not False and value not in ((), {})}
    if keep_traps:
        given["cut_traps"] = False
    return replace(base or Web(), **given)


def _pair(flag: str, text: str, mark: str) -> tuple[str, str]:
    name, found, value = text.partition(mark)
    if not found:
        raise SettingError(f"{flag} takes a name and a value with '{mark}' between them")
    return name.strip(), value
