"""Gets expansions for the loop: on demand from an instant source, ahead of time from any other."""

from __future__ import annotations

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from graphcrawl.crawler.runners.base import Job, Report, Runner
from graphcrawl.crawler.runners.processes import ProcessRunner
from graphcrawl.crawler.scheduler import Scheduler
from graphcrawl.errors import GraphcrawlError
from graphcrawl.sources.base import MAX_REDIRECTS, Errand, Reader
from graphcrawl.traversal.compact import Compactor
from graphcrawl.traversal.discovery import is_action
from graphcrawl.traversal.expansion import Expansion, Node
from graphcrawl.traversal.limits import Limits

#: Told the node that commits are waiting for, the seconds so far, and its host's remaining pause.
OnWait = Callable[[Node, float, float], None]

#: Beyond this many bytes of uncommitted items, only the page that commits wait for is fetched.
MOST_WAITING_BYTES = 16 * 1024 * 1024
#: A host with this many requests waiting needs no more.
PLENTY = 500
_TICK = 0.05
# Between commits, runners are served this often.
_SERVE_EVERY = 0.001
# With this many pages waiting, those that can be committed go before any more are taken in.
_MOST_BEHIND = 5000


class Fetcher:
    """Runs each step inline, when its expansion is needed."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.is_stopped = False

    def want(self, nodes: Iterable[Node], depth: Callable[[Node], float]) -> None:
        """Hear that these nodes are certain to be visited."""

    def follow_links(self) -> None:
        """Hear that the scope is settled."""

    def get(self, node: Node, via: Sequence[Expansion], depth: float) -> Expansion | None:
        """The expansion of `node`, as reached through `via`. None if it will not come any more."""
        expansion = self._reader.step(self._reader.request(node, via))
        assert isinstance(expansion, Expansion), "an instant source answers in one step"
        return expansion

    def load(self) -> tuple[int, int, int]:
        """Requests not yet answered, expansions not yet committed, and the bytes of their items."""
        return 0, 0, 0

    def start_errands(self, errands: Sequence[Errand]) -> None:
        self.want(errands, lambda errand: math.inf)

    def run_errands(self, errands: Sequence[Errand]) -> Iterator[Expansion]:
        self.start_errands(errands)
        for errand in errands:
            outcome = self.get(errand, (), math.inf)
            assert outcome is not None, "an errand is always waited for"
            yield outcome
            self.release([errand])

    def arrived(self, key: Node) -> Expansion | None:
        return None

    def stop(self) -> None:
        """Take in the replies that have come. After this, no page is asked for or waited for."""

    def release(self, nodes: Iterable[Node]) -> None:
        """Hear that these expansions are not needed again."""

    def forget(self, node: Node) -> None:
        """Drop what is known of `node`, so that the next `get` looks for it anew."""

    def retry(self, node: Node, via: Sequence[Expansion], depth: float) -> None:
        """Ask its host for `node` again, and let that answer take the first one's place."""

    def close(self) -> None:
        self._reader.step.close()


class Prefetcher(Fetcher):
    """Fetches ahead all that is certain to be visited, and nothing else."""

    _has_time = True

    def __init__(
        self,
        reader: Reader,
        limits: Limits,
        concurrency: int,
        processes: int | None,
        redis: str | None,
        on_wait: OnWait,
        notify: Callable[[str], None],
        on_retry: Callable[[Node, str | None], None],
    ) -> None:
        super().__init__(reader)
        self._scheduler = Scheduler(reader, concurrency)
        if not reader.portable or (processes is None and reader.runs_user_code):
            processes = 0
        self._runner: Runner
        if redis:
            from graphcrawl.crawler.runners.remote.leader import RemoteRunner

            self._runner = RemoteRunner(redis, reader, notify)
        else:
            self._runner = ProcessRunner(
                reader.step,
                processes,
                self._scheduler.backlog,
                self._has_time,
                reader.runs_user_code,
            )
        self._on_wait = on_wait
        self._notify = notify
        self._on_retry = on_retry
        self._waiting_bytes = 0
        self._limits = limits
        # The one table of requested ids, each with a depth that its true depth does not exceed.
        self._requested: dict[Node, float] = {}
        self._refused: set[Node] = set()
        self._redirected: dict[Node, Sequence[Expansion]] = {}
        self._arrived: dict[Node, Expansion] = {}
        # The chain state that a node was requested with, if any. None: it is settled, whatever
        # chain comes to it next.
        self._chains: dict[Node, str | None] = {}
        # The links of an uncommitted page are certain only down to this depth.
        self._horizon = -math.inf
        self._unexplored: defaultdict[str, deque[Node]] = defaultdict(deque)
        self._compact = Compactor()
        self._served = 0.0

    def want(self, nodes: Iterable[Node], depth: Callable[[Node], float]) -> None:
        for node in nodes:
            if node not in self._requested:
                self._prefetch(node, (), depth(node))
            elif depth(node) < self._requested[node]:
                self._requested[node] = depth(node)
                if node in self._arrived:
                    self._look_beyond(node)

    def follow_links(self) -> None:
        if self._limits.max_pages is None and self._limits.max_pages_per_site is None:
            max_depth = self._limits.max_depth
            self._horizon = math.inf if max_depth is None else max_depth
            for node in list(self._arrived):
                self._look_beyond(node)

    def get(self, node: Node, via: Sequence[Expansion], depth: float) -> Expansion | None:
        if self.is_stopped and not isinstance(node, Errand):
            return self._arrived.get(node)
        # Which chain reached a page first is a matter of timing. The one in visit order counts.
        chain = self._reader.chain_state(via) if via else ""
        if self._chains.get(node, "") not in (chain, None) and node in self._requested:
            self._wait_for(node)
            self.forget(node)
        if node not in self._requested:
            self._request(node, via, depth)
        expansion = self._wait_for(node)
        self._chains[node] = None
        return expansion

    def arrived(self, key: Node) -> Expansion | None:
        return self._arrived.get(key)

    def stop(self) -> None:
        if not self.is_stopped:
            self.is_stopped = True
            self._take_reports(self._runner.stop())

    def _wait_for(self, node: Node) -> Expansion:
        started = now = time.monotonic()
        if node not in self._arrived:
            self._scheduler.hurry(node)
            self._serve(0)
        elif now - self._served > _SERVE_EVERY and len(self._arrived) < _MOST_BEHIND:
            self._serve(0)
        while node not in self._arrived:
            if self._scheduler.holding:
                self._scheduler.hurry(node)
            subject = node.node if isinstance(node, Errand) else node
            self._on_wait(subject, now - started, self._scheduler.wait_for(node, now))
            wait = 0 if self._recall(node) else self._scheduler.next_wake() - time.monotonic()
            self._serve(min(max(wait, 0), _TICK))
            now = self._served
        return self._arrived[node]

    def release(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self._chains.pop(node, None)
            if expansion := self._arrived.pop(node, None):
                self._waiting_bytes -= expansion.size

    def load(self) -> tuple[int, int, int]:
        return self._scheduler.backlog(), len(self._arrived), self._waiting_bytes

    def forget(self, node: Node) -> None:
        if not self.is_stopped:
            self._requested.pop(node, None)
            self.release([node])

    def retry(self, node: Node, via: Sequence[Expansion], depth: float) -> None:
        self.forget(node)
        self._request(node, via, depth)
        self._chains[node] = None

    def close(self) -> None:
        self._runner.close()
        self._arrived.clear()
        self._requested.clear()
        self._compact = Compactor()

    def _prefetch(self, node: Node, via: Sequence[Expansion], depth: float) -> None:
        self._request(node, via, depth)

    def _request(self, node: Node, via: Sequence[Expansion], depth: float) -> None:
        self._requested[node] = depth
        if via:
            self._redirected[node] = via
            if chain := self._reader.chain_state(via):
                self._chains[node] = chain
        self._ask(node, via)

    def _ask(self, key: Node, via: Sequence[Expansion]) -> None:
        self._scheduler.add(key, self._reader.request(key, via))

    def _recall(self, node: Node) -> bool:
        """Let expansions arrive that need no request, `node` first. Say whether any did."""
        return False

    def _serve(self, timeout: float) -> None:
        """Take in the answers that have come, and start the requests that may go."""
        scheduler = self._scheduler
        self._take_reports(self._runner.poll(timeout))
        if scheduler.error:
            raise scheduler.error
        self._explore()
        while scheduler.notices:
            self._notify(scheduler.notices.pop(0))
        while scheduler.retried:
            self._on_retry(*scheduler.retried.pop(0))
        scheduler.hold_back(self.is_stopped or self._waiting_bytes > MOST_WAITING_BYTES)
        self._served = time.monotonic()
        self._dispatch(scheduler.dispatch(self._served, self._runner.room()))

    def _take_reports(self, reports: list[Report]) -> None:
        scheduler = self._scheduler
        for report in reports:
            scheduler.receive(report, time.monotonic())
        while scheduler.finished:
            try:
                self._take_in(*scheduler.finished.popleft())
            except GraphcrawlError as error:  # the other replies still belong in the result
                scheduler.error = scheduler.error or error

    def _take_in(self, key: Node, expansion: Expansion) -> None:
        self._receive(key, expansion)
        self._arrive(key, expansion)

    def _receive(self, key: Node, expansion: Expansion) -> None:
        if notice := not isinstance(key, Errand) and self._reader.receive(key, expansion):
            self._notify(notice)

    def _arrive(self, key: Node, expansion: Expansion) -> None:
        self._waiting_bytes += expansion.size
        expansion.links = self._compact(expansion.links)
        self._arrived[key] = expansion
        if isinstance(key, Errand) or self.is_stopped:
            return
        self._reader.observe(key, expansion)
        # Looking further while its host has plenty to do would only fetch pages out of turn.
        if expansion.redirect is None and self._horizon > 0:
            self._unexplored[self._reader.host(key)].append(key)
        else:
            self._look_beyond(key)

    def _explore(self) -> None:
        for host, nodes in list(self._unexplored.items()):
            while nodes and nodes[0] not in self._arrived:
                nodes.popleft()
            while nodes and not self._has_plenty(host):
                if (node := nodes.popleft()) in self._arrived:
                    self._look_beyond(node)
            if not nodes:
                del self._unexplored[host]

    def _has_plenty(self, host: str) -> bool:
        return self._scheduler.queued_at(host) > PLENTY

    def _dispatch(self, jobs: list[Job]) -> None:
        self._scheduler.continued.clear()
        for job in jobs:
            self._runner.submit(job)

    def _look_beyond(self, node: Node) -> None:
        expansion, depth = self._arrived[node], self._requested[node]
        via = self._redirected.pop(node, ())
        if expansion.redirect is not None:
            via = (*via, expansion)
            if len(via) > MAX_REDIRECTS:
                return
        elif depth < self._horizon:
            via, depth = (), depth + 1
        else:
            return
        requested, refused = self._requested, self._refused
        for target, edge in expansion.links.items():
            if target in requested or target in refused or is_action(edge):
                continue
            if self._reader.refusal(target):
                refused.add(target)
            elif not self._reader.is_undecided(target, bool(via)):
                self._prefetch(target, via, depth)
