"""Bellman's methods against the peers'."""

import numpy as np

from .. import chart
from ..bench import Bench, Case
from ..check import answer_fault, disagreement, value_fault
from ..families import APPLIED, DISCOUNTED_CORE, RACED
from ..measure import Run, connected, run
from ..model import Model
from ..peers.timing import Peers, Timing
from ..peers.tuning import winners
from ..report import PEER_HEADINGS, Table, figure, peer_cells, print_mean_ratio

_METHODS_SHARE = 0.25
_SWEEPS = 20


def _fault(model: Model, ours: Run, peer: Timing | None) -> str | None:
    fault = ours.fault or answer_fault(model, ours.value, ours.action)
    if not fault and peer and peer.solved and peer.value is not None:
        return disagreement(ours.value, peer.value)
    return fault


def solve(bench: Bench) -> None:
    """Solve on default settings, against the best configuration of any peer."""
    table = Table("Solve", "Model", "Transitions", "Seconds", "Passes", *PEER_HEADINGS)
    races = {}
    for case in bench.cases(RACED):
        ours = run(bench.folder, "solve", case.file)
        passes = ours.solve / case.model.pass_seconds()
        peer = bench.best_peer(case)
        cells = (case.name, case.model.moves.nnz, ours.solve, passes, *peer_cells(peer, ours.solve))
        table.row(*cells, fault=_fault(case.model, ours, peer))
        if peer and not peer.fault:
            races[case.name] = peer, ours.solve
    for what, names in (("discounted core", DISCOUNTED_CORE), ("applied", APPLIED), ("all", races)):
        print_mean_ratio(f"{what} models", (races[name] for name in names if name in races))
    if bench.chart and races:
        chart.draw(bench.chart, races)


def methods(bench: Bench) -> None:
    """Each method against the peers' of its name, and Solve against them; at a quarter size."""
    headings = ("Model", "Method", "Seconds", *PEER_HEADINGS, "Solve's time over this")
    table = Table("Methods, at a quarter of the size", *headings)
    for case in bench.cases(DISCOUNTED_CORE, _METHODS_SHARE):
        _race_methods(bench, case, table)


def _race_methods(bench: Bench, case: Case, table: Table) -> None:
    limit = bench.peer_seconds * _METHODS_SHARE
    best = run(bench.folder, "solve", case.file)
    policy = bench.folder / "policy.npz"
    np.savez(policy, value=best.value, action=best.action)
    peers, configurations = Peers(case.model), winners().get(case.name, {})
    for method in ("value-iterate", "policy-iterate", "evaluate"):
        evaluating = method == "evaluate"
        if evaluating:
            peers = Peers(case.model.following(best.action))
        flags = ["--policy", policy] if evaluating else []
        ours = run(bench.folder, method, case.file, *flags)
        configuration = configurations.get(method) if limit else None
        peer = peers.time(configuration, limit) if configuration else None
        if evaluating:
            automatic, fault = "", ours.fault or value_fault(peers.model, ours.value)
        else:
            automatic, fault = figure(best.solve / ours.solve), _fault(case.model, ours, peer)
        cells = (case.name, method, ours.solve, *peer_cells(peer, ours.solve), automatic)
        table.row(*cells, fault=fault)


def sweep(bench: Bench) -> None:
    """One synchronous sweep, in passes."""
    table = Table("Sweep", "Model", "Passes a sweep", "Passes for a call of one, with its bound")
    with connected() as (client, _):
        for case in bench.cases(DISCOUNTED_CORE):
            with client.create(case.model.for_client()) as session:
                one, more = (
                    np.median([session.sweep(n, reset=True).details.seconds for _ in range(3)])
                    for n in (1, 1 + _SWEEPS)
                )
                before, after = session.sweep().values, session.sweep().values
            unit = case.model.pass_seconds()
            fault = disagreement(after, case.model.best_of(case.model.q_values(before)))
            table.row(case.name, (more - one) / _SWEEPS / unit, one / unit, fault=fault)
