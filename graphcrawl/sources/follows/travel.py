"""A follow crawl's step, described by its leader and built again by a remote worker."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from graphcrawl import follows
from graphcrawl.codec.user_code import UserCode
from graphcrawl.errors import SettingError
from graphcrawl.sources.base import Briefing
from graphcrawl.sources.follows.reader import NAMED
from graphcrawl.sources.follows.service import Service
from graphcrawl.sources.follows.step import FollowStep
from graphcrawl.sources.holdings import Holdings
from graphcrawl.sources.web import urls

_OURS = {kind.__name__: kind for kind in (follows.GitHub, follows.Mastodon, follows.Bluesky)}


def briefing(step: FollowStep) -> Briefing:
    service = step.service
    settings = {each.name: getattr(service, each.name) for each in fields(service)}
    details = {
        "service": type(service).__qualname__,
        "code": _digest(type(service)),
        "settings": settings | {"api_url": service.api or None},
        "has_token": bool(step.token),
    }
    return Briefing("follows", details, {"the token": service.token} if service.token else {})


def _digest(kind: type) -> str:
    return UserCode(vars(kind).values()).digest


def rebuild(details: dict[str, Any], holdings: Holdings) -> tuple[FollowStep, dict[str, Any]]:
    name = details["service"]
    kind = _OURS.get(name) or holdings.find(name, "")
    if (
        not (isinstance(kind, type) and issubclass(kind, Service))
        or _digest(kind) != details["code"]
    ):
        raise SettingError(f"its spider file is not the leader's: the code of {name} differs")
    service = kind(**details["settings"])
    if isinstance(service, follows.Mastodon) and service.token is None and service.api:
        # The leader names the server, and this worker's token may be for another.
        own = follows.Mastodon().api
        if own != service.api and (own or not urls.is_loopback(urls.site(service.api))):
            service = replace(service, token="")
    step = FollowStep(service)
    if details["has_token"] and not step.token:
        raise SettingError(
            "the token cannot travel through Redis; put it in the worker's environment"
        )
    return step, NAMED
