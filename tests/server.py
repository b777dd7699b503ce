"""A real HTTP server on loopback, whose pages are added in one line each."""

import random
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import networkx as nx


@dataclass
class Hit:
    path: str
    headers: dict
    time: float


def html(*hrefs, title=None):
    head = f"<title>{title}</title>" if title else ""
    return head + "".join(f'<a href="{href}">to {href}</a>' for href in hrefs)


def scope_reasons(web, seed, urls):
    """Why a crawl from `seed` would skip each URL, with no request."""
    session = web.open(seed, SimpleNamespace(graph=nx.DiGraph(), terms=(), is_stored=False))
    session.start([])
    return [session.scope(url).reason for url in urls]


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def tangle(site, size, seed=0):
    chance = random.Random(seed)
    for page in range(size):
        site.page(page, str((page + 1) % size), *map(str, chance.sample(range(size + 3), 3)))
    site.redirect(size, "0")


def fail_first(site, path, faults):
    normal, faults = site.routes[path], list(faults)
    site.routes[path] = lambda request: (faults.pop() if faults else normal)(request)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        self.path = self.requestline.split()[1]  # as sent, which the base class tidies
        with site.lock:
            site.log.append(Hit(self.path, dict(self.headers), time.monotonic()))
            site.active += 1
            site.most_active = max(site.most_active, site.active)
        time.sleep(site.latency(self.path))
        with site.lock:
            site.active -= 1
        site.routes.get(self.path, site.fallback)(self)

    do_HEAD = do_GET

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.do_GET()

    do_PUT = do_DELETE = do_POST

    def reply(self, body="", status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": "text/html", "Content-Length": len(body), **(headers or {})}
        lines = "".join(f"{k}: {v}\r\n" for k, v in headers.items() if v is not None)
        head = f"HTTP/1.1 {status} X\r\n{lines}\r\n".encode("latin-1")
        self.wfile.write(head if self.command == "HEAD" else head + body)

    def stream(self, chunks, pause=0.0):
        """Send raw bytes for at most ten seconds, then hang up."""
        self.close_connection = True
        end = time.monotonic() + 10
        for chunk in chunks:
            self.wfile.write(chunk)
            if self.server.site.closed.wait(pause) or time.monotonic() > end:
                return

    def handle(self):
        self.server.site.connections.add(self.connection)
        with suppress(OSError):
            super().handle()
        self.server.site.connections.discard(self.connection)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


class Site:
    """`Site({"S": "A B", "A": "S"})` serves /S with links to /A and /B, and so on."""

    def __init__(self, links=None, tls=None, poll=0.01):
        self._poll = poll
        self.lock = threading.Lock()
        self.closed = threading.Event()
        self.connections = set()
        self.reset(links)
        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/"

    def reset(self, links=None):
        self.routes, self.log = {}, []
        self.active = self.most_active = 0
        self.latency = lambda path: 0
        self.fallback = lambda request: request.reply("not found", 404)
        for name, targets in (links or {}).items():
            self.page(name, *targets.split())

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(self._poll,), daemon=True).start()
        return self

    def go_down(self):
        """Refuse connections, and drop those that are open."""
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def come_back(self):
        self._server = Server(("127.0.0.1", self.port), Handler)
        self._server.site = self
        self.__enter__()

    def __exit__(self, *error):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def __call__(self, name=""):
        return self.root + name

    def route(self, name, handle):
        self.routes[f"/{name}"] = handle

    def raw(self, name, body, status=200, headers=None):
        self.route(name, lambda request: request.reply(body, status, headers))

    def page(self, name, *targets):
        hrefs = [target if ":" in target else f"/{target}" for target in targets]
        self.raw(name, html(*hrefs, title=f"Page {name}"))

    def redirect(self, name, target, headers=None):
        location = target if ":" in target else f"/{target}"
        self.raw(name, "", 302, {"Location": location, **(headers or {})})

    def robots(self, text):
        self.raw("robots.txt", text, headers={"Content-Type": "text/plain"})

    def names(self, urls):
        return " ".join(url.removeprefix(self.root) for url in urls)

    @property
    def fetched(self):
        return [hit.path[1:] for hit in self.log if hit.path != "/robots.txt"]
