"""A web crawl's step, described by its leader and built again by a remote worker."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from graphcrawl.codec.user_code import UserCode, differences
from graphcrawl.codec.veil import secret_fields, secret_of
from graphcrawl.errors import SettingError
from graphcrawl.sources.base import Briefing, listed
from graphcrawl.sources.holdings import Holdings
from graphcrawl.sources.web.identity import Identity
from graphcrawl.sources.web.markup.pages import Reading
from graphcrawl.sources.web.settings import Web
from graphcrawl.sources.web.step import WebStep

if TYPE_CHECKING:
    from graphcrawl.sources.web.reader import WebReader

_PLAIN = ("timeout", "max_bytes", "per_host", "proxy", "handler_threads", "follow_actions")
_HOOKS = ("handler", "on_error", "downloader")


def briefing(web: Web, reader: WebReader, identity: Identity) -> Briefing:
    if web.session is not None:
        raise SettingError("a Session cannot travel through Redis; use headers or middleware")
    if web.render:
        raise SettingError("render cannot travel through Redis: a page's tab stays in one process")
    step = reader.step.settings
    settings = {name: getattr(web, name) for name in _PLAIN} | {"user_agent": web.agent}
    secrets = reader.access.secrets() | {k: v for k, v in web.secrets().items() if "proxy" in k}
    for plan in reader.plans.values():
        fields = [
            *secret_fields([plan.headers, plan.form, plan.json]),
            *(plan.cookies or {}).items(),
        ]
        secrets |= {f"a seed's {name}": secret_of(v) for name, v in fields if isinstance(v, str)}
    details = {
        "settings": settings | {"ca_bundle": step.ca_bundle},
        "reading": vars(step.reading),
        "is_stored": [step.is_stored, step.keeps_bodies],
        "hooks": {name: _reference(getattr(web, name)) for name in _HOOKS},
        "middleware": list(map(_reference, listed(web.middleware))),
        "seed_code": list(map(_reference, identity.seed_code)),
        "code": identity.code(),
    }
    return Briefing("web", details, secrets)


def _reference(function: Any) -> list[str] | None:
    return function and [UserCode.name_of(function), UserCode([function]).digest]


def rebuild(details: dict[str, Any], holdings: Holdings) -> tuple[WebStep, dict[str, Any]]:
    """The step, and what its requests may name."""
    hooks = {name: each and holdings.find(*each) for name, each in details["hooks"].items()}
    middleware = [holdings.find(*each) for each in details["middleware"]]
    web = Web(middleware=middleware, **hooks, **details["settings"])
    identity = Identity(web, [holdings.find(*each) for each in details["seed_code"]])
    if changes := list(differences(details["code"], identity.code())):
        raise SettingError(f"its spider file is not the leader's: {'; '.join(changes)}")
    settings = replace(web.step_settings(), reading=Reading(**details["reading"]))
    settings.is_stored, settings.keeps_bodies = details["is_stored"]
    return WebStep(settings), identity.named()
