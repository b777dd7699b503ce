"""Serves a folder with nginx on loopback, and measures whole processes."""

import os
import platform
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

LONGEST_RUN = 600

# Debian package: the folder that holds its site.
SITES = {
    "openjdk-17-doc": "/usr/share/doc/openjdk-17-jre-headless/api",
    "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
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


@contextmanager
def nginx(package):
    """Serve a Debian documentation package, and give the URL of its first page."""
    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    if not program or not Path(SITES[package]).is_dir():
        sys.exit(f"first: apt-get install nginx-light {package}")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as work:
        config = Path(work, "nginx.conf")
        config.write_text(NGINX.format(work=work, port=port, root=SITES[package]))
        server = subprocess.Popen([program, "-c", config, "-e", Path(work, "errors.log")])
        try:
            for _ in range(100):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/index.html"
        finally:
            server.terminate()
            server.wait()


def wall_time(command):
    started = time.perf_counter()
    subprocess.run(command, check=True, timeout=LONGEST_RUN)
    return time.perf_counter() - started


def peak_megabytes(command):
    """The largest sum of PSS over a process and its children. Sampling slows the run."""
    process = psutil.Popen(command)
    deadline = time.monotonic() + LONGEST_RUN
    peak = 0
    while process.poll() is None:
        if time.monotonic() > deadline:
            process.kill()
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6


def machine():
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
