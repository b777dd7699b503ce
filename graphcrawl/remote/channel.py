"""The leader's connection to Redis. Two threads serve it, so that the crawl never blocks on it."""

from __future__ import annotations

import math
import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any

from graphcrawl.remote import broker

_FAREWELL_SECONDS = 1.0


class Channel:
    def __init__(self, url: str) -> None:
        self.crawl = secrets.token_hex(8)
        self.name = broker.shown(url)
        self.is_up, self.last_down = True, -math.inf
        self._redis, self._app = broker.connect(url), broker.celery_app(url)
        # Python 3.11's SimpleQueue would ignore a timeout if it were woken just after it.
        self._outbox: Queue[tuple[str, float, str] | None] = Queue()
        self._closed = Event()

    def open(self, spec: str, deliver: Callable[[bytes], None]) -> None:
        self._threads = [
            Thread(target=self._send, args=(spec,), name="graphcrawl-send", daemon=True),
            Thread(target=self._receive, args=(deliver,), name="graphcrawl-receive", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def send(self, worker: str, expires: float, job: str) -> None:
        """Queue a job for a worker. `expires` is a time on the worker's clock.

        A job that fails to send is noticed later, when the worker does not list it.
        """
        self._outbox.put((worker, expires, job))

    def _send(self, spec: str) -> None:
        next_greeting = 0.0
        with self._app.connection_for_write() as connection:
            producer = None
            while not self._closed.is_set():
                tasks = self._take_tasks(max(next_greeting - time.monotonic(), 0))
                try:
                    producer = producer or self._producer(connection)
                    for worker, jobs in tasks.items():
                        self._send_task(producer, worker, jobs)
                    if (now := time.monotonic()) >= next_greeting:
                        next_greeting = now + broker.GREETING_SECONDS
                        self._broadcast(connection, broker.HEARTBEAT, spec=spec, sent=now)
                except Exception:  # kombu's errors have no common base, and each means the same
                    producer, next_greeting = None, time.monotonic() + broker.GREETING_SECONDS
                    connection.collect()
                if tasks:
                    time.sleep(broker.LINGER)
            with suppress(Exception):
                if producer:
                    self._broadcast(connection, broker.CRAWL_ENDED)

    def _producer(self, connection: Any) -> Any:
        connection.ensure_connection(max_retries=0)
        return self._app.amqp.Producer(connection, auto_declare=False)

    def _take_tasks(self, timeout: float) -> dict[str, list[tuple[float, str]]]:
        """Group the queued jobs by worker, so that each worker gets one Celery task."""
        tasks: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
        with suppress(Empty):
            entry = self._outbox.get(timeout=timeout)
            while entry:
                tasks[entry[0]].append(entry[1:])
                entry = self._outbox.get_nowait()
        return tasks

    def _send_task(self, producer: Any, worker: str, jobs: list[tuple[float, str]]) -> None:
        expires = min(each for each, _ in jobs)
        self._app.send_task(
            broker.TASK,
            (self.crawl, [job for _, job in jobs]),
            expires=datetime.fromtimestamp(expires, UTC),
            queue=broker.queue(worker),
            declare=[],
            producer=producer,
            argsrepr="",
        )

    def _broadcast(self, connection: Any, command: str, **arguments: Any) -> None:
        channel, arguments["crawl"] = connection.default_channel, self.crawl
        self._app.control.broadcast(command, arguments, connection=connection, channel=channel)

    def _receive(self, deliver: Callable[[bytes], None]) -> None:
        while not self._closed.is_set():
            try:
                found: Any = self._redis.blpop([broker.mailbox(self.crawl)], timeout=1)
            except broker.RedisError:
                self.is_up, self.last_down = False, time.monotonic()
                self._closed.wait(broker.GREETING_SECONDS)
            else:
                self.is_up = True
                if found and found[1]:
                    deliver(found[1])

    def drop_tasks(self, worker: str) -> None:
        """Delete a dead worker's queue, which nothing else would consume."""
        with suppress(broker.RedisError):
            if self.is_up:
                self._redis.delete(worker)

    def close(self) -> None:
        self._closed.set()
        self._outbox.put(None)
        with suppress(broker.RedisError):
            if self.is_up:
                self._redis.rpush(broker.mailbox(self.crawl), b"")  # wakes the receiver
                for thread in self._threads:
                    thread.join(_FAREWELL_SECONDS)
                # A worker that writes after this deletes it again when the farewell comes.
                self._redis.delete(broker.mailbox(self.crawl))
        self._redis.close()
        self._app.close()
