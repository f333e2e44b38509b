"""Clients that know only the .proto files: the Go example, and the README's grpcurl lines."""

import re
import shutil
import subprocess

import pytest

from tests.python.serving import ROOT, Server


def test_go_example_solves_its_model():
    with Server() as server:
        command = [ROOT / "examples/go/run", "-server", server.address]
        lines = subprocess.check_output(command, text=True).splitlines()
    # working = 10 + 0.9 (0.8 working + 0.2 broken), and broken = -20 + 0.9 working.
    working = 6.4 / 0.118
    assert lines[0] == f"working: run, worth {working:.4f}"
    assert lines[1] == f"broken: repair, worth {0.9 * working - 20:.4f}"
    assert lines[2].startswith("converged: true")


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl, or micromamba to get it")
@pytest.mark.parametrize("page", ["README.md"])
def test_grpcurl_lines_work(page):
    # A command goes on past a backslash, and past a line's end within quotes.
    command = r"^(?:\$ )?(grpcurl (?:\\\n|'[^']*'|[^'\n])*)"
    script = "\n".join(re.findall(command, (ROOT / page).read_text(), re.MULTILINE))
    with Server() as server:
        script = re.sub(r"(localhost|127\.0\.0\.1):\d+", server.address, script)
        output = subprocess.check_output(["bash", "-ec", script], text=True)
    assert '"converged": true' in output
