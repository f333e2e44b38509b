"""The Python client against QuantEcon in the same process."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bellman
import gymnasium
import numpy as np
import quantecon

from ..bench import Bench, Case
from ..check import TOLERANCE, disagreement, value_fault
from ..exports import as_gymnasium, as_product, as_table
from ..families import DISCOUNTED_CORE
from ..measure import connected, median_seconds, timed
from ..model import Array, Model
from ..peers.solvers import discrete_dp, prepare_quantecon
from ..report import Table, figure, peer_cells, print_mean_ratio

_RESOLVES = 50

# What any use of a source must do first: its description, and a call that does it.
Look = tuple[str, Callable[[], object]]


def end_to_end(bench: Bench) -> None:
    """Upload, solve and download from Python, against the peer's solve alone."""
    headings = ("Model", "Transitions", "Upload, s", "Solve and download, s", "Together")
    table = Table("Python, on loopback", *headings, "Best peer", "Its solve alone", "Ratio")
    races = []
    for case in bench.cases(DISCOUNTED_CORE):
        peer = bench.best_peer(case)
        runs = [_upload_and_solve(case) for _ in range(3)]
        upload, solve, value = sorted(runs, key=lambda run: run[0] + run[1])[1]
        cells = (case.name, case.model.moves.nnz, upload, solve, upload + solve)
        table.row(*cells, *peer_cells(peer, upload + solve), fault=value_fault(case.model, value))
        if peer:
            races.append((peer, upload + solve))
    print_mean_ratio("these models", races)


def _upload_and_solve(case: Case) -> tuple[float, float, Array]:
    with connected() as (client, _):
        upload, session = timed(lambda: client.create(case.model.for_client()))
        solve, solution = timed(session.solve, tolerance=TOLERANCE)
    return upload, solve, solution.values


def sources(bench: Bench) -> None:
    """Each of Python's ways to give a model, against one look at it and then compressed rows."""
    headings = ("Source", "Transitions", "Convert and upload, s", "As compressed rows, s")
    table = Table("Models from Python", *headings, "One look", "Its seconds", "Ratio to both")
    with connected() as (client, _):
        for what, model, make, look in _sources(bench):
            rows, ours = (
                median_seconds(lambda make=how: client.create(make()).delete())
                for how in (model.for_client, make)
            )
            looking = median_seconds(look[1]) if look else 0
            solution = client.solve(make(), discount=model.discount)
            fault = value_fault(model, solution.values[np.argsort(solution.states)])
            cells = (look[0], looking) if look else ("", "")
            table.row(
                what, model.moves.nnz, ours, rows, *cells, ours / (rows + looking), fault=fault
            )


def _sources(bench: Bench) -> Iterator[tuple[str, Model, Callable[[], bellman.Model], Look | None]]:
    model = bench.case("garnet", 0.25).model
    yield "QuantEcon's pairs", model, partial(bellman.from_quantecon, discrete_dp(model)), None
    frame = as_table(model)
    names = ("state", "action", "next_state")
    look: Look = "pandas numbers the names", lambda: [frame[name].factorize() for name in names]
    yield "pandas table", model, partial(bellman.from_table, frame), look
    rewards = model.reward.reshape(model.state_count, -1)
    by_action = [model.moves[a :: rewards.shape[1]] for a in range(rewards.shape[1])]
    yield "pymdptoolbox, sparse", model, partial(bellman.from_mdptoolbox, by_action, rewards), None
    small = bench.case("garnet", 0.01).model
    env: Any = gymnasium.Env()
    env.P = as_gymnasium(small)
    look = "summing expected rewards", partial(_expected_rewards, env.P)
    yield "Gymnasium", small, partial(bellman.from_gymnasium, env), look
    dense = bench.case("dense").model
    product = partial(bellman.from_quantecon, *as_product(dense))
    yield "QuantEcon's product form", dense, product, None


def _expected_rewards(table: dict[int, dict[int, list[Any]]]) -> list[float]:
    """A plain walk over every outcome of a Gymnasium table."""
    return [
        sum(chance * reward for chance, _, reward, _ in outcomes)
        for choices in table.values()
        for outcomes in choices.values()
    ]


def savings_loop(bench: Bench) -> None:
    """Fifty re-solves of a savings model with new rewards, taking long-run shares each time."""
    case = bench.case("savings")
    headings = ("Solver", "Setting up, s", "New rewards", "Solves", "Shares", "Whole loop")
    table = Table(f"{_RESOLVES} re-solves of savings", *headings)
    spent = np.exp(case.model.reward)
    rewards = [(spent ** (1 - risk) - 1) / (1 - risk) for risk in np.linspace(1.1, 2, _RESOLVES)]
    ours, values, shares = _loop_with_bellman(case, rewards)
    fault = None
    if bench.peer_seconds:
        theirs, their_values, their_shares = _loop_with_quantecon(case, rewards, bench.peer_seconds)
        cells = [figure(seconds) for seconds in (*theirs, theirs.sum())]
        if len(their_shares) < _RESOLVES:
            cells[3:] = f"{cells[3]} for the first {len(their_shares)}", f"over {cells[4]}"
        table.row("QuantEcon", *cells, fault=None)
        fault = disagreement(values, their_values)
        fault = fault or disagreement(shares[: len(their_shares)], their_shares)
    table.row("Bellman", *ours, ours.sum(), fault=fault)


def _loop_with_bellman(case: Case, rewards: list[Array]) -> tuple[Array, Array, Array]:
    """The seconds of each part, and each round's values and shares."""
    seconds, values, shares = np.zeros(4), [], []
    with connected() as (client, _):
        seconds[0], session = timed(lambda: client.create(case.model.for_client()))
        for reward in rewards:
            editing, _ = timed(session.edit, rewards=reward)
            solving, solution = timed(session.solve, tolerance=TOLERANCE)
            sharing, found = timed(session.shares)
            seconds[1:] += editing, solving, sharing
            values.append(solution.values)
            shares.append(found)
    return seconds, np.array(values), np.array(shares)


def _loop_with_quantecon(
    case: Case, rewards: list[Array], limit: float
) -> tuple[Array, Array, Array]:
    """At its best: compiled beforehand, its rewards replaced in place, and started warm.

    It takes no more shares once they have cost a quarter of the limit.
    """
    prepare_quantecon(case.model)
    quantecon.gth_solve(np.full((2, 2), 0.5))
    seconds, values, shares = np.zeros(4), [None], []
    seconds[0], problem = timed(discrete_dp, case.model)
    for reward in rewards:
        editing, _ = timed(np.copyto, problem.R, reward)
        solving, result = timed(problem.solve, "mpi", values[-1], 2 * TOLERANCE, 10**7)
        seconds[1:3] += editing, solving
        values.append(result.v)
        if seconds[3] < limit / 4:
            sharing, found = timed(getattr, result.mc, "stationary_distributions")
            seconds[3] += sharing
            shares.append(found[0])
    return seconds, np.array(values[1:]), np.array(shares)
