"""Simulation, and the smallest and oddest models."""

import numpy as np
import quantecon
from bellman.v1 import service_pb2

from ...python.serving import ROOT
from ..bench import Bench, Case
from ..check import answer_fault
from ..families import SHAPES
from ..measure import command, connected, generated_stub, run, samples, timed
from ..model import Array
from ..report import PEER_HEADINGS, Table, peer_cells

_STEPS = 500
_ROBOT = ROOT / "examples" / "robot-4x3.grid"
_ROBOT_START_VALUE = 0.7053082  # Russell and Norvig's 0.705


def simulate(bench: Bench) -> None:
    """Steps a second, in cache and against QuantEcon's chain simulation on a large model."""
    headings = ("States", "Threads", "Million steps a second", "QuantEcon's", "Ratio")
    table = Table("Simulation of garnet's best policy", *headings)
    episodes = max(100, int(40_000 * bench.scale))
    with connected() as (client, _):
        for case in (bench.case("garnet", 0.005 / bench.scale), bench.case("garnet")):
            session = client.create(case.model.for_client())
            action = session.solve().actions
            expected = session.evaluate(action, horizon=_STEPS).values[0]
            theirs = _quantecon_rate(case, action, episodes // 4) if bench.peer_seconds else np.nan
            for threads in (1, 0):
                played = session.simulate(
                    start=0, episodes=episodes, max_steps=_STEPS, threads=threads
                )
                rate = episodes * played.details.mean_length / played.details.seconds / 1e6
                off = abs(played.mean - expected) > 5 * played.standard_error
                cells = (case.model.state_count, str(threads or "all"), rate, theirs, rate / theirs)
                table.row(*cells, fault="the mean is not the value" if off else None)


def _quantecon_rate(case: Case, action: Array, episodes: int) -> float:
    chain = quantecon.MarkovChain(case.model.following(action).moves)
    chain.simulate_indices(2, 0, 2)  # compiles, and builds its tables
    return episodes * _STEPS / timed(chain.simulate_indices, _STEPS + 1, 0, episodes)[0] / 1e6


def tiny(bench: Bench) -> None:
    """The 4 by 3 world as a whole command and as a call."""
    table = Table("A tiny model", "Interface", "Median, ms", "p90, ms")

    def row(what: str, seconds: Array, value: float) -> None:
        fault = None if abs(value - _ROBOT_START_VALUE) < 2e-6 else f"the start is worth {value}"
        table.row(what, *np.quantile(1000 * seconds, [0.5, 0.9]), fault=fault)

    with connected() as (client, server):
        remote = ("--server", server.address)
        for what, flags in (("Command, in process", ()), ("Command, to a server", remote)):
            value = run(bench.folder, "solve", _ROBOT, *flags).value[7]
            row(what, samples(20, command, "solve", _ROBOT, *flags), value)
        command("session", "create", "robot", _ROBOT, *remote)
        session = client.session("robot")
        row("Python, solve", samples(500, session.solve, cold=True), session.solve().values[8])
        with generated_stub(server) as stub:
            solve = stub.Solve
            request = service_pb2.SolveRequest(session="robot", cold=True)
            value = list(solve(request))[-1].result.start_value
            row("Generated Python stub, solve", samples(500, lambda: list(solve(request))), value)


def shapes(bench: Bench) -> None:
    """A long thin model; a million actions, outcomes or components; discount 0.999999."""
    table = Table(
        "Odd shapes", "Model", "Transitions", "Load, s", "Solve, s", "Solve, passes", *PEER_HEADINGS
    )
    for case in bench.cases(SHAPES):
        model, ours = case.model, run(bench.folder, "solve", case.file)
        cells = (case.name, model.moves.nnz, ours.load, ours.solve)
        fault = ours.fault or answer_fault(model, ours.value, ours.action)
        passes = ours.solve / model.pass_seconds()
        table.row(*cells, passes, *peer_cells(bench.best_peer(case), ours.solve), fault=fault)
