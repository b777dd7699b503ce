"""What passes between the scheduler and a runner."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from graphcrawl.model.expansion import FAILED, Expansion
from graphcrawl.model.reasons import UNKNOWN_ERROR, Reason
from graphcrawl.model.task import Answer, Fault, Retry, Task, TryAgain

T = TypeVar("T")


@dataclass(slots=True)
class Job:
    """Tasks to run one after another, on one of a host's connections."""

    id: int
    #: Jobs on one lane never overlap. Keeping a lane in one place lets it reuse its connection.
    lane: int
    tasks: list[Task[Any]]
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


def guarded(step: Callable[..., T], *arguments: object) -> T | Answer:
    """Call a step, and make an answer of whatever it raises."""
    try:
        return step(*arguments)
    except TryAgain as asked:
        return asked.as_retry()
    except MemoryError:
        return Retry(Expansion(FAILED, "out of memory"), fault=Fault.SHORTAGE)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        return Expansion(FAILED, str(Reason(UNKNOWN_ERROR, f"{type(error).__name__}: {error}")))
