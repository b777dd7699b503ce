"""Serves a folder with nginx on loopback, and measures whole processes."""

import compileall
import os
import platform
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

LONGEST_RUN = 1800
GRAPHCRAWL = [sys.executable, "-m", "graphcrawl"]

# Debian package: the folder that holds its site.
SITES = {
    "openjdk-17-doc": "/usr/share/doc/openjdk-17-jre-headless/api",
    "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
    "python-django-doc": "/usr/share/doc/python-django-doc/html",
    "python3.11-doc": "/usr/share/doc/python3.11/html",
}

NGINX = """
daemon off;
pid {work}/nginx.pid;
events {{}}
http {{
    types {{ text/html html; }}
    default_type application/octet-stream;
    access_log off;
    sendfile on;
    keepalive_requests 1000000;
    client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
    uwsgi_temp_path {work}; scgi_temp_path {work};
    server {{ listen 127.0.0.1:{port}; root {root}; }}
}}
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(port):
    for _ in range(100):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)


@contextmanager
def nginx(package):
    """Serve a Debian documentation package, and give the URL of its first page."""
    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    if not program or not Path(SITES[package]).is_dir():
        sys.exit(f"first: apt-get install nginx-light {package}")
    port = free_port()
    with tempfile.TemporaryDirectory() as work:
        config = Path(work, "nginx.conf")
        config.write_text(NGINX.format(work=work, port=port, root=SITES[package]))
        server = subprocess.Popen([program, "-c", config, "-e", Path(work, "errors.log")])
        try:
            wait_for(port)
            yield f"http://127.0.0.1:{port}/index.html"
        finally:
            server.terminate()
            server.wait()


@contextmanager
def generated(**options):
    """Serve generated sites, and give their URLs."""
    command = [sys.executable, Path(__file__).with_name("generated.py")]
    command += [f"--{name}={value}" for name, value in options.items()]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        yield server.stdout.readline().split()


def wall_time(command, allowed=0):
    """Its messages are shown only if it fails."""
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, timeout=LONGEST_RUN)
    if done.returncode not in (0, allowed):
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - started


def timed_with_memory(command, every=0.02):
    """Seconds, and the largest sum of PSS over a process and its children. Sampling costs time."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command)
    while process.poll() is None:
        if time.perf_counter() > started + LONGEST_RUN:
            process.kill()
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(every)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, peak / 1e6


def spread(ratios, digits=1):
    low, middle, high = (f"{pick(ratios):.{digits}f}" for pick in (min, statistics.median, max))
    return f"{middle}x ({low} to {high})"


def prepare():
    # As pip does for the peers. A checkout has no bytecode if PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(find_spec("graphcrawl").submodule_search_locations[0], quiet=1)


def machine():
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
