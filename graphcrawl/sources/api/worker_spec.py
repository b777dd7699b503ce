"""Rebuilds a follow crawl's executor on a remote worker."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from graphcrawl.http import urls
from graphcrawl.model.errors import SettingError
from graphcrawl.sources.api.bluesky import Bluesky
from graphcrawl.sources.api.executor import ApiExecutor
from graphcrawl.sources.api.github import GitHub
from graphcrawl.sources.api.listing import RECORDS
from graphcrawl.sources.api.mastodon import Mastodon
from graphcrawl.sources.api.service import Service, code_digest
from graphcrawl.sources.worker_environment import WorkerEnvironment

_OURS = {kind.__name__: kind for kind in (GitHub, Mastodon, Bluesky)}


def build_executor(
    described: dict[str, Any], environment: WorkerEnvironment
) -> tuple[ApiExecutor, dict[str, Any]]:
    """The executor, and the classes that its serialised tasks may refer to, by name."""
    name = described["service"]
    kind = _OURS.get(name) or environment.find(name, "")
    is_service = isinstance(kind, type) and issubclass(kind, Service)
    if not is_service or code_digest(kind) != described["code"]:
        raise SettingError(f"its spider file is not the leader's: the code of {name} differs")
    service = kind(**described["settings"])
    if isinstance(service, Mastodon) and service.token is None and service.api:
        # The leader names the server, and this worker's token may be for another.
        configured = Mastodon().api
        if configured != service.api and (
            configured or not urls.is_loopback(urls.site(service.api))
        ):
            service = replace(service, token="")
    executor = ApiExecutor(service)
    if described["has_token"] and not executor.token:
        raise SettingError(
            "the token cannot travel through Redis; put it in the worker's environment"
        )
    return executor, RECORDS
