"""Checks an answer without trusting its solver.

The conditions are necessary, not sufficient: they catch a wrong solver, and leave the proof of
Bellman's bound to its tests. Each function returns what is wrong, or None.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .model import Array, Model

TOLERANCE = 1e-6


def value_fault(model: Model, value: Array) -> str | None:
    """Why `value` cannot be within the tolerance of the optimum."""
    gap = model.best_of(model.q_values(value)) - value
    if not np.abs(gap).max() <= 2 * TOLERANCE:
        return "the values miss the Bellman equation"
    if model.discount < 1 and max(gap.min(), -gap.max()) > 1.1 * TOLERANCE * (1 - model.discount):
        return "the values are offset"
    return None


def answer_fault(model: Model, value: Array, action: Array) -> str | None:
    """As `value_fault`, and why the policy cannot be earning those values."""
    if fault := value_fault(model, value):
        return fault
    chain = model.following(action)
    best = model.best_of(model.q_values(value))[model.live]
    if not (best - chain.q_values(value)).max() <= 2 * TOLERANCE:
        return "the policy is not greedy for the values"
    if model.discount == 1 and _loops(chain, value):
        return "the policy loops without earning its value"
    # A small residual can hide a large error: following the policy shows it.
    drift, live = value.copy(), model.live
    for _ in range(300):
        drift[live] = chain.q_values(drift)
    if not np.abs(drift - value).max() <= 4 * TOLERANCE:
        return "the values drift under the policy"
    return None


def gain_fault(model: Model, gain: Array, bias: Array, action: Array) -> str | None:
    """Why `gain` is not the best long-run average, where that is the same in every state."""
    chain = model.following(action)
    if not np.abs(chain.reward + chain.moves @ bias - bias - gain).max() <= 2 * TOLERANCE:
        return "the policy does not earn the gain"
    # For any h, no policy gains more than the greatest of Th - h. Damped sweeps tighten that.
    for _ in range(5000):
        change = model.best_of(model.reward + model.moves @ bias) - bias
        if change.max() <= gain.min() + 2 * TOLERANCE:
            return None
        bias = bias + change / 2
    return "a policy may gain more"


def disagreement(value: Array, other: Array) -> str | None:
    """Why two solvers cannot both be within the tolerance."""
    distance = np.abs(value - other).max()
    return None if distance <= 2 * TOLERANCE else f"the solvers differ by {distance:.1e}"


def _loops(chain: Model, value: Array) -> bool:
    """Whether some state never reaches one that is worth nothing, as terminal states are."""
    backward = sparse.csr_matrix(chain.absorbing().moves.T)
    done = np.flatnonzero(np.abs(value) <= TOLERANCE)
    return bool(np.isinf(csgraph.dijkstra(backward, indices=done, min_only=True)).any())
