"""Kept connections, proxies, certificates and shortages, on each transport."""

import errno
import gzip
import os
import select
import selectors
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime

import brotli
import pytest
import requests
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from server import Handler, closed_port, html

from graphcrawl import Web, crawl
from graphcrawl.http import faults
from graphcrawl.http.decoding import zstd
from graphcrawl.model.task import Fault

pytestmark = pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
AUTHORITY = trustme.CA()
CHAIN = "tls certificate chain incomplete or untrusted"


def outcome(url, **web):
    own = crawl(url, source=Web(**web), processes=0).graph.nodes[url]
    return own.get("reason", own["state"])


def as_post(request, send):
    return send(request if request.url.endswith("robots.txt") else replace(request, method="POST"))


def tls(certificate=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (certificate or AUTHORITY.issue_cert("127.0.0.1")).configure_cert(context)
    return context


@pytest.fixture(autouse=True)
def trust_the_authority(tmp_path, monkeypatch):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))


def relay(handler, port, greeting):
    handler.close_connection = True
    handler.server.site.tunnels += 1
    with socket.create_connection(("127.0.0.1", port)) as server:
        handler.wfile.write(greeting)
        other = {server: handler.connection, handler.connection: server}
        while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
            other[ready].sendall(data)


class Tunnel(Handler):
    def do_CONNECT(self):
        self.server.site.login = self.headers["Proxy-Authorization"]
        relay(self, int(self.path.rpartition(":")[2]), b"HTTP/1.1 200 OK\r\n\r\n")


class Socks(Handler):
    def handle_one_request(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        relay(self, int.from_bytes(self.rfile.read(10)[-2:]), b"\5\0\0\1" + bytes(6))


@pytest.fixture
def proxy(serve):
    def start(handler=Tunnel, **options):
        site = serve(**options)
        site._server.RequestHandlerClass, site.tunnels = handler, 0
        return site

    return start


@pytest.fixture(params=["direct", "session"])
def client(request):
    return {"session": requests.Session()} if request.param == "session" else {}


@pytest.fixture(params=["no proxy", "http", "https", "socks5"])
def route(request, client, proxy, monkeypatch):
    """The settings of each client, with each kind of proxy to https sites in the environment."""
    if (scheme := request.param) == "no proxy":
        yield client
        return
    site = proxy(Socks if scheme == "socks5" else Tunnel, tls=tls() if scheme == "https" else None)
    monkeypatch.setenv("https_proxy", f"{scheme}://127.0.0.1:{site.port}")
    yield client
    assert site.tunnels


def test_https_works_on_every_route(serve, route):
    site = serve({"": "a", "a": "b"}, tls=tls())
    site.raw("b", gzip.compress(html("/c").encode()), headers={"Content-Encoding": "gzip"})
    site.page("c")
    assert crawl(site(), source=Web(**route)).reasons("visited").total() == 4


def test_a_proxys_login_goes_to_the_proxy_alone(serve, proxy):
    site, through = serve({"": ""}, tls=tls()), proxy()
    through.fallback = lambda request: request.reply()
    web = {"proxy": through().replace("//", "//ann:s%40cret@")}
    assert outcome(site(), **web) == outcome(through("plain"), **web) == "visited"
    logins = {through.login} | {hit.headers["Proxy-Authorization"] for hit in through.log}
    assert logins == {"Basic YW5uOnNAY3JldA=="}
    assert not any("Proxy-Authorization" in hit.headers for hit in site.log)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_dead_proxy_is_named(site, client, scheme, monkeypatch):
    monkeypatch.setenv("all_proxy", f"127.0.0.1:{closed_port()}")
    assert outcome(f"{scheme}://127.0.0.1:{site.port}/", **client) == "proxy error"


@pytest.mark.filterwarnings("ignore::urllib3.exceptions.DependencyWarning")
def test_a_socks_proxy_in_the_environment_names_the_package_it_needs(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "socks", None)
    monkeypatch.delitem(sys.modules, "urllib3.contrib.socks")
    monkeypatch.delattr("urllib3.contrib.socks")
    monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{closed_port()}")
    assert outcome(site()) == "socks proxy needs pysocks"


def test_no_proxy_may_name_a_port(serve, client, monkeypatch):
    exempt, other, proxy = serve({"": ""}), serve({"": ""}), serve()
    monkeypatch.setenv("http_proxy", proxy())
    monkeypatch.setenv("no_proxy", f"h.test, 127.0.0.1:{exempt.port}")
    assert (outcome(exempt(), **client), outcome(other(), **client)) == ("visited", "http 404")
    assert proxy.log[-1].path == other()


def self_signed():
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=own")
    dates = datetime(2000, 1, 1), datetime(2999, 1, 1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return trustme.LeafCert(secret, draft.sign(key, hashes.SHA256()).public_bytes(pem), [])


def without_its_intermediate():
    whole = AUTHORITY.create_child_ca().issue_cert("127.0.0.1")
    return trustme.LeafCert(whole.private_key_pem.bytes(), whole.cert_chain_pems[0].bytes(), [])


CERTIFICATES = {
    "tls certificate expired": AUTHORITY.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1)),
    "tls certificate for another name": AUTHORITY.issue_cert("h.test"),
    "tls certificate self-signed": self_signed(),
    CHAIN: without_its_intermediate(),
}


@pytest.mark.parametrize("reason", CERTIFICATES)
def test_what_is_wrong_with_a_certificate_is_named(serve, client, reason):
    assert outcome(serve({"": ""}, tls=tls(CERTIFICATES[reason]))(), **client) == reason


def test_certificates_go_unchecked_on_the_seeds_site_only(serve, route):
    other = serve({"": ""}, tls=tls(CERTIFICATES[CHAIN]))
    site = serve({"": f"a {other()}", "a": ""}, tls=tls(CERTIFICATES[CHAIN]))
    result = crawl(site(), source=Web(insecure=True, check="external", **route))
    assert (site.fetched, other.log) == (["", "a"], [])
    assert result.graph.nodes[other()]["check"] == CHAIN


def test_a_sessions_own_tls_context_goes_on_checking(serve):
    site, session = serve({"": ""}, tls=tls(CERTIFICATES[CHAIN])), requests.Session()
    context = ssl.create_default_context()
    session.get_adapter(site()).init_poolmanager(1, 1, ssl_context=context)
    assert outcome(site(), session=session, insecure=True) == "visited"
    assert context.verify_mode == ssl.CERT_REQUIRED


def test_the_proxys_certificate_is_checked_when_the_sites_is_not(serve, proxy):
    site, through = serve({"": ""}, tls=tls()), proxy(tls=tls(CERTIFICATES[CHAIN]))
    assert outcome(site(), proxy=through(), insecure=True) == "proxy error"


def test_middleware_cannot_take_an_unchecked_request_to_another_origin(serve, client):
    site, other = (serve({"": ""}, tls=tls(CERTIFICATES[CHAIN])) for _ in range(2))

    def divert(request, send):
        return send(replace(request, url=other()))

    assert outcome(site(), middleware=divert, insecure=True, **client) == CHAIN


def test_a_header_from_middleware_replaces_ours_whatever_its_case(site, client):
    def rename(request, send):
        request.headers |= {"user-agent": "mine", "accept": "mine"}
        return send(request)

    def echo(request):
        request.reply(html(title=[request.headers.get_all(n) for n in ("User-Agent", "Accept")]))

    site.route("", echo)
    graph = crawl(site(), source=Web(middleware=rename, **client)).graph
    assert graph.nodes[site()]["title"] == "[['mine'], ['mine']]"


@pytest.mark.parametrize(("status", "retries"), [(204, 0), (200, 1)])
def test_a_body_that_comes_late_does_not_fail_the_next_page(site, client, status, retries):
    def late(request):
        request.reply(status=status)
        if request.rfile.peek(1):  # the next request
            request.wfile.write(b"a late body")

    site.page("", "late", "next")
    site.route("late", late)
    site.page("next")
    result = crawl(site(), source=Web(per_host=1, retries=retries, **client))
    assert result.reasons("visited").total() == 3


@pytest.mark.parametrize(("middleware", "retries"), [((), 1), (as_post, 0)], ids=["get", "post"])
def test_a_kept_connection_that_the_server_gave_up_fails_no_page(site, client, middleware, retries):
    def hang_up_at_the_next_request(request):
        request.reply(html("/a", "/b"))
        request.rfile.peek(1)
        request.close_connection = True

    site.fallback = hang_up_at_the_next_request
    web = Web(per_host=1, retries=retries, middleware=middleware, **client)
    assert crawl(site(), source=web).reasons("visited").total() == 3
    assert sorted(site.fetched) == ["", "a", "b"]


def test_gets_share_one_connection(site, client):
    ports = set()

    def page(request):
        ports.add(request.client_address)
        request.reply(gzip.compress(html("/a", "/b").encode()), 200, {"Content-Encoding": "gzip"})

    site.fallback = page
    crawl(site(), source=Web(per_host=1, **client))
    assert (len(site.fetched), len(ports)) == (3, 1)


def test_a_large_upload_arrives_whole(site, client):
    def upload(request, send):
        return send(replace(request, method="POST", body=bytes(5_000_000)))

    site.route("", lambda request: request.reply(html(title=len(request.body))))
    graph = crawl(site(), source=Web(middleware=upload, ignore_robots=True, **client)).graph
    assert graph.nodes[site()]["title"] == "5000000"


@pytest.mark.parametrize(
    ("coding", "compress"),
    [("br", lambda data: brotli.compress(data, quality=1)), ("zstd", zstd.compress)],
)
def test_a_page_is_decompressed_up_to_the_size_limit(site, client, coding, compress):
    site.raw("", compress(b" " * 3_000_000), headers={"Content-Encoding": coding})
    outcomes = [outcome(site(), max_bytes=size, **client) for size in (2_999_999, 3_000_000)]
    assert outcomes == ["too large", "visited"]


@pytest.fixture
def seen_faults(monkeypatch):
    seen, from_error = [], faults.from_error

    def noting(*arguments, **options):
        seen.append((answer := from_error(*arguments, **options)).fault)
        return answer

    monkeypatch.setattr(faults, "from_error", noting)
    return seen


def fail_once(monkeypatch, owner, name, error):
    real = getattr(owner, name)

    def failing(*arguments, **options):
        monkeypatch.setattr(owner, name, real)
        raise error

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [
        (socket, "getaddrinfo", OSError(errno.EMFILE, "")),
        (socket, "getaddrinfo", socket.gaierror(socket.EAI_MEMORY, "")),
        (socket.socket, "connect", OSError(errno.ENOBUFS, "")),
        (ssl.SSLContext, "load_verify_locations", OSError(errno.ENFILE, "")),
        (ssl.SSLContext, "load_verify_locations", MemoryError()),
    ],
)
def test_a_shortage_is_no_fault_of_the_page(
    serve, client, seen_faults, monkeypatch, owner, name, error
):
    site = serve({"": ""}, tls=tls())
    fail_once(monkeypatch, owner, name, error)
    assert outcome(site(), middleware=as_post, ignore_robots=True, **client) == "visited"
    assert seen_faults == [Fault.SHORTAGE]


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENETDOWN, "")])
def test_a_post_that_was_sent_is_never_called_unsent(site, client, seen_faults, error):
    def fail_afterwards(request, send):
        as_post(request, send)
        raise ConnectionError from error

    outcome(site(), middleware=fail_afterwards, ignore_robots=True, retries=0, **client)
    assert seen_faults in ([Fault.PAGE], [Fault.OVERLOADED])


FEW_FILES = """
import os, resource, sys
from graphcrawl import Web
from graphcrawl import crawl

def hog(request, send):
    if request.url == sys.argv[-1] and not hogged:
        try:
            while True:
                hogged.append(os.dup(0))
        except OSError:
            pass
    return send(request)

hogged = []
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
hogging = Web(retries=1, middleware=hog, ignore_robots=True)
web = hogging if sys.argv[1] == "hog" else Web(retries=0)
result = crawl(sys.argv[2:], source=web, processes=0, concurrency=1 if web.retries else None)
print(result.reasons("visited").total())
"""


@contextmanager
def many_ports(site, count):
    """Serves a site on many ports, each of which is a host of its own, and gives their URLs."""

    def accept():
        while not done.is_set():
            for key, _ in selector.select(0.01):
                site._server.process_request(*key.fileobj.accept())

    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        for each in ports:
            selector.register(each, selectors.EVENT_READ)
        done, thread = threading.Event(), threading.Thread(target=accept, daemon=True)
        thread.start()
        try:
            yield [f"http://localhost:{each.getsockname()[1]}/" for each in ports]
        finally:
            done.set()
            thread.join()


@pytest.mark.skipif(os.name != "posix", reason="the limit on open files is POSIX's")
@pytest.mark.parametrize(("hosts", "mode"), [(300, "plain"), (20, "hog")])
def test_every_host_is_visited_with_few_open_files(serve, hosts, mode):
    """With "hog", other code takes every free file, so that idle connections must make room."""
    site = serve({"": ""})
    with many_ports(site, hosts) as seeds:
        command = [sys.executable, "-c", FEW_FILES, mode, *seeds]
        run = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60)
    assert (run.stdout, run.stderr) == (b"%d\n" % hosts, b"")


def test_408_is_retried(site):
    site.raw("", "", 408)
    assert (outcome(site()), len(site.fetched)) == ("http 408", 3)


def test_a_retry_after_date_counts_from_the_replys_date():
    later = "Sun, 06 Nov 1994 08:50:07 GMT"
    dates = ["Sun, 06 Nov 1994 08:49:37 GMT", "Sun Nov  6 08:49:37 1994", "junk", None]
    waits = [faults.from_status(503, later, {}, date).after for date in dates]
    assert waits == [30, 30, None, None]
