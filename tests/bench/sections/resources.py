"""Loading time, memory and threads."""

import re
from collections.abc import Iterator
from pathlib import Path

import bellman
import numpy as np
from scipy import sparse

from ...python.serving import Server
from ..bench import Bench
from ..check import TOLERANCE, value_fault
from ..families import CORE
from ..measure import connected, run, timed
from ..model import Array, normalized
from ..report import Table

_ACTIONS, _OUTCOMES = 8, 10
_BLOCKS = 250
_HUGE_DISCOUNT = 0.99


def loading(bench: Bench) -> None:
    """What the whole command adds to the solve, and memory a transition."""
    headings = ("Model", "Load, s", "Whole command, s", "Beyond the solve and 60 ms, passes")
    table = Table(
        "Loading and memory", *headings, "Stored bytes a transition", "Peak bytes a transition"
    )
    with connected() as (client, _):
        for case in bench.cases(CORE):
            ours = run(bench.folder, "solve", case.file)
            beyond = max(0, ours.whole - ours.solve - 0.06) / case.model.pass_seconds()
            with client.create(case.model.for_client()) as session:
                stored = session.describe().model.memory_bytes
            memory = (stored / case.model.moves.nnz, ours.peak_bytes / case.model.moves.nnz)
            fault = ours.fault or value_fault(case.model, ours.value)
            table.row(case.name, ours.load, ours.whole, beyond, *memory, fault=fault)


def threads(bench: Bench) -> None:
    """Every thread against one, which must give the same bits."""
    table = Table("Threads", "Model", "One thread, s", "All threads, s", "Speed-up")
    for case in bench.cases(CORE):
        one, every = (run(bench.folder, "solve", case.file, "--threads", n) for n in (1, 0))
        same = one.value.tobytes() == every.value.tobytes() and (one.action == every.action).all()
        fault = None if same else "the bits differ"
        table.row(case.name, one.solve, every.solve, one.solve / every.solve, fault=fault)


def growth(bench: Bench) -> None:
    """Time and memory at ten times the size."""
    headings = ("Model", "Transitions", "Load, s", "Solve, s", "Solve, passes", "Iterations")
    table = Table("Ten times the size", *headings, "Peak bytes a transition")
    for name in bench.models or ("garnet", "savings", "pendulum", "queue", "grid", "stages"):
        for case in (bench.case(name, share) for share in (1, 10)):
            ours, model = run(bench.folder, "solve", case.file), case.model
            cells = (ours.load, ours.solve, ours.solve / model.pass_seconds())
            peak = ours.peak_bytes / model.moves.nnz
            fault = ours.fault or value_fault(model, ours.value)
            table.row(name, model.moves.nnz, *cells, ours.report["iterations"], peak, fault=fault)


def _block(seed: int, block: int, states: int) -> tuple[Array, sparse.csr_matrix, Array]:
    """The choices of one run of `states` states of a random model."""
    rng = np.random.default_rng([seed, block])
    shape = (states * _ACTIONS, _OUTCOMES)
    target = rng.integers(states * _BLOCKS, size=shape, dtype=np.int32)
    moves = sparse.csr_matrix(
        (
            normalized(rng.random(shape)).ravel(),
            target.ravel(),
            np.arange(shape[0] + 1) * _OUTCOMES,
        ),
        (shape[0], states * _BLOCKS),
    )
    return np.arange(states + 1) * _ACTIONS, moves, rng.random(shape[0])


def _residual(seed: int, block: int, states: int, value: Array) -> float:
    _, moves, reward = _block(seed, block, states)
    best = (reward + _HUGE_DISCOUNT * (moves @ value)).reshape(states, _ACTIONS).max(1)
    return float(np.abs(best - value[block * states : (block + 1) * states]).max())


def _peak_gigabytes(server: Server) -> float:
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e9


def huge(bench: Bench) -> None:
    """A random model of 500 million transitions, streamed from a generator."""
    allowed = 8 * bench.scale
    limit = allowed * 15 / 16  # the server's limit leaves out the program and gRPC's buffers
    headings = ("Transitions", "Generate and upload, s", "Of that, generating", "Solve, s")
    table = Table(
        f"A streamed model, on a server limited to {limit:g} GB",
        *headings,
        "Server's peak on loading, GB",
        "In all",
    )
    states = max(1, int(5e8 * bench.scale) // (_BLOCKS * _ACTIONS * _OUTCOMES))
    generating = []

    def blocks() -> Iterator[tuple[Array, sparse.csr_matrix, Array]]:
        for block in range(_BLOCKS):
            seconds, arrays = timed(_block, bench.seed, block, states)
            generating.append(seconds)
            yield arrays

    with connected("--memory-limit", int(limit * 1e9)) as (client, server):
        model = bellman.from_blocks(states * _BLOCKS, blocks(), discount=_HUGE_DISCOUNT)
        upload, session = timed(client.create, model)
        loaded = _peak_gigabytes(server)
        solution = session.solve(tolerance=TOLERANCE)
        peak = _peak_gigabytes(server)
    worst = max(_residual(bench.seed, n, states, solution.values) for n in range(0, _BLOCKS, 25))
    fault = None if worst <= 2 * TOLERANCE else "the values miss the Bellman equation"
    fault = fault or (f"over {allowed:g} GB" if peak > allowed else None)
    transitions = states * _BLOCKS * _ACTIONS * _OUTCOMES
    table.row(
        transitions, upload, sum(generating), solution.details.seconds, loaded, peak, fault=fault
    )
