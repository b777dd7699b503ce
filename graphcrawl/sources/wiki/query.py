"""What all requests to the API share: their URL, and how a reply is read."""

from __future__ import annotations

from typing import Any, Protocol
from urllib.parse import urlencode

from graphcrawl.http import faults
from graphcrawl.model.expansion import FAILED, Expansion
from graphcrawl.model.reasons import Reason
from graphcrawl.sources.api.replies import Reply

API_ERROR = "api error"
# With maxlag, a wiki refuses us while its database replicas are over so many seconds behind.
_ALWAYS = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}


class Query(Protocol):
    """A task's payload. It is stored by field name, so a new field needs a default."""

    @property
    def url(self) -> str: ...

    def read(self, reply: Reply) -> Query | Expansion:
        """The next request, or the outcome. It changes nothing unless it understands `reply`."""


def query_url(api: str, **parameters: Any) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    return f"{api}?{urlencode(given | _ALWAYS)}"


def error_code(reply: Reply) -> str:
    """The code of the API's error, which comes with status 200; "" if there is none."""
    error = reply.data.get("error") if isinstance(reply.data, dict) else None
    return str(error.get("code", "")) if isinstance(error, dict) else ""


def refusal(reply: Reply) -> Expansion | None:
    """The failure that a reply's error or status stands for, if any."""
    if code := error_code(reply):
        return Expansion(FAILED, str(Reason(API_ERROR, code)))
    if reply.status != 200:
        failure = faults.from_status(reply.status, None, {"status": reply.status})
        return failure if isinstance(failure, Expansion) else failure.failure
    return None


def final_title(title: str, redirects: dict[str, str]) -> str:
    """Where the redirects from `title` end. Only in a loop is that still a redirect."""
    passed = set()
    while title in redirects and title not in passed:
        passed.add(title)
        title = redirects[title]
    return title


def is_missing(page: dict[str, Any]) -> bool:
    """Whether links to a page are red. A file from a shared repository is missing, but known."""
    return bool(page.get("missing") and not page.get("known"))
