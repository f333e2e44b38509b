"""Times functions and runs of the `bellman` command."""

import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import bellman
import grpc
import numpy as np
from bellman.v1 import service_pb2_grpc

from ..python.serving import BIN, Server
from .check import TOLERANCE
from .model import Array

Result = TypeVar("Result")

TIME_LIMIT = 30  # seconds, after which Bellman's answer counts as not converged

_STOPPED_EARLY = 3
_REPEAT_BELOW_SECONDS = 1

# A child's peak memory starts from its parent's, so a small process stands in between.
_WATCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def timed(function: Callable[..., Result], *args: Any, **options: Any) -> tuple[float, Result]:
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def samples(count: int, function: Callable[..., object], *args: Any, **options: Any) -> Array:
    """The seconds of each of `count` calls."""
    return np.array([timed(function, *args, **options)[0] for _ in range(count)])


def median_seconds(function: Callable[..., object], *args: Any, **options: Any) -> float:
    """Of as many calls as fit in a tenth of a second, from three to a hundred."""
    seconds = list(samples(3, function, *args, **options))
    while sum(seconds) < 0.1 and len(seconds) < 100:
        seconds.append(timed(function, *args, **options)[0])
    return float(np.median(seconds))


def loopback_seconds(size: int) -> float:
    """To move that many bytes over a bare TCP socket, into new memory."""
    data = bytes(size)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as sender,
        listener.accept()[0] as receiver,
    ):
        threading.Thread(target=sender.sendall, args=(data,)).start()
        return timed(receiver.recv, len(data), socket.MSG_WAITALL)[0]


@contextmanager
def connected(*flags: object) -> Iterator[tuple[bellman.Client, Server]]:
    """A new server on loopback, and a client of it."""
    with Server(*flags) as server, bellman.connect(server.address) as client:
        yield client, server


@contextmanager
def generated_stub(server: Server) -> Iterator[Any]:
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield service_pb2_grpc.PlannerServiceStub(channel)  # type: ignore[no-untyped-call]


def command(*words: object, launcher: Sequence[str] = ()) -> str:
    """The standard output of `bellman WORDS...`."""
    line = [*launcher, *map(str, (BIN / "bellman", *words))]
    done = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != _STOPPED_EARLY:
        done.check_returncode()
    return done.stdout


@dataclass(frozen=True)
class Run:
    """A command that gave values. Times are in seconds."""

    load: float
    solve: float
    whole: float
    peak_bytes: float
    report: dict[str, Any]
    value: Array
    action: Array

    @property
    def fault(self) -> str | None:
        return None if self.report["converged"] else "not converged"


def run(folder: Path, *words: object) -> Run:
    """The medians of five runs where they are short, and otherwise one run."""
    out = folder / "answer.npz"
    flags = ["--json", "-o", out, "--tolerance", TOLERANCE, "--time-limit", TIME_LIMIT]
    figures = []
    for _ in range(5):
        output = command(*words, *flags, launcher=[sys.executable, "-S", "-c", _WATCHER])
        text, whole, peak = output.rsplit(maxsplit=2)
        report = json.loads(text)
        parts = report["seconds"]
        figures.append([parts["load"], parts["solve"], float(whole), float(peak)])
        if figures[0][2] > _REPEAT_BELOW_SECONDS:
            break
    load, solve, seconds, peak_bytes = np.median(figures, 0)
    with np.load(out) as answer:
        return Run(load, solve, seconds, peak_bytes, report, answer["value"], answer["action"])
