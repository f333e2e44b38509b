"""Hands a model to each peer. Building and compiling happen here, before any timing."""

import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import mdpsolver
import numpy as np
import quantecon
import stormpy
from scipy import sparse

from ..check import TOLERANCE
from ..model import Array, Model, assemble

# From the words of a configuration to the solver's seconds and the values.
Solver = Callable[[list[str]], tuple[float, Array]]


def discrete_dp(model: Model) -> Any:
    """The model in QuantEcon's state-action pair form."""
    model = model.absorbing()
    return quantecon.markov.DiscreteDP(
        model.reward, model.moves, model.discount, model.owners, model.positions
    )


def _run_quantecon(problem: Any, words: list[str]) -> tuple[float, Array]:
    start = time.perf_counter()
    if words[0] == "evaluate":
        value = problem.evaluate_policy(np.zeros(problem.num_states, int))
    else:
        # Its values are within epsilon / 2.
        sweeps = int(words[1]) if words[0] == "mpi" else 0
        value = problem.solve(words[0], epsilon=2 * TOLERANCE, max_iter=10**7, k=sweeps).v
    return time.perf_counter() - start, value


def prepare_quantecon(model: Model) -> Solver:
    """Configurations: `vi`, `pi`, `mpi SWEEPS` and, for a chain, `evaluate`."""
    tiny = discrete_dp(assemble(np.zeros((2, 2, 1), int), 1.0, 1.0, 0.5))
    for words in (["vi"], ["pi"], ["mpi", "2"], ["evaluate"]):
        _run_quantecon(tiny, words)
    problem = discrete_dp(model)
    return lambda words: _run_quantecon(problem, words)


def _split(items: list[Any], offsets: Array) -> list[Any]:
    return [items[begin:end] for begin, end in pairwise(offsets.tolist())]


def prepare_mdpsolver(model: Model, criterion: str = "discounted") -> Solver:
    """Configurations: `vi`, `pi` or `mpi`; `parallel`, `serial`, `gs` or `sor`; for mpi, SWEEPS."""
    model = model.absorbing()
    moves, problem = model.moves, mdpsolver.model()
    problem.mdp(
        discount=model.discount,
        rewards=_split(model.reward.tolist(), model.state_ptr),
        tranMatProbs=_split(_split(moves.data.tolist(), moves.indptr), model.state_ptr),
        tranMatColumns=_split(_split(moves.indices.tolist(), moves.indptr), model.state_ptr),
    )

    def run(words: list[str]) -> tuple[float, Array]:
        algorithm, update, *sweeps = words
        in_place = update in {"gs", "sor"}
        problem.solve(
            algorithm=algorithm,
            criterion=criterion,
            update=update if in_place else "standard",
            parallel=update == "parallel",
            parIterLim=int(sweeps[0]) if sweeps else 1,
            # In place, its values are within half of its tolerance.
            tolerance=2 * TOLERANCE if in_place else TOLERANCE,
            makeFinalCheck=False,
        )
        return problem.getRuntime() / 1000, np.array(problem.getValueVector())

    return run


def _storm_mdp(model: Model, goals: Array) -> Any:
    entries = model.moves.tocoo()
    builder = stormpy.datastructures.SparseMatrixBuilder[float](
        *entries.shape, entries.nnz, has_custom_row_grouping=True, row_groups=model.state_count
    )
    builder.add_next_values(
        entries.row.tolist(),
        entries.col.tolist(),
        entries.data.tolist(),
        model.state_ptr[:-1].tolist(),
    )
    labels = stormpy.models.StateLabeling(model.state_count)
    for label, states in (("init", [0]), ("goal", goals.tolist())):
        labels.add_label(label)
        labels.set_states(label, stormpy.datastructures.BitVector(model.state_count, states))
    rewards = {"cost": stormpy.models.SparseRewardModel[float](None, model.reward.tolist())}
    parts = stormpy.models.SparseModelComponents[float](builder.build(), labels, rewards)
    return stormpy.models.SparseMdp[float](parts)


def _as_reachability(model: Model, ending: Array) -> Any:
    """Rewards that are shares of the chance of ending become moves to a new goal state."""
    inner = model.moves @ sparse.diags(model.live.astype(float))
    ends = sparse.csr_matrix(np.column_stack([np.maximum(ending - model.reward, 0), model.reward]))
    moves = sparse.csr_matrix(sparse.hstack([inner, ends]))
    moves.eliminate_zeros()
    moves.sort_indices()
    wider = Model(np.pad(model.state_ptr, (0, 2), "edge"), moves, model.reward, 1)
    return _storm_mdp(wider.absorbing(), np.array([model.state_count + 1]))


def prepare_storm(model: Model) -> Solver:
    """Configurations: a MinMaxMethod in lower case, always in sound mode. For discount 1 only.

    Storm's sound methods need rewards of one sign. So the model is posed as a chance of reaching
    a goal where it is one, and otherwise as a least cost, with a fee on ending that cancels any
    prize and is taken off again afterwards.
    """
    ending = model.moves @ (~model.live).astype(float)
    if np.all((model.reward >= 0) & (model.reward <= ending + 1e-12)):
        mdp, formula, sign, fee = _as_reachability(model, ending), 'Pmax=? [F "goal"]', 1, 0.0
    else:
        prizes = model.reward > 0
        fee = np.max(model.reward[prizes] / ending[prizes], initial=0) * 1.1
        costs = Model(model.state_ptr, model.moves, fee * ending - model.reward, 1).absorbing()
        mdp, formula, sign = _storm_mdp(costs, np.flatnonzero(~model.live)), 'Rmin=? [F "goal"]', -1
    question = stormpy.parse_property(formula)

    def run(words: list[str]) -> tuple[float, Array]:
        environment = stormpy.environments.sound()
        solver = environment.solver()
        solver.min_max().method = getattr(stormpy.environments.MinMaxMethod, words[0].upper())
        for part in (solver.min_max(), solver.native()):
            part.precision = stormpy.Rational(TOLERANCE)
            part.relative_termination_criterion = False
        start = time.perf_counter()
        result = stormpy.model_checking(mdp, question, environment=environment)
        seconds = time.perf_counter() - start
        value = np.array(result.get_finite_value_vector())[: model.state_count]
        return seconds, np.where(model.live, fee + sign * value, 0)

    return run


PREPARE: dict[str, Callable[[Model], Solver]] = {
    "quantecon": prepare_quantecon,
    "mdpsolver": prepare_mdpsolver,
    "storm": prepare_storm,
}
