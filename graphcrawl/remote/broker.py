"""The protocol between the crawl's process (the leader) and its remote workers.

The leader broadcasts a heartbeat (the "greeting") twice a second, by Celery's remote control. A
worker that can serve the crawl replies, and then gets tasks on its own queue. Its reports go to a
Redis list for that crawl (the "mailbox").
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from graphcrawl.model.errors import GraphcrawlError, MissingExtraError, SettingError

try:
    import redis
    from celery import Celery
    from kombu.entity import Queue
except ImportError as error:
    raise MissingExtraError(
        f"workers need {error.name}, which comes with the redis extra"
    ) from error

RedisError = redis.RedisError
HEARTBEAT, CRAWL_ENDED, TASK = "graphcrawl_greeting", "graphcrawl_farewell", "graphcrawl.jobs"
GREETING_SECONDS = 0.5
#: Each side waits this long after a message, so that a busy crawl sends fewer and larger ones.
LINGER = 0.008
_TIMEOUTS: dict[str, Any] = {"socket_timeout": 10, "socket_connect_timeout": 5}


def mailbox(crawl: str) -> str:
    return f"graphcrawl.crawl.{crawl}"


def queue(worker: str) -> Any:
    make: Any = Queue
    return make(worker, routing_key=worker, no_ack=True, auto_delete=True)


def shown(url: str) -> str:
    """The URL's host and port, for messages. It leaves out the password."""
    return urlsplit(url).netloc.rpartition("@")[2]


def connect(url: str, on_down: Callable[[str], None] | None = None) -> redis.Redis:
    """A Redis client. If Redis is unreachable, call `on_down` if given, and otherwise raise."""
    try:
        if not isinstance(url, str) or urlsplit(url).scheme not in ("redis", "rediss"):
            raise ValueError
        client = redis.Redis.from_url(url, **_TIMEOUTS)
    except ValueError:
        raise SettingError("redis must be a URL such as redis://host:6379/0") from None
    try:
        client.ping()
    except RedisError as error:
        problem = f"cannot use Redis at {shown(url)}: {error}"
        if not on_down or type(error) not in (redis.ConnectionError, redis.TimeoutError):
            raise GraphcrawlError(problem) from None
        on_down(f"{problem} Waiting for it.")
    return client


def celery_app(url: str) -> Celery:
    app = Celery("graphcrawl", set_as_current=False)
    app.conf.update(
        broker_url=url,
        # Or Celery would accept any certificate.
        broker_use_ssl=url.startswith("rediss") and {"ssl_cert_reqs": "required"},
        broker_transport_options=_TIMEOUTS,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_publish_retry=False,
        task_default_queue="graphcrawl",
        control_exchange="graphcrawl",
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_prefetch_multiplier=0,
    )
    return app
