"""How a crawl through Redis scales with its workers, and what each page costs the leader."""

import argparse
import gc
import statistics
import subprocess
import time
from contextlib import ExitStack, contextmanager

from harness import GRAPHCRAWL, free_port, generated, machine, prepare, spread, wait_for

from graphcrawl import crawl


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def measure(seeds, workers):
    """The pages, and the leader's seconds by the clock and of its CPU. This process leads."""
    port = free_port()
    url = f"redis://127.0.0.1:{port}"
    with ExitStack() as processes:
        server = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        processes.enter_context(running(server, stdout=subprocess.DEVNULL))
        wait_for(port)
        for _ in range(workers):
            command = [*GRAPHCRAWL, "worker", "--redis", url]
            processes.enter_context(running(command, stderr=subprocess.PIPE)).stderr.readline()
        crawl(seeds[0], redis=url, max_pages=1, progress=False)  # does the leader's imports
        started, used = time.perf_counter(), time.process_time()
        result = crawl(seeds, redis=url, max_time=600, progress=False)
        seconds, cpu = time.perf_counter() - started, time.process_time() - used
    assert result.stopped == "finished"
    assert not result.reasons("failed")
    return len(result.order), seconds, cpu


def main(runs):
    prepare()
    print(machine())
    gc.set_threshold(100_000)  # as the command line does
    with generated(sites=100, pages=80, latency=0.1) as seeds:
        pairs = [(measure(seeds, 1), measure(seeds, 4)) for _ in range(runs)]
    print(f"100 sites, 100 ms of latency, {pairs[0][0][0]:,} pages:")
    for name, rows in zip(("1 worker", "4 workers"), zip(*pairs, strict=True), strict=True):
        report(name, rows)
    print(f"  4 against 1: {spread([one[1] / four[1] for one, four in pairs], 2)}", flush=True)
    with generated(sites=4, pages=10_000) as seeds:
        print("4 sites, no latency, 40,000 pages:")
        report("1 worker", [measure(seeds, 1) for _ in range(runs)])


def report(name, rows):
    rate, of_cpu = (statistics.median(row[0] / row[at] for row in rows) for at in (1, 2))
    print(f"  {name}: {rate:,.0f} pages a second; {of_cpu:,.0f} a second of the leader's CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    main(parser.parse_args().runs)
