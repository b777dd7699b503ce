"""A worker process: a ThreadRunner between two pipes. It ends when its input does."""

import gc
import os
import pickle
import sys
from contextlib import suppress
from threading import Thread
from typing import BinaryIO

from graphcrawl.crawler.runners.threads import ThreadRunner


def send(pipe: BinaryIO, message: object) -> None:
    import cloudpickle  # since a handler from a script or a notebook cannot be imported

    pipe.write(cloudpickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _receive(runner: ThreadRunner, jobs: BinaryIO) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            runner.submit(pickle.load(jobs))
    os._exit(0)


def main() -> None:
    jobs, reports = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    with suppress(BrokenPipeError, EOFError):
        runner = ThreadRunner(pickle.load(jobs))
        gc.freeze()
        gc.set_threshold(100_000)
        Thread(target=_receive, args=(runner, jobs), daemon=True).start()
        send(reports, [])  # ready
        while True:
            if news := runner.poll(1.0):
                send(reports, news)
    os._exit(0)


if __name__ == "__main__":
    main()
