"""`Service`: the base of the sources that read a social network's API."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar

from graphcrawl.serialization.user_code import UserCode
from graphcrawl.sources.api.executor import ApiExecutor
from graphcrawl.sources.api.listing import RECORDS
from graphcrawl.sources.api.session import ApiSession
from graphcrawl.sources.api.settings import ServiceSettings
from graphcrawl.sources.base import Context, Source, SourceSession, WorkerSpec


@dataclass(frozen=True, kw_only=True)
class Service(ServiceSettings, Source):
    __doc__ = ServiceSettings.__doc__
    default_max_depth: ClassVar[int | None] = 1

    def open(self, seeds: Any, context: Context) -> SourceSession[Any]:
        session = ApiSession(self, seeds, context)
        session.worker_spec = partial(_describe, session.executor)
        return session


def _describe(executor: ApiExecutor) -> WorkerSpec:
    service = executor.service
    settings = {each.name: getattr(service, each.name) for each in fields(service)}
    described = {
        "service": type(service).__qualname__,
        "code": code_digest(type(service)),
        "settings": settings | {"api_url": service.api or None},
        "has_token": bool(executor.token),
    }
    secrets = {"the token": service.token} if service.token else {}
    return WorkerSpec("graphcrawl.sources.api.worker_spec", described, secrets, RECORDS)


def code_digest(service: type) -> str:
    return UserCode(vars(service).values()).digest
