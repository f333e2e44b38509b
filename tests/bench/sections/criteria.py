"""The criteria other than the model's own, and analysis, each beside a peer."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import bellman
import numpy as np
from quantecon.markov import backward_induction
from scipy import sparse
from scipy.sparse import csgraph, linalg

from ..bench import Bench, Case
from ..check import TOLERANCE, disagreement, gain_fault, value_fault
from ..measure import TIME_LIMIT, connected, median_seconds, timed
from ..model import Array, Model, normalized
from ..peers.solvers import discrete_dp, prepare_mdpsolver
from ..peers.timing import Timing, Work, time_median
from ..report import PEER_HEADINGS, Table, peer_cells

_SHARE = 0.25
_HORIZON = 100

# Bellman's seconds, the peer, and what is wrong with Bellman's answer.
Race = tuple[float, Timing | None, str | None]


def criteria(bench: Bench) -> None:
    """Horizon, average, reach, until, long-run shares and analysis; at a quarter of the size."""
    headings = ("Model", "Question", "Seconds", "Passes", *PEER_HEADINGS)
    table = Table("Criteria and analysis, at a quarter of the size", *headings)
    usual = ("garnet", "savings", "queue", "reservoir", "roads", "dice", "lake")
    with connected() as (client, _):
        for case in bench.cases(usual, _SHARE):
            model, unit = case.model, case.model.pass_seconds()
            if model.live.all():
                questions = [_horizon, _average, _shares, _analysis]
            else:
                questions = [_horizon, _reach if case.name == "lake" else _until]
            with client.create(model.for_client(labels={"prize": [_prize(model)]})) as session:
                for question in questions:
                    seconds, peer, fault = question(bench, case, session)
                    cells = (question.__name__[1:], seconds, seconds / unit)
                    table.row(case.name, *cells, *peer_cells(peer, seconds), fault=fault)


def _prize(model: Model) -> int:
    """The terminal state that paying choices most often lead to."""
    return int((model.moves.sign().T @ (model.reward > 0) * ~model.live).argmax())


def _solve(session: bellman.Session, **criterion: Any) -> bellman.Solution:
    solve = partial(
        session.solve, cold=True, tolerance=TOLERANCE, time_limit=TIME_LIMIT, **criterion
    )
    runs = [solve()]
    if runs[0].details.seconds < 1:
        runs += [solve() for _ in range(4)]
    return sorted(runs, key=lambda run: run.details.seconds)[len(runs) // 2]


def _race(ours: bellman.Solution, peer: Timing | None, fault: str | None) -> Race:
    return ours.details.seconds, peer, fault if ours.converged else "not converged"


def _fastest(bench: Bench, ways: Mapping[str, Work]) -> Timing | None:
    """Each way is cut off at the best time before it."""
    best, limit = None, bench.peer_seconds * _SHARE / 2
    for name, work in ways.items() if limit else ():
        run = time_median(name, work, limit)
        if best is None or (run.solved and run.seconds < limit):
            best, limit = run, run.seconds
    return best


def _horizon(bench: Bench, case: Case, session: bellman.Session) -> Race:
    ours = _solve(session, horizon=_HORIZON)
    with warnings.catch_warnings(action="ignore"):  # that discount 1 needs a horizon
        problem = discrete_dp(case.model)
    values, _ = backward_induction(problem, _HORIZON)
    seconds = median_seconds(backward_induction, problem, _HORIZON)
    peer = Timing("quantecon backward_induction", seconds, values[0])
    return _race(ours, peer, disagreement(ours.values, values[0]))


def _average(bench: Bench, case: Case, session: bellman.Session) -> Race:
    ours, model = _solve(session, average=True), case.model
    assert ours.biases is not None
    solver = prepare_mdpsolver(model, "average")
    ways = {
        f"mdpsolver mpi parallel {n}": partial(solver, ["mpi", "parallel", n])
        for n in ("100", "10")
    }
    return _race(
        ours, _fastest(bench, ways), gain_fault(model, ours.values, ours.biases, ours.actions)
    )


def _until(bench: Bench, case: Case, session: bellman.Session) -> Race:
    """Where every move costs, the least cost until the end mirrors the total."""
    session.edit(rewards=-case.model.reward)
    ours = _solve(session, until="terminal", minimize=True)
    return _race(ours, bench.best_peer(case), value_fault(case.model, -ours.values))


def _reach(bench: Bench, case: Case, session: bellman.Session) -> Race:
    """The lake pays 1 on reaching its goal, so elsewhere this is the total."""
    ours = _solve(session, reach="prize")
    fault = value_fault(case.model, ours.values * case.model.live)
    return _race(ours, bench.best_peer(case), fault)


def _power_iteration(backward: sparse.csr_matrix) -> Array:
    """Damped, so that periodic chains settle."""
    shares = np.full(backward.shape[0], 1 / backward.shape[0])
    while np.abs((moved := backward @ shares) - shares).sum() > TOLERANCE / 100:
        shares = 0.9 * moved + 0.1 * shares
    return shares


def _inverse_iteration(backward: sparse.csr_matrix) -> Array:
    identity = sparse.eye(backward.shape[0])
    weights = linalg.spsolve((1 + 1e-12) * identity - backward, np.ones(backward.shape[0]))
    return normalized(weights)


def _scipy_shares(bench: Bench, chain: Model, first: Callable[[], object]) -> Timing | None:
    def work(method: Callable[[sparse.csr_matrix], Array]) -> tuple[float, Array]:
        return timed(lambda: (first(), method(chain.moves.T.tocsr()))[1])

    methods = {"scipy power iteration": _power_iteration, "scipy sparse LU": _inverse_iteration}
    return _fastest(bench, {name: partial(work, method) for name, method in methods.items()})


def _shares(bench: Bench, case: Case, session: bellman.Session) -> Race:
    chain = case.model.following(session.solve().actions)
    ask = partial(session.shares, time_limit=TIME_LIMIT)
    shares, seconds = ask(), median_seconds(ask)
    off = np.abs(shares @ chain.moves - shares).sum() + abs(shares.sum() - 1)
    fault = None if off <= 2 * TOLERANCE else "the shares are not stationary"
    return seconds, _scipy_shares(bench, chain, tuple), fault


def _analysis(bench: Bench, case: Case, session: bellman.Session) -> Race:
    """The peer finds the components and the shares, and leaves out the rest."""
    model = case.model
    chain = model.following(session.solve().actions)

    def count_components() -> int:
        rows = (model.moves.data, model.moves.indices, model.moves.indptr[model.state_ptr])
        graph = sparse.csr_matrix(rows, (model.state_count,) * 2, copy=True)
        graph.sum_duplicates()
        return csgraph.connected_components(graph, connection="strong")[0]

    ask = partial(session.analyze, time_limit=TIME_LIMIT)
    found, seconds = ask(), median_seconds(ask)
    # With no terminal state, the radius is the discount.
    right = found.component_count == count_components() and (
        abs(found.spectral_radius - model.discount) <= TOLERANCE
    )
    fault = None if right else "the components or the radius are wrong"
    return seconds, _scipy_shares(bench, chain, count_components), fault
