"""Re-planning on a map, and queries."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import bellman
import numpy as np

from ...python.serving import Server
from ..bench import Bench
from ..exports import read_map, write_map
from ..families.odd import maze
from ..measure import command, connected, samples, timed
from ..model import Array
from ..report import Table

_BLOCKED_CELLS = 20
_QUERIES = 2000


@contextmanager
def solved_map(bench: Bench) -> Iterator[tuple[bellman.Session, Server, Array]]:
    """The session "map" with slip 0.2 and the last open cell as its goal; and its open cells."""
    path = bench.map or bench.folder / "maze.map"
    if not bench.map:
        write_map(maze(int(512 * bench.scale**0.5), np.random.default_rng(bench.seed)), path)
    is_open = read_map(path)
    flags = ("--slip", 0.2, "--goal", np.flatnonzero(is_open)[-1])
    with connected() as (client, server):
        command("session", "create", "map", path, *flags, "--server", server.address)
        session = client.session("map")
        session.solve(fetch=False)
        yield session, server, is_open


def replan(bench: Bench) -> None:
    """Blocking a random cell of a maze and re-planning, against a cold solve."""
    headings = ("Open cells", "Cold solve, s", "Edit and re-plan, median s", "Cold over median")
    table = Table(f"Re-planning, over {_BLOCKED_CELLS} cells", *headings, "Slowest over cold")
    warm, cold, fault = [], [], None
    with solved_map(bench) as (session, _, is_open):
        cells = np.flatnonzero(is_open)[:-1]
        for cell in np.random.default_rng(bench.seed).choice(cells, _BLOCKED_CELLS):
            with session.fork() as fork:
                editing, _ = timed(fork.edit, block=[cell])
                warm.append(editing + timed(fork.solve, fetch=False)[0])
                replanned = fork.result()
                cold.append(timed(fork.solve, cold=True, fetch=False)[0])
                fresh = fork.result()
            bound = replanned.error_bound + fresh.error_bound
            close = np.allclose(replanned.values, fresh.values, rtol=0, atol=bound, equal_nan=True)
            if not (close and replanned.converged):
                fault = f"warm and cold differ with cell {cell} blocked"
    gain = np.divide(cold, warm)
    medians = np.median([cold, warm, gain], 1)
    table.row(len(cells) + 1, *medians, 1 / gain.min(), fault=fault)


def query(bench: Bench) -> None:
    """The latency of Query for one state of the maze, from Python."""
    table = Table("Query, from Python on loopback", "Server", "Median, ms", "p99, ms")
    with solved_map(bench) as (session, _, is_open), ThreadPoolExecutor(1) as pool:
        cells, solution = np.flatnonzero(is_open), session.result()
        rng = np.random.default_rng(bench.seed)

        def measure(when: str) -> None:
            asked, answers = iter(rng.choice(cells, _QUERIES).tolist()), []
            seconds = samples(_QUERIES, lambda: answers.append(session.query(next(asked))))
            wrong = [a for a in answers if a.value != solution.values[int(str(a.state))]]
            fault = f"the value of {wrong[0].state} is not the solution's" if wrong else None
            table.row(when, *np.quantile(1000 * seconds, [0.5, 0.99]), fault=fault)

        measure("idle")
        # Sweeps on a fork fill the cores until it is deleted, and publish nothing.
        with session.fork() as fork:
            sweeping = pool.submit(fork.sweep, 10**9, reset=True, time_limit=60, fetch=False)
            measure("every core sweeping")
            if sweeping.done():
                raise RuntimeError(f"the sweeps ended early: {sweeping.result()}")
