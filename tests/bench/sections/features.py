"""Simulation, each criterion, and the smallest and oddest models."""

import bellman
import grpc
import numpy as np
import quantecon
from bellman.v1 import service_pb2, service_pb2_grpc

from ...python.serving import ROOT, serving
from ..bench import Bench, Case
from ..check import answer_fault
from ..families.odd import SHAPES
from ..measure import command, run, samples, timed
from ..model import Array
from ..report import Table

_STEPS = 500
_ROBOT = ROOT / "examples" / "robot-4x3.grid"
_ROBOT_START_VALUE = 0.7053082  # Russell and Norvig's 0.705
_TIME_LIMIT = 60


def simulate(bench: Bench) -> None:
    """Steps a second, in cache and against QuantEcon's chain simulation on a large model."""
    headings = ("States", "Threads", "Million steps a second", "QuantEcon's", "Ratio")
    table = Table("Simulation of garnet's best policy", *headings)
    episodes = max(100, int(40_000 * bench.scale))
    with serving() as server, bellman.connect(server.address) as client:
        for case in (bench.case("garnet", 0.005 / bench.scale), bench.case("garnet")):
            session = client.create(case.for_client())
            action = session.solve().actions
            expected = session.evaluate(action, horizon=_STEPS).values[0]
            theirs = _quantecon_rate(case, action, episodes // 4) if bench.with_peers else np.nan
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
    chain.simulate_indices(2, 0)  # compiles, and builds its tables
    return episodes * _STEPS / timed(chain.simulate_indices, _STEPS + 1, 0, episodes)[0] / 1e6


def tiny(bench: Bench) -> None:
    """The 4 by 3 world as a whole command and as a call."""
    table = Table("A tiny model", "Interface", "Median, ms", "p90, ms")

    def row(what: str, seconds: Array, value: float) -> None:
        fault = None if abs(value - _ROBOT_START_VALUE) < 2e-6 else f"the start is worth {value}"
        table.row(what, *np.quantile(1000 * seconds, [0.5, 0.9]), fault=fault)

    with serving() as server, bellman.connect(server.address) as client:
        remote = ("--server", server.address)
        for what, flags in (("Command, in process", ()), ("Command, to a server", remote)):
            value = run(bench.folder, "solve", _ROBOT, *flags).value[7]
            row(what, samples(20, command, "solve", _ROBOT, *flags), value)
        command("session", "create", "robot", _ROBOT, *remote)
        session = client.session("robot")
        row("Python, solve", samples(500, session.solve, cold=True), session.solve().values[8])
        with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
            solve = service_pb2_grpc.PlannerServiceStub(channel).Solve  # type: ignore[no-untyped-call]
            request = service_pb2.SolveRequest(session="robot", cold=True)
            value = list(solve(request))[-1].result.start_value
            row("Generated Python stub, solve", samples(500, lambda: list(solve(request))), value)


def criteria(bench: Bench) -> None:
    """Each criterion, and analysis, on large models."""
    table = Table("Criteria and analysis", "Model", "Question", "Seconds", "Passes", "Error bound")
    with serving() as server, bellman.connect(server.address) as client:
        for case in bench.cases(("garnet", "queue", "reservoir", "roads", "dice")):
            unit = case.model.pass_seconds()
            with client.create(case.for_client()) as session:
                for question, options in _questions(case).items():
                    options["time_limit"] = _TIME_LIMIT
                    found = session.solve(cold=True, **options)
                    seconds, fault = (
                        found.details.seconds,
                        None if found.converged else "not converged",
                    )
                    table.row(
                        case.name, question, seconds, seconds / unit, found.error_bound, fault=fault
                    )
                seconds, analysis = timed(session.analyze, time_limit=_TIME_LIMIT)
                low, high = analysis.spectral_radius_low, analysis.spectral_radius_high
                fault = (
                    None
                    if low <= min(high, case.model.discount + 1e-9)
                    else "the radius is too large"
                )
                table.row(case.name, "analyze", seconds, seconds / unit, "", fault=fault)


def _questions(case: Case) -> dict[str, bellman.SolveOptions]:
    """The model's own criterion comes last, so that analysis finds it solved."""
    if case.model.discount < 1:
        return {"horizon 100": {"horizon": 100}, "average": {"average": True}, "discounted": {}}
    return {
        "horizon 100": {"horizon": 100},
        "reach": {"reach": "terminal"},
        "until": {"until": "terminal"},
        "total": {},
    }


def shapes(bench: Bench) -> None:
    """A long thin model; a million actions, outcomes or components; discount 0.999999."""
    table = Table("Odd shapes", "Model", "Transitions", "Load, s", "Solve, s", "Solve, passes")
    for shape in SHAPES:
        model = shape(bench.scale, np.random.default_rng(bench.seed))
        model.save(path := bench.folder / "shape.npz")
        ours = run(bench.folder, "solve", path, "--time-limit", _TIME_LIMIT)
        cells = (shape.__name__, model.moves.nnz, ours.load, ours.solve)
        fault = ours.fault or answer_fault(model, ours.value, ours.action)
        table.row(*cells, ours.solve / model.pass_seconds(), fault=fault)
