"""A tour of the solar system, with cross links, a redirect, a broken link and a robots.txt."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

# Path: what the page says, and its links in order.
PAGES = {
    "": ("A tour of the solar system.", "planets moons missions"),
    "planets": ("Worlds that orbit the Sun.", "earth mars jupiter saturn vulcan"),
    "moons": ("Worlds that orbit planets.", "luna phobos europa titan"),
    "missions": ("Spacecraft and where they went.", "apollo viking voyager cassini drafts"),
    "earth": ("The planet with an ocean of liquid water on its surface.", "moon water planets"),
    "mars": ("A cold desert planet with polar caps.", "phobos viking water"),
    "jupiter": ("The largest planet, made mostly of hydrogen.", "io europa voyager"),
    "saturn": ("A giant planet with bright rings.", "titan enceladus cassini"),
    "luna": ("The one moon of Earth, covered in craters.", "earth apollo craters"),
    "phobos": ("The larger of the two moons of Mars.", "mars craters"),
    "europa": ("A moon with an ocean of water under its ice.", "jupiter ice water"),
    "titan": ("A moon with lakes of methane.", "saturn huygens"),
    "apollo": ("Six crews landed on the Moon.", "luna missions"),
    "viking": ("Two landers looked for life on Mars.", "mars life"),
    "voyager": ("Two probes flew past the giant planets.", "jupiter saturn io"),
    "cassini": ("An orbiter that studied Saturn for thirteen years.", "saturn huygens enceladus"),
    "io": ("A moon with hundreds of volcanoes.", "jupiter"),
    "enceladus": ("A moon whose jets of water and ice feed a ring.", "ice water saturn"),
    "huygens": ("A probe that landed on Titan.", "titan cassini"),
    "craters": ("The marks of impacts.", "luna"),
    "water": ("Where there is ice, or an ocean of water.", "ice life earth"),
    "ice": ("Frozen water covers many moons.", "water europa"),
    "life": ("Known so far only on Earth, and only with water.", "earth water"),
}
REDIRECTS = {"moon": "luna"}
ROBOTS = "User-agent: *\nDisallow: /drafts\n"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = self.path[1:]
        if name == "robots.txt":
            self._reply(200, ROBOTS, "text/plain")
        elif name in REDIRECTS:
            self._reply(301, "", location=f"/{REDIRECTS[name]}")
        elif name in PAGES:
            text, links = PAGES[name]
            items = "".join(f'<li><a href="/{to}">{to.title()}</a></li>' for to in links.split())
            self._reply(
                200, f"<title>{name.title() or 'Home'}</title><p>{text}</p><ul>{items}</ul>"
            )
        else:
            self._reply(404, "Not found")

    def _reply(self, status: int, text: str, kind: str = "text/html", location: str = "") -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # with the default of 5, a sixth connection waits a second


@contextmanager
def serve() -> Iterator[str]:
    """Serve the site on a free loopback port, and give its URL.

    >>> from graphcrawl import crawl
    >>> with serve() as url:
    ...     len(crawl(url).order)
    24
    """
    with _Server(("127.0.0.1", 0), _Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
