"""The node attributes that a crawl records, as opposed to a page's title and the user's fields."""

from typing import Final

RECORDED_ATTRIBUTES: Final = frozenset(
    """status content_type check unchecked canonical robots in_sitemap file traceback words
    relevance duplicates deeper_links outside_links nofollow_links malformed_links script_links
    blocked_requests region_missing content_hash minhash soft_404 login_form redirects_to
    missing_fragments unchecked_fragments malformed_hrefs""".split()  # noqa: SIM905
)
