"""Recognises a bot challenge: a test for browsers that a firewall sends in place of a page."""

from __future__ import annotations

import re

from graphcrawl.http.messages import HttpResponse

# Cloudflare, AWS WAF and Vercel. The status varies, and AWS's is 202.
_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_ACTIONS = ("challenge", "captcha")
_LINKEDIN_STATUS = 999
_REFUSALS = (403, 429, 503)
_LARGEST_PAGE, _FIRST_BYTES, _MOST_LINKS = 64 * 1024, 6 * 1024, 10
# Only markup counts, since an article may quote any of these names. They are those of Cloudflare,
# AWS WAF, DataDome, Anubis, Imperva and HUMAN.
_MARKUP = re.compile(
    rb"<script[^<>]*+>[^<]*?(?:\._cf_chl_opt|\.gokuProps|var dd=\{'(?:rt|cid)')"
    rb"|<(?:script|iframe|div)\s[^<>]*?"
    rb"""(?:id=["']?(?:anubis_challenge|px-captcha)\b|/_Incapsula_Resource\?[CS]WUDNSAI)"""
)


def bytes_needed(response: HttpResponse) -> int:
    """How much of an error's body it takes to tell whether it is a challenge."""
    may_be_one = response.status in _REFUSALS and response.media_type == "text/html"
    return _LARGEST_PAGE if may_be_one else 0


def is_challenge(response: HttpResponse) -> bool:
    headers, body = response.headers, response.body
    if response.status == _LINKEDIN_STATUS:
        return True
    for name in _HEADERS:
        if name in headers and headers[name].lower() in _ACTIONS:
            return True
    return (
        len(body) <= _LARGEST_PAGE
        and body.count(b"<a ", 0, _FIRST_BYTES) <= _MOST_LINKS  # a menu clears most pages quickly
        and (b"<script" in body or b"<iframe" in body)
        and response.media_type == "text/html"
        and body.count(b"<a ") <= _MOST_LINKS
        and bool(_MARKUP.search(body))
    )
