"""Which proxy a request goes through, and the connection to it."""

from __future__ import annotations

from typing import Any
from urllib.request import getproxies_environment

from requests.utils import (
    get_auth_from_url,
    get_environ_proxies,
    prepend_scheme_if_needed,
    select_proxy,
)
from urllib3.connection import ProxyConfig
from urllib3.exceptions import ProxySchemeUnknown
from urllib3.util import make_headers, parse_url

from graphcrawl.http.connections import Guarded, GuardedTls, address, mixed_in


def is_exempt(url: str) -> bool:
    """Whether `no_proxy` has the URL's host with its port, which requests may overlook."""
    host, port = address(url)
    names = getproxies_environment().get("no", "").lower().split(",")
    ours = f".[{host}]:{port}" if ":" in host else f".{host}:{port}"
    return ours.endswith(tuple(f".{name.strip().lstrip('.')}" for name in names))


def from_environment(url: str) -> str | None:
    proxy = None if is_exempt(url) else select_proxy(url, get_environ_proxies(url))
    return prepend_scheme_if_needed(proxy, "http") if proxy else None


def login(proxy: str) -> dict[str, str]:
    """The header that carries the name and password in an HTTP proxy's URL."""
    name, password = get_auth_from_url(proxy)
    proof = make_headers(basic_auth=f"{name}:{password}")["authorization"]
    return {"Proxy-Authorization": proof} if name else {}


def forwards(proxy: str, url: str) -> bool:
    """Whether the proxy reads the request itself, as opposed to opening a tunnel for it."""
    return url.startswith("http:") and not _is_socks(proxy)


def _is_socks(proxy: str) -> bool:
    return proxy.lower().startswith("socks")


def connection(proxy: str, url: str, tls: dict[str, Any]) -> Guarded:
    """A connection through `proxy`. `tls` holds the options for whichever end uses TLS."""
    is_https = url.startswith("https:")
    if _is_socks(proxy):
        from urllib3.contrib import socks

        options = socks.SOCKSProxyManager(proxy, *get_auth_from_url(proxy)).connection_pool_kw
        kind = mixed_in(Guarded, socks.SOCKSHTTPSConnection if is_https else socks.SOCKSConnection)
        host, port = address(url)
        through: Guarded = kind(host=host, port=port, **options, **tls if is_https else {})
        return through
    parsed = parse_url(proxy)
    if parsed.scheme not in ("http", "https"):
        raise ProxySchemeUnknown(parsed.scheme)
    if not tls:
        return Guarded(*address(proxy), proxy=parsed)
    config = ProxyConfig(tls["ssl_context"], False, None, None)
    through = GuardedTls(*address(proxy), proxy=parsed, proxy_config=config, **tls)
    if is_https:
        host, port = address(url)
        through.set_tunnel(f"[{host}]" if ":" in host else host, port, login(proxy), parsed.scheme)
    return through
