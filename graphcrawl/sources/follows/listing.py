"""One account's requests in turn: perhaps a lookup, then each page of each list."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from graphcrawl.sources.base import Request
from graphcrawl.sources.follows.replies import FOLLOWING, NOT_FOUND, Account, Quota, Reply
from graphcrawl.sources.web import urls
from graphcrawl.traversal.direction import FOLLOWED_BY, FOLLOWS, MUTUAL
from graphcrawl.traversal.expansion import FAILED, Attributes, Expansion, Node

if TYPE_CHECKING:
    from graphcrawl.sources.follows.service import Service

# What the next reply is.
SEED, HOME, LIST, EXPLANATION = "seed", "home", "list", "explanation"
# What `following_list` and `followers_list` say.
COMPLETE, CUT, HIDDEN, PARTIAL = "complete", "cut", "hidden", "partial"
UNLISTED = "hidden from visitors"
_MOST_EMPTY_PAGES = 100


@dataclass
class Listing:
    url: str
    stage: str
    #: The servers that the user chose, which may be on private addresses; "*" for any.
    trusted: list[str]
    account: Account | None = None
    #: The lists that are still to be read, the current one first.
    lists: list[str] = field(default_factory=list)
    found: Expansion = field(default_factory=Expansion)
    #: Of the current list: the pages asked for, and the entries that they had.
    asked: list[str] = field(default_factory=list)
    entries: int = 0
    hops: int = 0
    #: Why the account fails with no request.
    ending: str | None = None
    #: The latest news of a host's quota.
    quota: tuple[str, Quota] | None = None

    def begin(self, service: Service, account: Account) -> Listing:
        url = service.list_url(account, self.lists[0])
        return replace(self, url=url, stage=LIST, account=account, asked=[url], entries=0, hops=0)

    def read(self, service: Service, reply: Reply) -> Listing | Expansion:
        """Changes nothing until the whole reply has been understood."""
        if self.stage == LIST:
            return self._read_page(service, reply)
        if self.stage == EXPLANATION:
            return self.failed(NOT_FOUND)
        if (account := service.account(reply.data, reply)) is None:
            return self.failed(UNLISTED)
        if self.stage == SEED:
            return Expansion(plans={account.id: account})
        if not self.account or account.id != self.account.id:
            raise ValueError("it is another account")
        self.found.attributes.update(known(account))
        return (
            self.failed(account.gone)
            if account.gone
            else self.begin(service, account._replace(home=None))
        )

    def _read_page(self, service: Service, reply: Reply) -> Listing | Expansion:
        assert self.account is not None
        which, cap = self.lists[0], service.max_follows
        entries, after = service.page(reply, which)
        if not isinstance(entries, list):
            raise TypeError("it is no list")
        taken = entries if cap is None else entries[: cap - self.entries]
        for account in [service.account(entry, reply) for entry in taken]:
            self._add(account, which)
        count, stated = self.entries + len(taken), self.account.attributes.get(f"{which}_count")
        is_endless = after in self.asked or len(self.asked) > count + _MOST_EMPTY_PAGES
        if after and count != cap and not is_endless:
            return replace(self, url=after, asked=[*self.asked, after], entries=count, hops=0)

        if len(taken) < len(entries) or (after and count != stated):
            outcome = CUT
        elif not count and (self.account.hides_lists or (stated and not self.account.home)):
            outcome = HIDDEN
        else:
            outcome = PARTIAL if self.account.home else COMPLETE
        self.found.attributes[f"{which}_list"] = outcome
        if self.lists[1:]:
            return replace(self, lists=self.lists[1:]).begin(service, self.account)
        return self.found

    def _add(self, account: Account | None, which: str) -> None:
        found, kind = self.found, FOLLOWS if which == FOLLOWING else FOLLOWED_BY
        if account is None:
            found.attributes["unlisted_accounts"] = found.attributes.get("unlisted_accounts", 0) + 1
        elif (edge := found.links.setdefault(account.id, {"kind": kind}))["kind"] != kind:
            edge["kind"] = MUTUAL
        else:
            found.plans.setdefault(account.id, account)

    def refused(self, service: Service, reason: str, status: int) -> Listing | Expansion:
        if reason == NOT_FOUND and self.stage == LIST and service.lookup_explains and self.account:
            return replace(self, url=service.lookup_url(self.account.key), stage=EXPLANATION)
        return Expansion(FAILED, reason, {"status": status})

    def failed(self, reason: str | None) -> Expansion:
        """What the earlier pages had is kept."""
        if self.entries:
            self.found.attributes[f"{self.lists[0]}_list"] = CUT
        return replace(self.found, state=FAILED, reason=reason)


def request_for(node: Node, listing: Listing) -> Request:
    return Request(node, urls.site(listing.url), urls.origin(listing.url), details=listing)


def known(account: Account) -> Attributes:
    return {name: value for name, value in account.attributes.items() if value not in (None, "")}
