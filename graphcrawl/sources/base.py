"""The seam between the crawler and a source.

A step is one request. It never sleeps, retries or follows a redirect: it answers with plain data,
and the scheduler does the waiting.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, TypeAlias

from graphcrawl.errors import SettingError
from graphcrawl.traversal.expansion import Attributes, Body, Expansion, Node, Route

if TYPE_CHECKING:
    from graphcrawl.codec.values import Codec
    from graphcrawl.sources.keeping import Keeping

MAX_REDIRECTS = 20
#: The host of a step that makes no request, such as a turn of the browser.
LOCAL = "(local)"
#: The host of a request that a kept body answers.
KEPT = "(kept)"


@dataclass(slots=True)
class Request:
    node: Node
    #: Requests with one `host` share its politeness.
    host: str = ""
    #: The part of the host, such as one scheme, that has its own rules and goes down on its own.
    server: str = ""
    #: Whether the server's rules, such as its robots.txt, must allow the request first.
    gated: bool = False
    #: Whatever else the source's step needs.
    details: Any = None
    #: How many times it has failed so far.
    tries: int = 0
    #: Whether it must run on the leader's machine.
    stays: bool = False
    #: False if sending it twice could do something twice, as a POST can.
    idempotent: bool = True


class Errand(NamedTuple):
    """A request that is no visit, such as for a sitemap."""

    purpose: str
    node: Node
    #: For a download, the file's name.
    name: str | None = None


#: Runs errands at once, and gives their outcomes in order.
RunErrands: TypeAlias = Callable[[Sequence[Errand]], Iterable[Expansion]]


@dataclass(slots=True)
class Continue:
    """The same node needs another request."""

    request: Request
    #: For a store, the reply that led to it.
    body: Body | None = None
    #: As for an `Expansion`.
    pause: float = 0.0


class Fault(Enum):
    """What a failure says about its host."""

    PAGE = auto()  # the host answered
    QUOTA = auto()  # it will answer again once its rate limit is over
    STRAINED = auto()  # it accepts connections, but may be failing as a whole
    UNREACHABLE = auto()
    OFFLINE = auto()  # unreachable, perhaps because our own network is down
    SHORTAGE = auto()  # nothing: this machine ran out of open files or memory


@dataclass(slots=True)
class Retry:
    """Try again later, or settle for `failure`."""

    failure: Expansion
    #: The host asked for a pause, so its other requests wait too.
    pause_host: bool = False
    #: How many seconds it asked for.
    after: float | None = None
    fault: Fault = Fault.PAGE
    #: Worth no further try, except as a probe in an outage.
    final: bool = False
    #: The request to try again, if not the one that was just made.
    request: Request | None = None

    @property
    def is_refusal(self) -> bool:
        """Whether the host asked us to come back later. A bare 503 may be one page's fault."""
        return self.pause_host and bool(self.after or self.failure.attributes.get("status") != 503)

    @property
    def was_not_processed(self) -> bool:
        never_sent = self.fault in (Fault.UNREACHABLE, Fault.OFFLINE)
        return never_sent or self.is_refusal or self.failure.attributes.get("status") == 408


Answer: TypeAlias = Expansion | Continue | Retry


@dataclass(slots=True)
class Unread:
    """A reply that is in, and the work that makes an answer of it. It never leaves its runner."""

    size: int
    read: Callable[[], Answer]


class Step(Protocol):
    """Called from many threads, so it blocks only in `turns.waiting()`. It must pickle."""

    def __call__(self, request: Request) -> Answer | Unread: ...

    def close(self) -> None:
        """Drop connections, and cut short the requests that are using them."""


@dataclass(frozen=True, slots=True)
class Politeness:
    connections: int = 1
    delay: float = 0.0
    #: Any answer may say that the quota is spent, so requests are never sent in batches.
    is_metered: bool = False


class Rules(Protocol):
    #: The least time between requests that the host asks for.
    delay: float

    def verdict(self, request: Request) -> Expansion | None:
        """What becomes of a request that may not be sent; None if it may."""


class Briefing(NamedTuple):
    kind: str
    details: dict[str, Any]
    #: By names that a message can use. They are never sent: a worker must have them already.
    secrets: dict[str, str]


def step_records() -> dict[str, Any]:
    records = (Body, Continue, Errand, Expansion, Fault, Request, Retry)
    return {f"step.{each.__name__}": each for each in records}


class Reader(ABC):
    """A source, opened for one crawl."""

    #: True if a step never waits, so that nothing is gained by running ahead.
    instant: ClassVar[bool] = False
    #: False if the step must stay in this process.
    portable: bool = True
    #: True if its step should move to processes only when the user asks.
    runs_user_code: bool = False
    #: True if a seed's id takes a request to learn.
    looks_up_seeds: ClassVar[bool] = False
    #: True if some links lead against their edges, as those to followers do.
    walks_backward: bool = False
    #: What `graph.graph` should say of the source.
    record: Mapping[str, Any] = MappingProxyType({})
    retries: int = 0
    max_outage: float = 0.0
    #: Targets that were skipped for these reasons are checked after the traversal.
    checks: Container[str] = ()
    seeds: list[Node]
    step: Step

    @abstractmethod
    def request(self, node: Node, via: Sequence[Expansion] = ()) -> Request:
        """The first request for `node`. `via` holds the redirects that led to it."""

    def host(self, node: Node) -> str:
        """That of its first request."""
        return self.request(node).host

    def refusal(self, node: Node) -> str | None:
        """Why `node` is outside this crawl, or None if it is inside."""
        return None

    def as_list(self, seeds: Any) -> list[Any]:
        return listed(seeds)

    def add_seed(self, seed: Any) -> Node:
        """The id of a seed that is added in mid-crawl."""
        return seed

    def log_in(self, run: RunErrands) -> None:  # noqa: B027
        """Called before any other request."""

    def identify(self, seeds: list[Node], run: RunErrands) -> list[Node]:
        """The nodes that seeds stand for, if `looks_up_seeds`."""
        return seeds

    def profile(self, node: Node) -> Attributes:
        """What is known of a node as it is discovered."""
        return {}

    def outlook(self, pages: int) -> str | None:
        """What the user should hear of the requests to come, which are for `pages` or more."""
        return None

    def resume(self, request: Request) -> Request:
        """Complete the request that a step asked to continue with."""
        return request

    def conclude(self, request: Request, expansion: Expansion) -> Request | Expansion:
        """The outcome of a node whose latest request ended so, or a request to go on with."""
        return expansion

    def download(self, node: Node, name: str) -> Errand:
        raise NotImplementedError

    def is_undecided(self, node: Node, redirected: bool) -> bool:
        """Whether `review` may yet change `node`, so that it must not be fetched before then."""
        return False

    def receive(self, node: Node, expansion: Expansion) -> str | None:
        """Amend an expansion as it arrives. Return anything that the user should hear at once."""
        return None

    def observe(self, node: Node, expansion: Expansion) -> None:  # noqa: B027
        """Hear of an expansion as it arrives, whether it was fetched or stored."""

    def finish(self) -> str | None:
        """Called when the traversal has run its course. Return anything to tell the user."""
        return None

    def probe(self, request: Request, attempt: int) -> Request | None:
        """A request that the server of `request` has answered well before, to test an outage."""
        return None

    def chain_state(self, via: Sequence[Expansion]) -> str:
        """What these redirects add to their target's request. Equal states give equal requests."""
        return ""

    def review(self, node: Node, expansion: Expansion, known: Container[Node]) -> None:  # noqa: B027
        """Apply the rules that count, just before a commit. They take effect through `refusal`."""

    def site(self, node: Node) -> Hashable:
        """What `max_pages_per_site` counts `node` under."""
        return None

    def listing(self, run: RunErrands) -> list[Node]:
        """The nodes that the source lists, whether or not a link leads to them."""
        return []

    def check(self, node: Node) -> Errand:
        raise NotImplementedError

    def count_terms(self, terms: Sequence[str]) -> None:  # noqa: B027
        """Record how often each page's text says these. Called before any request."""

    def settle(self, routes: Sequence[Route]) -> None:  # noqa: B027
        """Learn where the seeds led. Called once, before any link is followed."""

    def politeness(self, host: str) -> Politeness:
        return Politeness()

    def gate_request(self, request: Request) -> Request:
        """The request that fetches the rules of `request.server`."""
        raise NotImplementedError

    def rules(self, gate: str, expansion: Expansion) -> Rules:
        """Read the outcome of a gate request."""
        raise NotImplementedError

    def fetching(self) -> dict[str, Any]:
        """The settings that its replies depend on, as JSON values. Never a secret."""
        return {"source": type(self).__name__}

    def reading(self) -> dict[str, Any]:
        """Likewise, those that decide what is made of a reply."""
        return {}

    def named(self) -> dict[str, Any]:
        """The functions and record types that its requests and answers may hold."""
        return {}

    @cached_property
    def codec(self) -> Codec:
        from graphcrawl.codec.values import Codec

        return Codec(self.named() | step_records())

    def briefing(self) -> Briefing:
        """What a remote worker needs to build its step."""
        raise SettingError("this source cannot travel through Redis")

    def deadline(self, request: Request) -> float:
        """The longest that a request may take."""
        raise NotImplementedError

    def keeping(self) -> Keeping:
        """Called once, if the crawl has a store."""
        from graphcrawl.sources.keeping import Keeping

        return Keeping(self)


class Source(ABC):
    """Settings only: one object serves any number of crawls."""

    #: For a crawl that is given no limit.
    default_max_depth: ClassVar[int | None] = None

    @abstractmethod
    def open(self, seeds: Any) -> Reader: ...


def listed(seeds: Any) -> list[Any]:
    """One seed or several, as a list."""
    if isinstance(seeds, set | frozenset):
        # Sets of strings iterate differently in each process, and the order must not.
        return sorted(seeds, key=str)
    if isinstance(seeds, str | bytes) or not hasattr(seeds, "__iter__"):
        return [seeds]
    return list(seeds)
