"""Who follows whom: `crawl("octocat", source=follows.GitHub())`."""

from graphcrawl.sources.follows.bluesky import Bluesky
from graphcrawl.sources.follows.github import GitHub
from graphcrawl.sources.follows.mastodon import Mastodon
from graphcrawl.sources.follows.replies import Account, Reply
from graphcrawl.sources.follows.service import Service

__all__ = ["Account", "Bluesky", "GitHub", "Mastodon", "Reply", "Service"]
