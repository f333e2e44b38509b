"""A real bellmand on a loopback port, for tests and benchmarks."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("BELLMAN_BIN", ROOT / "build" / "bin")).resolve()


class Server(NamedTuple):
    address: str
    pid: int


@contextmanager
def serving(*flags: object) -> Iterator[Server]:
    """In memory, unless `flags` has --data-dir."""
    storage = [] if "--data-dir" in flags else ["--in-memory"]
    command = [BIN / "bellmand", "--exit-with-parent", "--listen", "127.0.0.1:0", *storage, *flags]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            assert process.stdout
            if not (banner := process.stdout.readline().decode()):
                log.seek(0)
                raise RuntimeError(f"bellmand did not start: {log.read()}")
            yield Server(banner.split()[-1], process.pid)
        finally:
            process.terminate()
