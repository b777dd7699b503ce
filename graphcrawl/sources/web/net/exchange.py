"""One HTTP exchange: through the user's middleware, to their downloader or to ours."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from graphcrawl.codec.veil import looks_secret
from graphcrawl.sources import turns
from graphcrawl.sources.base import Request, Retry
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.details import Details
from graphcrawl.sources.web.handling import failure_of
from graphcrawl.sources.web.net import faults
from graphcrawl.sources.web.net.attempts import Attempts
from graphcrawl.sources.web.net.connections import PrivateAddressError, spells_private_address
from graphcrawl.sources.web.net.cookies import cookie_header
from graphcrawl.sources.web.net.credentials import checked
from graphcrawl.sources.web.net.messages import Downloader, HttpRequest, HttpResponse, Limit, merged
from graphcrawl.sources.web.net.transports import Direct
from graphcrawl.sources.web.yields import TryAgain
from graphcrawl.traversal.expansion import Expansion

if TYPE_CHECKING:
    from graphcrawl.sources.web.net.adapters import ThroughSession
    from graphcrawl.sources.web.step import Settings


class Exchange:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._attempts = Attempts()
        self._transport: Direct | ThroughSession
        if settings.session is None:
            self._transport = Direct(settings.agent, settings.proxy, settings.ca_bundle)
        else:
            from graphcrawl.sources.web.net import adapters

            self._transport = adapters.ThroughSession(settings.session, settings.agent)

    def __call__(
        self, request: Request, seconds: float, limit: Limit
    ) -> tuple[HttpResponse, bool] | Expansion | Retry:
        """The response and whether it came from a private address; or what went wrong."""
        details: Details = request.details
        theirs = (details.plan and details.plan.downloader) or self._settings.downloader
        with self._attempts.start(seconds, details.public_only, request.tries) as attempt:

            def download(message: HttpRequest) -> HttpResponse:
                trusted = details.headers is not None
                if self._settings.middleware:
                    message = replace(message, headers=merged(message.headers))
                    if any(map(looks_secret, dict(message.headers.items() - ours))):
                        request.details = details._replace(logged_in=True)
                if message.url != url:
                    message, trusted = _redirected(message, request, trusted)
                attempt.insecure = details.insecure and _is_own_https(message.url, request)
                if theirs:
                    attempt.method = message.method
                    attempt.sending()
                    return _limited(theirs(message), limit)
                # A proxy resolves names, so only an address that is spelled out can be judged.
                if self._transport.proxy(message.url) and spells_private_address(message.url):
                    if details.public_only:
                        raise PrivateAddressError
                    attempt.private = True
                return self._transport.send(message, trusted, seconds, limit)

            url = request.node.partition("#")[0]
            has_user_code = bool(theirs or self._settings.middleware)
            try:
                message = _message(url, details)
                ours = set(message.headers.items()) if has_user_code else set()
                response = (
                    self._with_user_code(message, download, limit)
                    if has_user_code
                    else download(message)
                )
            except TryAgain as asked:
                return faults.from_user(asked)
            except Exception as error:
                # The user's own code may connect where we cannot see it.
                unseen = theirs is not None or self._settings.session is not None
                connected = attempt.sock is not None or unseen
                answer = faults.from_error(error, connected, attempt.may_have_acted)
                if has_user_code and faults.is_unknown(answer):
                    return failure_of(error, "a downloader or middleware")
                return answer
        return response, attempt.private

    def _with_user_code(
        self, message: HttpRequest, download: Downloader, limit: Limit
    ) -> HttpResponse:
        message.headers.setdefault("User-Agent", self._settings.agent)
        send: Callable[..., HttpResponse] = download
        for middleware in reversed(self._settings.middleware):
            send = partial(_through, middleware, send)
        with turns.waiting():
            return _limited(send(message), limit)

    def close(self) -> None:
        self._attempts.abort()
        self._transport.close()


def _through(
    middleware: Callable[..., HttpResponse], send: Downloader, message: HttpRequest
) -> HttpResponse:
    return middleware(message, send)


def _limited(response: object, limit: Limit) -> HttpResponse:
    """Hold a response that the user's code made to the same limits as one of ours."""
    if not isinstance(response, HttpResponse):
        raise TypeError(f"expected an HttpResponse, not {type(response).__name__}")
    if response.body and not response.overflows:
        body, response.body = response.body, b""
        if wanted := limit(response):
            response.read([body], wanted)
    return response


def _is_own_https(url: str, request: Request) -> bool:
    return url.startswith("https:") and url.startswith(f"{request.server}/")


def _redirected(message: HttpRequest, request: Request, trusted: bool) -> tuple[HttpRequest, bool]:
    """Middleware changed the URL. What was granted to the first site does not go to another."""
    url = urls.resolve(request.node, message.url) or message.url
    if urls.origin(url) == request.server:
        return replace(message, url=url), trusted
    granted = {"cookie", *map(str.lower, request.details.headers or ())}
    headers = {k: v for k, v in message.headers.items() if k.lower() not in granted}
    return replace(message, url=url, headers=headers), False


def _message(url: str, details: Details) -> HttpRequest:
    message = HttpRequest(url)
    if asks := details.asks:
        message = replace(asks, url=url, headers=asks.headers.copy())
    message.headers.update(details.headers or ())
    message.headers.update(details.validators or ())
    cookies = details.cookies + details.chain
    if plan := details.plan:
        message.method, message.body, kind = plan.content()
        if kind:
            message.headers["Content-Type"] = kind
        message.headers.update(checked("header", plan.headers or {}))
        given = checked("cookie", plan.cookies or {}).items()
        cookies += tuple((url, f"{name}={value}; Path=/") for name, value in given)
    if cookies and (cookie := cookie_header(cookies, url)):
        message.headers["Cookie"] = "; ".join(filter(None, [message.headers.get("Cookie"), cookie]))
    return message
