"""Tells an action link, which changes something when it is followed, from a link to a page.

This module judges URLs. The signs in a link's markup are found by `markup/outline.py`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from graphcrawl.sources.web import urls
from graphcrawl.sources.web.net.messages import HttpRequest
from graphcrawl.sources.web.spelling import merge_edge
from graphcrawl.traversal.expansion import ACTION, Attributes, Expansion

#: Stands for a token in the id of an action link.
REDACTED = "REDACTED"

# Parameter names are compared in snake_case. Any value of one of these is an anti-forgery token.
_TOKEN_NAME = re.compile(
    r"csrf|xsrf|(?:^|_|wp)nonce$|(?:^|_)crumb$|^(?:sesskey|sectok|formhash|logout_?(?:hash|key)"
    r"|(?:authenticity|form|security|request|request_verification|xf|atl|ccm|elgg)_?token"
    r"|form_key|my_post_key|transient_key|security_id|authenticator|p_auth)$"
)
# These also have other uses, so their value must look random, and the crawl must have a login.
_POSSIBLE_TOKEN_NAME = re.compile(r"token|^(?:sessid|ticket|jeton|rt|sesc|auth|api_?key)$")
_PAGING_NAME = re.compile("page|paging|pagination|next|prev|continu|cursor|resum|start")
# A token that is known by its form. In turn: Joomla, SMF, XenForo, phpBB, Magento and Grav.
_TOKEN_FORM = re.compile(
    r"(?<=[?&])[0-9a-f]{32}(?==1(?:&|$))|(?<=;)[0-9a-f]{7,12}=[0-9a-f]{32}(?![^;&])"
    r"|(?<=[?&]t=)\d{10}(?:,|%2C)[0-9a-f]{32}|(?<=&hash=)[0-9a-f]{8}(?![^&])"
    r"|(?<=/form_key/)\w++|(?<=nonce:)\w++"
)
_RANDOM = re.compile(
    r"(?!0x)(?:(?=.*?\d)(?=.*?[A-Za-z])|(?=.*?[a-z])(?=.+?[A-Z]))[\w%+/=:.,~-]{8,}"
)
_LONG_RANDOM_WORD = re.compile(
    r"(?<![^/=:,])(?=[A-Za-z]*+\d)(?!\d++\b)[A-Za-z0-9]{16,}+(?![^/?&;])"
)

_LOGOUT = re.compile(
    r"(?:do_|user_?|account_|admin_|session_)?(?:(?:log|sign)_?(?:out|off)|abmelden|ausloggen"
    r"|deconnexion|cerrar_sesion|uitloggen|wyloguj)(?:_?(?:all|user|now))?"
)
_VERBS = frozenset(
    """delete del remove destroy erase purge trash untrash truncate undelete restore rollback revert
    undo reset clear flush activate deactivate enable disable toggle uninstall approve unapprove
    reject decline unspam unban unblock suspend publish unpublish unarchive unlock reopen cancel
    revoke regenerate resend unsubscribe unwatch unfollow unlike upvote downvote unflag unstar unpin
    dismiss restart reboot shutdown kill impersonate masquerade disconnect""".split()  # noqa: SIM905
)
# Also the names of pages, as in /install and /watch?v=1. They count only where a verb is expected.
_POSSIBLE_VERBS = frozenset(
    """add accept archive ban block clone close complete confirm copy drop duplicate empty execute
    fav favorite flag follow hide install join leave like lock mark move pin run save send set spam
    star start stop subscribe switch sync update upgrade vote watch""".split()  # noqa: SIM905
)
# The parameters in which a script is told what to do.
_COMMAND_NAME = re.compile(r"(?:^|_)(?:action|act|a|do|op|cmd|command|task|mode|func|method|sa)$")
# After these a word is a subject, as in ?q=delete and /wiki/Delete.
_SUBJECT_NAME = re.compile(
    r"(?:^|_)(?:q|s|query|search|keywords?|terms?|title|id|name|slug|from|target|wiki|docs?|manual"
    r"|reference|tags?|tagged|topics?|category|label|status|state|type|filter|tab|sort|order)$"
)
_SCRIPT = re.compile(r"\.(?:php|aspx?|ashx|jsp|do|action|cgi|pl|cfm)$")
_ID = re.compile(r"\d++|[0-9a-f-]{24,}+")
# These only look like pages: WordPress starts a draft or locks a post, and DokuWiki locks a page.
_OPENS_AN_EDITOR = re.compile(r"/post-new\.php|/post\.php\?[^?]*?\baction=edit\b|[?&]do=edit\b")
_LOGIN = re.compile(r"(?:^|_)(?:(?:log|sign)_?(?:in|on)|sso|saml|oauth2?|sessions?_new)(?:_|$)")
_GRAPHQL = re.compile(r'"query"\s*+:\s*+"(?:\s|\\[nrt])*+(query|mutation|\{)')
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+")


@dataclass(frozen=True)
class ActionRule:
    """Which links are actions, for one request.

    >>> ActionRule().action_id("http://h.test/post.php?post=7&_wpnonce=1f2e3d4c5b")
    'http://h.test/post.php?post=7&_wpnonce=REDACTED'
    >>> urls = [f"http://h.test/{path}" for path in ("posts/7/delete", "blog/how-to-delete")]
    >>> [ActionRule(logged_in=True).action_id(url) for url in urls]
    ['http://h.test/posts/7/delete', None]
    """

    #: Without a login, a verb in a URL is taken for a name: a stranger cannot delete anything.
    logged_in: bool = False
    #: The values of the login's cookies, which some sites repeat in their links.
    session_ids: tuple[str, ...] = ()

    def action_id(self, url: str) -> str | None:
        """`url` without its tokens if it is an action, or None if it is a page."""
        if len(url) > urls.LONGEST_URL:  # it is never requested
            return None
        if self.logged_in or "?" in url or ";" in url or "form_key" in url:
            return _action_id(url, self.logged_in)
        return None

    def refuses(self, request: HttpRequest) -> bool:
        """Whether a request that a rendered page's script makes could change the site.

        Scripts also read by POST. That is let through where nothing suggests an action.
        """
        if self.action_id(request.url) or request.method not in ("GET", "HEAD", "OPTIONS", "POST"):
            return True
        if request.method != "POST":
            return False
        body = (request.body or b"").decode("latin-1")
        if graphql := _GRAPHQL.findall(body):
            return "mutation" in graphql
        has_token = any(_TOKEN_NAME.search(_snake(name)) for name in request.headers)
        return (
            self.logged_in
            or has_token
            or any(_is_token(*p, False) for p in _parameters(f"?{body}"))
        )

    def mark(self, page: Expansion, by_markup: Collection[str] = ()) -> None:
        """Give the edge of each action link `action=True`, and take the tokens out of its URL."""
        if not (self.logged_in or by_markup or _has_parameters(page.links)):
            return
        links: dict[str, Attributes] = {}
        for url, edge in page.links.items():
            if action := self.action_id(url) or (url in by_markup and _redacted(url, True)):
                edge[ACTION] = True
            if (first := links.setdefault(action or self._without_session(url), edge)) is not edge:
                merge_edge(first, edge)
        page.links = links
        if page.redirect is not None:
            [page.redirect] = links

    def safe_id(self, url: str) -> str:
        """`url` as it may stand in an output, whether or not it is an action."""
        return self.action_id(url) or self._without_session(url)

    def _without_session(self, url: str) -> str:
        for value in self.session_ids:
            if value in url:
                address, _, query = url.partition("?")
                address = ";".join(_parts_without(value, address, ";"))
                query = "&".join(_parts_without(value, query, "&"))
                url = f"{address}?{query}" if query else address
        return url


def _parts_without(value: str, text: str, separator: str) -> Iterator[str]:
    return (part for part in text.split(separator) if not part.endswith(f"={value}"))


def _has_parameters(links: Collection[str]) -> bool:
    text = "".join(links)  # one search for the page is much quicker than one for each link
    return "=" in text or "form_key" in text


@lru_cache(maxsize=16384)
def _action_id(url: str, logged_in: bool) -> str | None:
    start = len(urls.origin(url))
    tokens = (pair for pair in _parameters(url) if _is_token(*pair, logged_in))
    if (
        f"={REDACTED}" in url
        or _TOKEN_FORM.search(url, start)
        or any(tokens)
        or (logged_in and (is_logout(url) or _has_verb(url)))
    ):
        return _redacted(url, logged_in)
    return None


def _redacted(url: str, logged_in: bool) -> str:
    """An action's token may have a name that we do not know, so all that looks like one goes."""
    origin = urls.origin(url)
    parts = re.split("([?&;])", _TOKEN_FORM.sub(REDACTED, url[len(origin) :]))
    for at, part in enumerate(parts[1:], 1):
        name, _, value = part.partition("=")
        if _is_token(_snake(name), unquote_plus(value), logged_in):
            parts[at] = f"{name}={REDACTED}"
    return origin + _LONG_RANDOM_WORD.sub(REDACTED, "".join(parts))


def _parameters(url: str) -> Iterator[tuple[str, str]]:
    for part in re.split("[?&;]", url)[1:]:
        name, _, value = part.partition("=")
        yield _snake(name), unquote_plus(value)


def _snake(text: str) -> str:
    """
    >>> _snake("Special:UserLogout"), _snake("__RequestVerificationToken"), _snake("sign-out")
    ('special_user_logout', 'request_verification_token', 'sign_out')
    """
    return "_".join(filter(None, _WORD_BREAK.split(unquote(text)))).lower()


def _is_token(name: str, value: str, logged_in: bool, nesting: int = 0) -> bool:
    if value and _TOKEN_NAME.search(name):
        return True
    may_be = name == "token" or (
        logged_in and _POSSIBLE_TOKEN_NAME.search(name) and not _PAGING_NAME.search(name)
    )
    if may_be and _RANDOM.match(value):
        return True
    # A parameter such as `return_to` may hold another URL, token and all.
    inner = _parameters(value) if "=" in value and nesting < 2 else ()
    return any(_is_token(*pair, logged_in, nesting + 1) for pair in inner)


def _segments(url: str) -> list[str]:
    path = re.split("[?;]", url, maxsplit=1)[0]
    return list(filter(None, path.split("/")[3:]))


def _names_a_logout(text: str) -> bool:
    # Only the last part counts of a route or a title, such as user.logout or Special:UserLogout.
    last = re.split("[:./]", _SCRIPT.sub("", unquote(text).removesuffix(".html")))[-1]
    return bool(_LOGOUT.fullmatch(_snake(last)))


@lru_cache(maxsize=16384)
def is_logout(url: str) -> bool:
    if any(map(_names_a_logout, _segments(url))):
        return True
    return any(
        _LOGOUT.fullmatch(name) or (name not in ("q", "s", "search") and _names_a_logout(value))
        for name, value in _parameters(url)
    ) or url.endswith("?q=user/logout")  # Drupal's paths, without clean URLs


@lru_cache(maxsize=16384)
def is_login(url: str) -> bool:
    """Whether `url` is named like a login page."""
    routes = (value for name, value in _parameters(url) if name == "title" or len(value) < 20)
    names = ["/".join(_segments(url)[-2:]), *routes]
    return any(_LOGIN.search(_snake(name)) for name in names) and not is_logout(url)


def _has_verb(url: str) -> bool:
    if _OPENS_AN_EDITOR.search(url) or _path_has_verb(_segments(url), "?" in url):
        return True
    for name, value in _parameters(url):
        words = _snake(value).split("_")
        if _COMMAND_NAME.search(name):
            if not (_VERBS.isdisjoint(words) and words[0] not in _POSSIBLE_VERBS):
                return True
        elif name.partition("_")[0] in _VERBS or name == "add_to_cart":
            return True
        elif "/" in value and "?" not in value:  # a route, as in ?r=post/delete
            if _path_has_verb(value.split("/"), True):
                return True
        elif len(words) == 1 and words[0] in _VERBS and not _SUBJECT_NAME.search(name):
            return True
    return False


def _path_has_verb(segments: list[str], has_query: bool) -> bool:
    for at, segment in enumerate(segments):
        before, after = segments[at - 1] if at else "", "".join(segments[at + 1 : at + 2])
        name = _SCRIPT.sub("", segment)
        words = _snake(name).split("_")
        is_title = _SUBJECT_NAME.search(_snake(before)) or (
            before == "index.php" and name[:1].isupper()
        )
        if is_title and not (after or has_query or name != segment):
            continue
        if len(words) == 1:
            if words[0] in _VERBS or (words[0] in _POSSIBLE_VERBS and _ID.fullmatch(before)):
                return True
        elif len(words) <= 3 and not _VERBS.isdisjoint((words[0], words[-1])):
            # delete_user, deleteUser and delete-user/7 name code; delete-files may be an article.
            is_code = name != segment or not (name[:1].isupper() or "-" in name or "." in name)
            if is_code or _ID.fullmatch(after) or has_query:
                return True
        elif words[0] == "mark" and words[-1] in ("read", "unread"):
            return True
    return False
