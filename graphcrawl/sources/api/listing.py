"""The sequence of requests for one account: perhaps a lookup, then each page of each list."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from graphcrawl.model.expansion import FAILED, Expansion, Node
from graphcrawl.model.reasons import TOO_MANY_REDIRECTS
from graphcrawl.model.task import MAX_REDIRECTS
from graphcrawl.sources.api.accounts import add_link, is_same
from graphcrawl.sources.api.replies import FOLLOWING, MALFORMED, NOT_FOUND, Account, Quota, Reply
from graphcrawl.sources.api.settings import ServiceSettings
from graphcrawl.traversal.direction import FOLLOWED_BY, FOLLOWS

# The stages of a `Listing`: looking up a seed, looking up an account on its home server, reading a
# list, and a lookup to learn why a list was not found.
SEED, HOME, LIST, EXPLANATION = "seed", "home", "list", "explanation"
# The values of the node attributes `following_list` and `followers_list`.
COMPLETE, CUT, HIDDEN, PARTIAL = "complete", "cut", "hidden", "partial"
UNLISTED = "hidden from visitors"
_MOST_EMPTY_PAGES = 100


@dataclass
class Listing:
    """The progress of one account's requests. It is stored by field name, so add only defaults."""

    url: str
    stage: str
    #: The servers that the user chose, which may be on private addresses; "*" for any.
    trusted: list[str]
    account: Account | None = None
    #: The lists that are still to be read, the current one first.
    lists: list[str] = field(default_factory=list)
    #: What has been read so far. For a seed, its `reason` is why the latest lookup failed.
    found: Expansion = field(default_factory=Expansion)
    #: The URLs asked for so far: a seed's lookups, or the pages of the current list.
    asked: set[str] = field(default_factory=set)
    #: How many entries those pages had.
    entries: int = 0
    hops: int = 0
    #: If set, the account fails for this reason without another request.
    ending: str | None = None
    #: The host and quota that the latest response reported.
    quota: tuple[str, Quota] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.asked, set):  # older stores hold a list
            self.asked = set(self.asked)

    def begin(self, service: ServiceSettings, account: Account) -> Listing:
        url = service.list_url(account, self.lists[0])
        return replace(self, url=url, stage=LIST, account=account, asked={url}, entries=0, hops=0)

    def ask(self, url: str) -> Listing:
        self.asked.add(url)
        return replace(self, url=url, hops=0)

    def redirect(self, url: str) -> Listing | Expansion:
        if self.hops == MAX_REDIRECTS:
            return Expansion(FAILED, TOO_MANY_REDIRECTS)
        return replace(self.ask(url), hops=self.hops + 1)

    def read(self, service: ServiceSettings, node: Node, reply: Reply) -> Listing | Expansion:
        """Parse a response, and return the next request or the finished expansion.

        The listing is not modified until the whole response has been understood.
        """
        if self.stage == SEED:
            return self._read_seed(service, node, reply)
        if self.stage == HOME:
            return self._read_home(service, reply)
        return self._read_page(service, reply) if self.stage == LIST else self.failed(NOT_FOUND)

    def _read_seed(self, service: ServiceSettings, name: str, reply: Reply) -> Listing | Expansion:
        account = service.read_lookup(name, reply)
        if isinstance(account, str):
            if self.found.reason and account in self.asked:  # that lookup already failed
                return self.failed(self.found.reason)
            return self.redirect(account)
        return Expansion(link_data={account.id: account}) if account else self.failed(UNLISTED)

    def _read_home(self, service: ServiceSettings, reply: Reply) -> Listing | Expansion:
        assert self.account is not None
        if (account := service.account(reply.data, reply)) is None:
            return self.failed(UNLISTED)
        if not is_same(service, account, self.account):
            raise ValueError("it is another account")
        self.found.attributes.update(account.known())
        # A server omits the domain from its local accounts' handles, so keep the earlier label.
        self.found.attributes.pop("label", None)
        if account.gone:
            return self.failed(account.gone)
        return self.begin(service, account._replace(home=None))

    def _read_page(self, service: ServiceSettings, reply: Reply) -> Listing | Expansion:
        assert self.account is not None
        which, cap = self.lists[0], service.max_follows
        entries, after = service.page(reply, which)
        if not isinstance(entries, list):
            raise TypeError("it is no list")
        taken = entries if cap is None else entries[: cap - self.entries]
        for entry in taken:
            try:
                self._add(service.account(entry, reply), which)
            except MALFORMED:
                self._count("unreadable_accounts")
        count, stated = self.entries + len(taken), self.account.known().get(f"{which}_count")
        is_endless = after in self.asked or len(self.asked) > count + _MOST_EMPTY_PAGES
        if after and count != cap and not is_endless:
            return replace(self.ask(after), entries=count)

        should_have_entries = stated and service.lists_can_be_hidden and not self.account.home
        if len(taken) < len(entries) or (after and count != stated):
            outcome = CUT
        elif not count and (self.account.hides(which) or should_have_entries):
            outcome = HIDDEN
        else:
            outcome = PARTIAL if self.account.home else COMPLETE
        self.found.attributes[f"{which}_list"] = outcome
        if self.lists[1:]:
            return replace(self, lists=self.lists[1:]).begin(service, self.account)
        return self.found

    def _add(self, account: Account | None, which: str) -> None:
        if account is None:
            self._count("unlisted_accounts")
        else:
            add_link(self.found.links, account.id, FOLLOWS if which == FOLLOWING else FOLLOWED_BY)
            self.found.link_data.setdefault(account.id, account)

    def _count(self, name: str) -> None:
        self.found.attributes[name] = self.found.attributes.get(name, 0) + 1

    def refused(self, service: ServiceSettings, reason: str, status: int) -> Listing | Expansion:
        if reason == NOT_FOUND and self.stage == LIST and service.lookup_explains and self.account:
            return replace(self, url=service.lookup_url(self.account.key), stage=EXPLANATION)
        return Expansion(FAILED, reason, {"status": status})

    def failed(self, reason: str | None) -> Expansion:
        """A failed expansion that keeps the entries read from earlier pages."""
        if self.entries:
            self.found.attributes[f"{self.lists[0]}_list"] = CUT
        return replace(self.found, state=FAILED, reason=reason)


#: The records that a follow crawl's tasks and expansions hold. Stores hold these names.
RECORDS = {"Account": Account, "Listing": Listing, "Quota": Quota}
