"""Runs a page's scripts in Chromium, which itself reaches no network.

Each request that a page makes is caught and handed back, to go through the scheduler like any
other. So scope, robots.txt, politeness and the address guard hold for scripts too.
"""

from __future__ import annotations

import asyncio
import os
import shutil
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, TypeVar

from graphcrawl.http.messages import HttpRequest, HttpResponse
from graphcrawl.model.errors import SettingError

T = TypeVar("T")

MOST_REQUESTS = 200
#: A page is done when it has loaded, and has then asked for nothing for this long.
QUIET_SECONDS = 0.5
_LONGEST_SETTLING = 5
# In ten turns, so that the page's own timers run in between however slow it is.
_PAUSE = """async ms => {
    for (let turn = 0; turn < 10; turn++) await new Promise(done => setTimeout(done, ms / 10));
}"""
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_WANTED = ("script", "xhr", "fetch")
_HOP_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "connection")
_OWN_HEADERS = ("user-agent", "cookie", "host", "accept-encoding", "content-length", "connection")
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--no-proxy-server",
    "--disable-quic",
]
_CACHE_BYTES = 32 * 1024 * 1024


def find_chromium(setting: str | None) -> str:
    if not find_spec("playwright"):
        raise SettingError("rendering needs Playwright: install graphcrawl with its render extra")
    for name in [setting] if setting else _PROGRAMS:
        if program := shutil.which(name):
            return program
    where = f"at {setting}" if setting else "on PATH; name it with chromium= or --chromium"
    raise SettingError(f"rendering needs Chromium, and there is none {where}")


class Browser:
    """A Chromium instance. Playwright is not thread-safe, so it runs on a dedicated thread."""

    def __init__(self, program: str | None, agent: str) -> None:
        self._program, self._agent = program, agent
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()
        self._closed = False
        self._running: set[Future[Any]] = set()
        self._playwright: Any = None
        self._chromium: Any = None
        self._scripts: dict[str, HttpResponse] = {}
        self._room = _CACHE_BYTES

    def run(self, work: Coroutine[Any, Any, T], seconds: float) -> T:
        with self._starting:
            if self._closed:
                work.close()
                raise RuntimeError("the crawl has ended")
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
            if self._chromium is None or not self._chromium.is_connected():
                asyncio.run_coroutine_threadsafe(self._launch(), self._loop).result()
            future = asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, seconds), self._loop)
            self._running.add(future)
        try:
            return future.result()
        finally:
            self._running.discard(future)

    def soon(self, work: Coroutine[Any, Any, None]) -> None:
        if self._loop:
            asyncio.run_coroutine_threadsafe(work, self._loop)
        else:
            work.close()

    async def _launch(self) -> None:
        from playwright.async_api import async_playwright

        self._playwright = self._playwright or await async_playwright().start()
        self._chromium = await self._playwright.chromium.launch(
            executable_path=find_chromium(self._program),
            args=_FLAGS,
            handle_sigint=False,
            handle_sigterm=False,
            handle_sighup=False,
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
        )

    async def new_context(self) -> Any:
        return await self._chromium.new_context(user_agent=self._agent, service_workers="block")

    def script(self, url: str) -> HttpResponse | None:
        return self._scripts.get(url)

    def keep_script(self, url: str, response: HttpResponse) -> None:
        if response.status == 200 and len(response.body) <= self._room:
            self._room -= len(response.body)
            self._scripts[url] = response

    def close(self) -> None:
        with self._starting:
            loop, self._loop, self._closed = self._loop, None, True
        for future in self._running.copy():
            future.cancel()
        if loop:
            with suppress(Exception):
                asyncio.run_coroutine_threadsafe(self._stop(), loop).result(10)
            loop.call_soon_threadsafe(loop.stop)

    async def _stop(self) -> None:
        try:
            await self._chromium.close()
        finally:
            await self._playwright.stop()


class Tab:
    """One page being rendered, in a context of its own so that pages cannot affect each other."""

    def __init__(self, browser: Browser, url: str, response: HttpResponse, text: str) -> None:
        self.url, self.response = url, response
        #: The URLs that the page's scripts tried to navigate to.
        self.navigations: list[str] = []
        #: How many of the requests that it made were refused or failed.
        self.blocked = 0
        self._browser, self._text = browser, text
        self._context: Any = None
        self._asked = 0
        self._seconds = 0.0
        self._route: Any = None
        # The requests whose answers may not have reached the page yet.
        self._unsettled: list[Any] = []

    def advance(self, seconds: float) -> HttpRequest | None:
        """Run the page until it makes a request, and return that.

        None means that rendering is done, and `response` holds the result.
        """
        started = time.monotonic()
        try:
            return self._browser.run(self._advance(), max(seconds - self._seconds, 0))
        except BaseException:
            self._browser.soon(self._close())
            raise
        finally:
            self._seconds += time.monotonic() - started

    def answer(self, response: HttpResponse | None) -> None:
        """Answer the page's pending request. None aborts it."""
        route, self._route = self._route, None
        self.blocked += response is None
        if response and route.request.resource_type == "script":
            self._browser.keep_script(route.request.url, response)
        self._browser.soon(_fulfil(route, response))

    async def _advance(self) -> HttpRequest | None:
        if self._context is None:
            await self._open()
        while self._asked < MOST_REQUESTS:
            if (route := await self._next_route()) is None:
                break
            request = route.request
            self._unsettled.append(request)
            if request.resource_type == "script" and (known := self._browser.script(request.url)):
                await _fulfil(route, known)
                continue
            self._asked, self._route = self._asked + 1, route
            headers = {k.title(): v for k, v in request.headers.items() if k not in _OWN_HEADERS}
            return HttpRequest(request.url, request.method, headers, request.post_data_buffer)
        self.response.set_text(await self._page.content())
        await self._close()
        return None

    async def _next_route(self) -> Any:
        """The page's next request, or None if it has gone quiet."""
        if not self._routes.empty():
            return self._routes.get_nowait()
        waits = asyncio.create_task(self._routes.get()), asyncio.create_task(self._settle())
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            if waits[0].done():
                return waits[0].result()
            return None if self._routes.empty() else self._routes.get_nowait()
        finally:
            for each in waits:
                each.cancel()

    async def _settle(self) -> None:
        """Wait until the page has loaded, has received its answers, and has had time to use them.

        The page itself counts that time. On a busy machine, ours could pass before it had run.
        """
        await asyncio.shield(self._loading)
        try:
            async with asyncio.timeout(_LONGEST_SETTLING):
                while self._unsettled:
                    await asyncio.shield(self._unsettled[-1].response())
                    self._unsettled.pop()
                await asyncio.shield(self._page.evaluate(_PAUSE, QUIET_SECONDS * 1000))
        except Exception:  # a script has broken the page's timers, or is navigating
            self._unsettled.clear()
            await asyncio.sleep(QUIET_SECONDS)

    async def _open(self) -> None:
        self._routes: asyncio.Queue[Any] = asyncio.Queue()
        self._served = False
        self._context = await self._browser.new_context()
        await self._context.route("**/*", self._intercept)
        self._page = await self._context.new_page()
        self._loading = asyncio.ensure_future(self._load())

    async def _load(self) -> None:
        with suppress(Exception):  # if a script navigates away, keep what has loaded
            await self._page.goto(self.url, timeout=0)

    async def _intercept(self, route: Any) -> None:
        request = route.request
        if request.resource_type in _WANTED:
            self._routes.put_nowait(route)
        elif request.resource_type != "document":
            await _fulfil(route, None)
        elif not self._served:
            self._served = True
            await _fulfil(route, HttpResponse(self._text))
        else:
            self.navigations.append(request.url)
            await _fulfil(route, HttpResponse(status=204))  # a 204 leaves the page as it is

    async def _close(self) -> None:
        if self._context:
            with suppress(Exception):
                await self._context.close()


async def _fulfil(route: Any, response: HttpResponse | None) -> None:
    with suppress(Exception):  # the page may have cancelled the request, or closed
        if response is None:
            await route.abort()
        else:
            headers = {k: v for k, v in response.headers.items() if k.lower() not in _HOP_HEADERS}
            await route.fulfill(status=response.status, headers=headers, body=response.body)
