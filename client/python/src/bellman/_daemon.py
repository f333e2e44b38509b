"""A private bellmand, which never outlives this process."""

import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

from ._errors import Error

_BANNER = "listening on "
_FLAGS = ("--in-memory", "--exit-with-parent", "--log-format", "none")


def _program() -> str:
    folder = os.environ.get("BELLMAN_BIN")
    if program := shutil.which("bellmand", path=folder):
        return program
    raise FileNotFoundError(
        f"there is no bellmand in {folder}, which BELLMAN_BIN names"
        if folder
        else "there is no bellmand on the PATH: add its folder, or name it in BELLMAN_BIN"
    )


def _stop(process: subprocess.Popen[str], folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's server alone
        process.kill()  # it has nothing to save
        process.wait()
        shutil.rmtree(folder, ignore_errors=True)


class Daemon:
    """Keeps everything in memory, behind a socket that only this user can reach."""

    def __init__(self, flags: Sequence[str]) -> None:
        program = _program()
        folder = Path(tempfile.mkdtemp(prefix="bellman-"))
        self.address = f"unix:{folder}/socket"
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(
                [program, *_FLAGS, "--listen", self.address, *flags],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                # Settings that are meant for a shared server, such as its token, do not apply.
                env={k: v for k, v in os.environ.items() if not k.startswith("BELLMAN_")},
                # Ctrl-C in a terminal is to cancel a call, not to end the server.
                start_new_session=True,
            )
        self.stop = weakref.finalize(self, _stop, process, folder, os.getpid())
        assert process.stdout
        with process.stdout as output:
            if not output.readline().startswith(_BANNER):
                complaint = (folder / "log").read_text(errors="replace").strip()
                self.stop()
                raise Error(f"bellmand did not start: {complaint}")
