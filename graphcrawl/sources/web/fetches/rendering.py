"""The two steps that alternate in rendering: running the browser, and fetching for its scripts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any

from graphcrawl.http import urls
from graphcrawl.http.messages import HttpResponse
from graphcrawl.model.expansion import FAILED, Expansion
from graphcrawl.model.task import Answer, Continue, Retry, Task
from graphcrawl.sources.web.fetches.base import (
    ChainState,
    Fetch,
    FetchContext,
    PreparedFetch,
    is_transient,
)
from graphcrawl.sources.web.login.status import login_status

if TYPE_CHECKING:
    from graphcrawl.sources.web.browser import Tab


@dataclass(kw_only=True)
class RenderStep(Fetch):
    """Runs a page's scripts until they make a request or are done. It makes no request itself."""

    tab: Tab
    #: The page's original fetch, and the function that parses the page once it is rendered.
    page: Fetch
    read_rendered: Callable[[FetchContext, HttpResponse, ChainState], Answer]

    def run(self, tools: FetchContext, task: Task[Any]) -> Answer:
        tab = self.tab
        try:
            request = tab.advance(task.deadline)
        except TimeoutError:
            return Expansion(FAILED, "render timeout")
        if request:
            url = urls.resolve(request.url, request.url) or request.url
            inherited = self.inherited(ChainState(is_private=True))
            return Continue(ScriptFetch(url=url, request=request, render_step=self, **inherited))
        response = tab.response
        if len(response.body) > tools.settings.max_bytes:
            return Expansion(FAILED, "too large")
        # Append the URLs that scripts tried to navigate to, as links.
        anchors = (f'<a href="{escape(url)}"></a>' for url in dict.fromkeys(tab.navigations))
        response.body += "".join(anchors).encode()
        status = login_status(self.url, response) if self.logged_in else None
        state = ChainState(self.chain, not self.public_only, None, None, self.logged_in, status)
        answer = self.read_rendered(tools, response, state)
        if isinstance(answer, Retry):  # the page must be fetched again, not only rendered
            answer.payload = self.page
        elif isinstance(answer, Expansion) and tab.blocked:
            answer.attributes["blocked_requests"] = tab.blocked
        return answer

    def conclude(self, outcome: Expansion) -> Expansion | Continue:
        return self.page.conclude(outcome)


@dataclass(kw_only=True)
class ScriptFetch(PreparedFetch):
    """A request made by a page's script. Whether it succeeds or fails, rendering then resumes."""

    render_step: RenderStep

    def limit(self, tools: FetchContext, response: HttpResponse) -> int:
        return tools.settings.max_bytes

    def read(self, tools: FetchContext, response: HttpResponse, state: ChainState) -> Answer:
        if is_transient(response) or response.overflows:
            return super().read(tools, response, state)
        self.render_step.tab.answer(response)
        return Continue(replace(self.render_step, chain=self.inherited(state)["chain"]))

    def conclude(self, outcome: Expansion) -> Continue:
        self.render_step.tab.answer(None)
        return Continue(replace(self.render_step, chain=self.chain))
