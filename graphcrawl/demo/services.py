"""Stand-ins that serve a graph with each service's documented paging, errors and rate limits.

A node may have a `name`, a `bio`, and a `condition`: "hidden", "suspended", "deleted", or on
Bluesky "deactivated", "unlisted" or "blocked". On Mastodon, `home` is another stand-in's URL.
"""

from __future__ import annotations

import json
import math
import time
from datetime import UTC, datetime
from html import escape
from threading import Lock
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from graphcrawl.model.expansion import Graph, Node

Reply = tuple[int, dict[str, str], Any]


class StandIn:
    """A mock API that allows `quota` requests per `window` seconds, and accepts one `token`."""

    def __init__(
        self, graph: Graph, quota: int = 1_000_000, window: int = 3600, token: str | None = None
    ) -> None:
        self.graph, self._quota, self._window, self._token = graph, quota, window, token
        self.numbers = {node: number for number, node in enumerate(graph, 1)}
        self._nodes = [None, *graph]
        self._by_name = {self.name(node).lower(): node for node in graph}
        self._lock, self._left, self._reset = Lock(), 0, 0
        #: Each request's URL, Authorization header and status.
        self.log: list[tuple[str, str | None, int]] = []

    def __call__(self, url: str, headers: Any) -> tuple[int, dict[str, str], str]:
        parts, login = urlsplit(url), headers["Authorization"]
        with self._lock:
            if time.time() >= self._reset:
                self._left, self._reset = self._quota, math.ceil(time.time()) + self._window - 1
            is_spent, self._left = not self._left, max(self._left - 1, 0)
            limits = self.limit_headers(self._quota, self._left, self._reset)
        if login and self._token and login != f"Bearer {self._token}":
            reply: Reply = 401, {}, {"message": "Bad credentials"}
        elif is_spent:
            reply = self.refusal(self._reset)
        else:
            root, query = f"http://{parts.netloc}", dict(parse_qsl(parts.query))
            reply = self.answer(root, parts.path.split("/")[1:], query)
        self.log.append((url, login, reply[0]))
        return (
            reply[0],
            {"Content-Type": "application/json"} | limits | reply[1],
            json.dumps(reply[2]),
        )

    def name(self, node: Node) -> str:
        return node if isinstance(node, str) else f"user{node}"

    def named(self, name: str) -> Node | None:
        return self._by_name.get(name.lower())

    def numbered(self, number: int) -> Node | None:
        return self._nodes[number] if 0 < number < len(self._nodes) else None

    def condition(self, node: Node | None) -> str | None:
        return "deleted" if node is None else self.graph.nodes[node].get("condition")

    def listed(self, node: Node, followers: bool) -> list[Node]:
        return list((self.graph.pred if followers else self.graph.succ)[node])

    def limit_headers(self, quota: int, left: int, reset: int) -> dict[str, str]:
        values = {"Limit": quota, "Remaining": left, "Reset": reset}
        return {f"X-RateLimit-{name}": str(value) for name, value in values.items()}

    def refusal(self, reset: int) -> Reply:
        raise NotImplementedError

    def answer(self, root: str, path: list[str], query: dict[str, str]) -> Reply:
        raise NotImplementedError


class GitHub(StandIn):
    def refusal(self, reset: int) -> Reply:
        return 403, {}, {"message": "API rate limit exceeded"}

    def answer(self, root: str, path: list[str], query: dict[str, str]) -> Reply:
        kind, key, which = (*path, "", "")[:3]
        node = self.numbered(int(key)) if kind == "user" and key.isdecimal() else self.named(key)
        if self.condition(node) in ("deleted", "suspended"):
            return 404, {}, {"message": "Not Found"}
        if not which:
            data = self.graph.nodes[node]
            counts = {
                "following": len(self.graph.succ[node]),
                "followers": len(self.graph.pred[node]),
            }
            return (
                200,
                {},
                self._user(root, node)
                | {"name": data.get("name"), "bio": data.get("bio")}
                | counts,
            )
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        nodes = [] if self.condition(node) == "hidden" else self.listed(node, which == "followers")
        base, last = (
            f"{root}/user/{self.numbers[node]}/{which}?per_page={size}",
            -(-len(nodes) // size),
        )
        pages = {"prev": page - 1} if page > 1 else {}
        pages |= {"next": page + 1, "last": last} if page < last else {}
        links = ", ".join(f'<{base}&page={number}>; rel="{rel}"' for rel, number in pages.items())
        users = [self._user(root, each) for each in nodes[(page - 1) * size : page * size]]
        return 200, {"Link": links} if links else {}, users

    def _user(self, root: str, node: Node) -> dict[str, Any]:
        login = self.name(node)
        return {
            "login": login,
            "id": self.numbers[node],
            "type": "User",
            "html_url": f"{root}/{login}",
        }


class Mastodon(StandIn):
    def limit_headers(self, quota: int, left: int, reset: int) -> dict[str, str]:
        moment = datetime.fromtimestamp(reset, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return super().limit_headers(quota, left, reset) | {"X-RateLimit-Reset": moment}

    def refusal(self, reset: int) -> Reply:
        return 429, {}, {"error": "Too many requests"}

    def answer(self, root: str, path: list[str], query: dict[str, str]) -> Reply:
        key, which = (*path[3:], "", "")[:2]
        node = self.named(query.get("acct", "").partition("@")[0])
        if key.isdecimal():
            node = self.numbered(int(key) - self._first_id(root))
        if self.condition(node) == "deleted":
            return 404, {}, {"error": "Record not found"}
        if not which:
            return 200, {}, self._account(root, node)
        nodes = self.listed(node, which == "followers")
        if self.condition(node) in ("hidden", "suspended"):
            nodes = []
        elif self._home(root, node) != root:  # a server knows only its local part of the list
            nodes = [each for each in nodes if self._home(root, each) == root]
        size, end = min(int(query.get("limit", 40)), 80), int(query.get("max_id", len(nodes)))
        page, base = nodes[len(nodes) - end :][:size], f"{root}/{'/'.join(path)}?limit={size}"
        links = [f'<{base}&max_id={end - size}>; rel="next"'] if len(page) == size else []
        links += [f'<{base}&since_id={end}>; rel="prev"'] if page else []
        return (
            200,
            {"Link": ", ".join(links)} if links else {},
            [self._account(root, n) for n in page],
        )

    def _first_id(self, root: str) -> int:
        """The offset of this server's account ids, so that an id is invalid on any other server."""
        return int(root.rpartition(":")[2]) * 10**9

    def _home(self, root: str, node: Node) -> str:
        return str(self.graph.nodes[node].get("home", root)).rstrip("/")

    def _account(self, root: str, node: Node) -> dict[str, Any]:
        data, name, home = self.graph.nodes[node], self.name(node), self._home(root, node)
        return {
            "id": str(self._first_id(root) + self.numbers[node]),
            "acct": name if home == root else f"{name}@{home.split('/')[2]}",
            "uri": f"{home}/users/{name}",
            "url": f"{home}/@{name}",
            "display_name": data.get("name", ""),
            "note": f"<p>{escape(data.get('bio', ''))}</p>",
            "following_count": len(self.graph.succ[node]),
            "followers_count": len(self.graph.pred[node]),
            "hide_collections": self.condition(node) == "hidden",
        } | ({"suspended": True} if self.condition(node) == "suspended" else {})


class Bluesky(StandIn):
    def limit_headers(self, quota: int, left: int, reset: int) -> dict[str, str]:
        return {
            name[2:]: value for name, value in super().limit_headers(quota, left, reset).items()
        }

    def refusal(self, reset: int) -> Reply:
        wait = str(math.ceil(reset - time.time()))
        return 429, {"Retry-After": wait}, {"error": "RateLimitExceeded"}

    def answer(self, root: str, path: list[str], query: dict[str, str]) -> Reply:
        method, actor = path[-1].rpartition(".")[2], query.get("actor", "")
        number = actor.removeprefix("did:plc:")
        node = (
            self.numbered(int(number))
            if number.isdecimal()
            else self.named(actor.partition(".")[0])
        )
        errors = {
            "deleted": "",
            "suspended": "AccountTakedown",
            "deactivated": "AccountDeactivated",
        }
        if (error := errors.get(self.condition(node) or "")) is not None:
            if error and method == "getProfile":
                return 400, {}, {"error": error, "message": "Account is not available"}
            return 400, {}, {"error": "InvalidRequest", "message": f"Actor not found: {actor}"}
        if method == "getProfile":
            counts = {
                "followsCount": len(self.graph.succ[node]),
                "followersCount": len(self.graph.pred[node]),
            }
            return 200, {}, self._profile(node) | counts
        nodes = self.listed(node, method == "getFollowers")
        start, size = int(query.get("cursor", "+0")), min(int(query.get("limit", 50)), 100)
        page = nodes[start : start + size]
        # It drops blocked accounts after it has cut the page, so an empty page can have a cursor.
        shown = [self._profile(each) for each in page if self.condition(each) != "blocked"]
        cursor = {"cursor": f"+{start + size}"} if len(page) == size else {}
        return 200, {}, {"subject": self._profile(node), method[3:].lower(): shown} | cursor

    def _profile(self, node: Node) -> dict[str, Any]:
        data, is_unlisted = self.graph.nodes[node], self.condition(node) == "unlisted"
        return {
            "did": f"did:plc:{self.numbers[node]}",
            "handle": f"{self.name(node)}.test",
            "displayName": data.get("name", ""),
            "description": data.get("bio", ""),
            "labels": [{"val": "!no-unauthenticated"}] if is_unlisted else [],
        }
