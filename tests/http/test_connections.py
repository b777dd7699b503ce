"""The private-address guard overrides urllib3's private `_new_conn`, and reads its `_dns_host`.

If urllib3 connected some other way, the guard would be gone without an error. Its plain and its
TLS connections each make that call for themselves, so both are tried, on each transport.
"""

import ssl
from contextlib import closing

import pytest
import requests
import trustme

from graphcrawl.http.client import HttpClient
from graphcrawl.http.messages import HttpRequest
from graphcrawl.sources import Task


@pytest.mark.parametrize("transport", ["direct", "session"])
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_urllib3_connects_through_the_guard(scheme, transport, serve, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    site = serve({"a": ""}, tls=tls if scheme == "https" else None)
    request, task = HttpRequest(site("a")), Task(site("a"), None, timeout=10)

    session = requests.Session() if transport == "session" else None
    with closing(HttpClient(session=session)) as client:
        refused = client.fetch(request, task, public_only=True)
        assert site.fetched == []
        assert refused.reason == "private address"

        allowed = client.fetch(request, task)
        assert (allowed.response.status, allowed.is_private) == (200, True)
