"""What passes between the scheduler and a runner."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from graphcrawl.sources.base import Answer, Request


@dataclass(slots=True)
class Job:
    """Requests to run one after another, on one of a host's connections."""

    id: int
    #: Jobs on one lane never overlap. Keeping a lane in one place lets it reuse its connection.
    lane: int
    requests: list[Request]
    #: Whether to report as soon as the first request has been sent.
    paced: bool = False


@dataclass(slots=True)
class Report:
    """News of a job. A request that no report names by the last one was lost."""

    job: int
    #: Each with the index of its request.
    answers: list[tuple[int, Answer]]
    #: Requests that were not started, because one before them is slow.
    returned: list[int]
    last: bool
    #: How long its requests have taken.
    seconds: float = 0.0


class Runner(Protocol):
    def room(self) -> float:
        """How many more jobs it can take now."""

    def submit(self, job: Job) -> None: ...

    def poll(self, timeout: float) -> list[Report]:
        """Wait at most `timeout` seconds for news."""

    def stop(self) -> list[Report]:
        """Start none of the requests in hand, and report every reply that is in or about to be."""

    def close(self) -> None:
        """Stop without waiting for requests in flight."""
