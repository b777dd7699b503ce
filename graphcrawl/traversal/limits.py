"""A crawl's limits, and whether it keeps the link targets beyond them."""

from dataclasses import asdict, dataclass
from typing import Any

from graphcrawl.model.errors import check_count, check_seconds


@dataclass(frozen=True, slots=True)
class Limits:
    max_depth: int | None = None
    max_pages: int | None = None
    max_time: float | None = None
    max_pages_per_site: int | None = None
    rim: bool = False
    outside: bool = False
    max_requests: int | None = None

    @property
    def has_budget(self) -> bool:
        """Whether a queued node may never be visited, even if the crawl is not stopped early."""
        return not (self.max_pages is self.max_requests is self.max_pages_per_site is None)

    @property
    def most_pages(self) -> int | None:
        """The most pages that the budgets allow, since each takes a request."""
        return min((n for n in (self.max_pages, self.max_requests) if n is not None), default=None)

    def given(self) -> dict[str, Any]:
        """The limits that are set, by name."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def __post_init__(self) -> None:
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth)
        if self.max_pages is not None:
            check_count("max_pages", self.max_pages)
        if self.max_requests is not None:
            check_count("max_requests", self.max_requests)
        if self.max_pages_per_site is not None:
            check_count("max_pages_per_site", self.max_pages_per_site, 1)
        if self.max_time is not None:
            check_seconds("max_time", self.max_time)
