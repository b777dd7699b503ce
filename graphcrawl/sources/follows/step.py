"""One request to a service: a lookup or a page of a list."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from graphcrawl import __version__
from graphcrawl.sources.base import Answer, Continue, Fault, Request, Retry
from graphcrawl.sources.follows.listing import Listing, request_for
from graphcrawl.sources.follows.replies import MALFORMED, Reply
from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net import faults
from graphcrawl.sources.web.net.attempts import Attempts, seconds_for
from graphcrawl.sources.web.net.connections import spells_private_address
from graphcrawl.sources.web.net.messages import HttpRequest
from graphcrawl.sources.web.net.transports import Direct
from graphcrawl.traversal.expansion import FAILED, Expansion

if TYPE_CHECKING:
    from graphcrawl.sources.follows.service import Service

BAD_TOKEN = "bad token"
_LARGEST_REPLY = 16 * 1024 * 1024


class FollowStep:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.token, self.token_origin = service.find_token()
        self._attempts = Attempts()
        self._transport = Direct(f"graphcrawl/{__version__}", None, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return FollowStep, (self.service,)

    def close(self) -> None:
        self._attempts.abort()
        self._transport.close()

    def __call__(self, request: Request) -> Answer:
        listing: Listing = request.details
        if listing.ending:
            return listing.failed(listing.ending)
        is_own = f"{self.service.api}/".startswith(f"{request.server}/")
        headers = {"Accept": "application/json", **self.service.headers}
        if is_own and self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        public_only = request.server not in listing.trusted and "*" not in listing.trusted
        if public_only and spells_private_address(listing.url):
            return Expansion(FAILED, "private address")
        seconds = seconds_for(self.service.timeout, request.tries)
        with self._attempts.start(seconds, public_only, request.tries) as attempt:
            try:
                message = HttpRequest(listing.url, headers=headers)
                response = self._transport.send(message, True, seconds, lambda _: _LARGEST_REPLY)
            except Exception as error:
                return faults.from_error(error, connected=attempt.sock is not None)
        reply = Reply(listing.url, response)
        if "Authorization" in headers and (problem := self.service.token_problem(reply)):
            return Expansion(FAILED, BAD_TOKEN, carry=problem, unanswered=True)
        answer = self._meaning(request, listing, reply)
        if reply.quota and not isinstance(answer, Retry):
            quota = request.host, reply.quota
            if isinstance(answer, Continue):
                answer.request.details.quota = quota
            else:
                answer.carry = quota
            answer.pause = 0 if reply.quota.remaining else reply.quota.seconds
        return answer

    def _meaning(self, request: Request, listing: Listing, reply: Reply) -> Answer:
        retry_after, date = map(reply.headers.get, ("Retry-After", "Date"))
        if self.service.is_limited(reply):
            wait = faults.seconds_until(retry_after, date)
            if wait is None and reply.quota and not reply.quota.remaining:
                wait = reply.quota.seconds + 1
            failure = Expansion(FAILED, "rate limit", unanswered=True)
            return Retry(failure, True, wait, Fault.QUOTA)
        try:
            if 300 <= reply.status < 400 and "Location" in reply.headers:
                target = urls.resolve(reply.url, reply.headers["Location"])
                outcome = listing.redirect(target) if target else Expansion(FAILED, "bad redirect")
            elif reply.status == 200:
                outcome = listing.read(self.service, request.node, reply)
            elif reason := self.service.failure(reply):
                outcome = listing.refused(self.service, reason, reply.status)
            else:
                return faults.from_status(reply.status, retry_after, {"status": reply.status}, date)
        except MALFORMED:
            return Expansion(FAILED, f"not a reply of {type(self.service).__name__}")
        return (
            Continue(request_for(request.node, outcome))
            if isinstance(outcome, Listing)
            else outcome
        )
