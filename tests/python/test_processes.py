"""The private server's life, Ctrl-C, and installing the package."""

import os
import select
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import bellman
import numpy as np
import pytest
from pytest import approx

from tests.python.serving import ROOT

LOOP = bellman.from_rows([0, 1], [[1]], [1], discount=0.5)


def servers_of(pid):
    children = " ".join(p.read_text() for p in Path(f"/proc/{pid}/task").glob("*/children"))
    return {int(c) for c in children.split() if Path(f"/proc/{c}/comm").read_text() == "bellmand\n"}


def test_a_private_server_ends_with_its_client_and_ignores_a_shared_ones_settings(monkeypatch):
    monkeypatch.setenv("BELLMAN_TOKEN_FILE", "absent")
    before = servers_of(os.getpid())
    with bellman.local() as client:
        assert client.solve(LOOP).values == approx([2])
        assert len(servers_of(os.getpid()) - before) == 1
    assert servers_of(os.getpid()) == before
    session = bellman.local().create(LOOP)
    assert session.solve().values == approx([2])
    del session
    assert servers_of(os.getpid()) == before


def test_a_private_server_ends_when_python_is_killed(tmp_path):
    program = "import bellman; client = bellman.local(); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as python:
        python.stdout.readline()
        (server,) = servers_of(python.pid)
        ending = os.pidfd_open(server)
        python.kill()
    assert select.select([ending], [], [], 30)[0]
    os.close(ending)


def test_solve_starts_another_server_after_one_has_died():
    program = """
import os, pathlib, signal, bellman
loop = bellman.from_rows([0, 1], [[1]], [1], discount=0.5)
bellman.solve(loop)
server = int(pathlib.Path(f"/proc/self/task/{os.getpid()}/children").read_text())
os.kill(server, signal.SIGKILL)
os.wait()
try:
    bellman.solve(loop)
except bellman.Error:
    print(bellman.solve(loop).values[0])
"""
    assert float(subprocess.check_output([sys.executable, "-c", program])) == approx(2)


def test_a_server_that_cannot_start_says_why(monkeypatch, tmp_path):
    with pytest.raises(bellman.Error, match=r"did not start.*--threads"):
        bellman.local(["--threads", "none"])
    monkeypatch.setenv("BELLMAN_BIN", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="BELLMAN_BIN"):
        bellman.local()


def test_ctrl_c_cancels_the_servers_work(robot):
    """A solve queues behind sweeps, so it returns only once they have stopped."""
    main, fired = threading.get_ident(), []

    def press_ctrl_c_soon(_):
        if not fired:
            fired.append(threading.Timer(0.02, signal.pthread_kill, (main, signal.SIGINT)))
            fired[0].start()

    # A shell starts background jobs with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            robot.sweep(10**12, time_limit=120, progress=press_ctrl_c_soon)
    finally:
        signal.signal(signal.SIGINT, previous)
    solving = threading.Thread(target=robot.solve, daemon=True)
    solving.start()
    solving.join(60)
    assert not solving.is_alive()
    robot.edit(slip=0)
    assert robot.solve().start_value == approx(0.8, abs=1e-6)


def test_threads_share_a_client(client):
    found = np.zeros(8)

    def solve(reward):
        model = bellman.from_rows([0, 1], [[1]], [reward], discount=0.5)
        found[reward] = client.solve(model).values[0]

    threads = [threading.Thread(target=solve, args=(reward,)) for reward in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == approx(2 * np.arange(8), abs=1e-6)


def test_the_installed_package_works_away_from_the_checkout(tmp_path):
    checkout, target = tmp_path / "checkout", tmp_path / "installed"
    for part in ("client/python", "proto"):
        shutil.copytree(ROOT / part, checkout / part, ignore=shutil.ignore_patterns("*_pb2*"))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
    package = checkout / "client" / "python"
    subprocess.run([*pip, "--no-build-isolation", "--target", target, package], check=True)
    shutil.rmtree(checkout)
    program = """
import bellman
loop = bellman.from_rows([0, 1], [[1]], [1], discount=0.5)
print(bellman.__file__, bellman.solve(loop).values[0])
"""
    where, value = subprocess.check_output([sys.executable, "-c", program], cwd=target).split()
    assert Path(where.decode()).is_relative_to(target)
    assert (target / "bellman" / "py.typed").exists()
    assert float(value) == approx(2)
