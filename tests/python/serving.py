"""A real bellmand on a free loopback port, for tests and benchmarks."""

import os
import select
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Self

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("BELLMAN_BIN", ROOT / "build" / "bin")).resolve()
# Seconds. Long enough for a sanitizer build on a loaded machine: what takes longer has hung.
PATIENCE = 300


class Server:
    """Starts at once, in memory unless `flags` has --data-dir. Leaving a `with` block kills it."""

    def __init__(self, *flags: object) -> None:
        storage = [] if "--data-dir" in flags else ["--in-memory"]
        command = [BIN / "bellmand", "--exit-with-parent", "--listen", "127.0.0.1:0", *storage]
        self._log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(word) for word in (*command, *flags)],
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={k: v for k, v in os.environ.items() if not k.startswith("BELLMAN_")},
        )
        self.pid = self.process.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, fault: object, *_: object) -> None:
        with self._log, self.process:
            if fault:
                self._log.seek(0)
                print(f"bellmand's status: {self.process.poll()}; its log ends:")
                print(self._log.read()[-8000:])
            self.kill()

    @cached_property
    def address(self) -> str:
        """Waits until the server listens."""
        output = self.process.stdout
        assert output
        assert select.select([output], [], [], PATIENCE)[0], "bellmand does not listen"
        banner = output.readline().decode()
        assert banner, "bellmand did not start"
        return banner.split()[-1]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
