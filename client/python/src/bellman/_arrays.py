"""Models from NumPy arrays and SciPy sparse matrices."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from . import _wire
from ._model import CHUNK_BYTES, Layout, Model, ModelOptions, header_for, sliced
from ._wire import Array
from .v1.service_pb2 import UploadSessionRequest

# A two-dimensional array, or any SciPy sparse matrix or array.
Matrix = Any


@dataclass(frozen=True)
class _Rows:
    """The choices of a run of states: state s has rows state_ptr[s] to state_ptr[s + 1]."""

    state_ptr: Array
    moves: Matrix  # in CSR form
    rewards: Array | None
    actions: Array | None = None
    outcome_rewards: Array | None = None

    def chunks(self) -> Iterator[bytes]:
        """Messages of whole states, except where one state is too large for a message."""
        state_ptr = self.state_ptr
        first_outcome = self.moves.indptr[state_ptr].astype(np.int64)
        sent = 4 * np.arange(len(state_ptr)) + 12 * (state_ptr + first_outcome)
        cuts = np.searchsorted(sent, np.arange(0, sent[-1], CHUNK_BYTES))
        for begin, end in pairwise(np.unique([*cuts, len(sent) - 1])):
            choices = slice(state_ptr[begin], state_ptr[end])
            outcomes = slice(first_outcome[begin], first_outcome[end])
            of_states = {"choice_counts": np.diff(state_ptr[begin : end + 1])}
            of_choices = {
                "outcome_counts": np.diff(self.moves.indptr[choices.start : choices.stop + 1]),
                "choice_rewards": _part(self.rewards, choices),
                "actions": _part(self.actions, choices),
            }
            of_outcomes = {
                "next_states": self.moves.indices[outcomes],
                "probabilities": self.moves.data[outcomes],
                "outcome_rewards": _part(self.outcome_rewards, outcomes),
            }
            if sent[end] - sent[begin] <= 2 * CHUNK_BYTES:
                columns = {**of_states, **of_choices, **of_outcomes}
                yield _wire.encode(UploadSessionRequest, "choices", columns)
            else:
                for stream in (of_states, of_choices, of_outcomes):
                    yield from sliced("choices", stream)

    def model(self, options: ModelOptions, layout: Layout) -> Model:
        choices, states = self.moves.shape
        header = header_for(
            options, state_count=states, choice_count=choices, outcome_count=self.moves.nnz
        )
        return Model(header, self.chunks, options, layout)


def _part(column: Array | None, cut: slice) -> Array | None:
    return None if column is None else column[cut]


def _csr(matrix: Matrix, name: str) -> Matrix:
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix, float)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must have two dimensions, but its shape is {matrix.shape}")
    return _without_zeros(matrix) if isinstance(matrix, np.ndarray) else sparse.csr_array(matrix)


def _without_zeros(matrix: Array) -> Matrix:
    """SciPy would go by way of coordinates, which takes several times as long."""
    kept = matrix != 0
    ends = np.append(0, np.count_nonzero(kept, axis=1).cumsum())
    index = np.int32 if ends[-1] < 2**31 else np.int64
    columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=index), matrix.shape)[kept]
    parts: Any = (matrix[kept], columns, ends.astype(index))
    return sparse.csr_array(parts, matrix.shape)


def _require_shape(name: str, shape: tuple[int, ...], wanted: tuple[int, ...], form: str) -> None:
    if shape != wanted:
        raise ValueError(f"{name} has shape {shape}, but must be {form}: {wanted}")


def _checked_rows(state_ptr: ArrayLike, transitions: Matrix, rewards: ArrayLike) -> _Rows:
    moves, paid = _csr(transitions, "transitions"), np.asarray(rewards, float)
    _require_shape("rewards", paid.shape, moves.shape[:1], "one for each row of transitions")
    offsets = np.ravel(state_ptr).astype(np.int64)
    rising = np.array_equal(offsets, state_ptr) and (np.diff(offsets) >= 0).all()
    if not (rising and len(offsets) and offsets[0] == 0 and offsets[-1] == len(paid)):
        raise ValueError(f"state_ptr must rise from 0 to the number of rows, {len(paid)}")
    return _Rows(offsets, moves, paid)


def from_rows(
    state_ptr: ArrayLike, transitions: Matrix, rewards: ArrayLike, **options: Unpack[ModelOptions]
) -> Model:
    """`transitions` has a row for each choice and a column for each state; `rewards`, one a row.

    State s has rows `state_ptr[s]` to `state_ptr[s + 1]`, as actions 0, 1, ...; none if terminal.
    """
    rows = _checked_rows(state_ptr, transitions, rewards)
    choices, states = rows.moves.shape
    _require_shape("state_ptr", rows.state_ptr.shape, (states + 1,), "one more than the states")
    return rows.model(options, Layout(reward_shape=(choices,)))


def from_blocks(
    state_count: int,
    blocks: Iterable[tuple[ArrayLike, Matrix, ArrayLike]],
    **options: Unpack[ModelOptions],
) -> Model:
    """A model that is too large to hold: each block is `from_rows`'s arrays for the next states."""

    def chunks() -> Iterator[bytes]:
        for block in blocks:
            yield from _checked_rows(*block).chunks()

    return Model(header_for(options, state_count=state_count), chunks, options)


def from_quantecon(
    R: Any,
    Q: Matrix = None,
    beta: float | None = None,
    s_indices: ArrayLike | None = None,
    a_indices: ArrayLike | None = None,
    **options: Unpack[ModelOptions],
) -> Model:
    """A `DiscreteDP`, or the arguments that would make one, in either of its forms.

    Product form: `R[s, a]` and `Q[s, a, t]`, where a reward of minus infinity rules an action out.
    Pair form: `R[i]` and `Q[i, t]` for the action `a_indices[i]` in the state `s_indices[i]`.
    """
    if Q is None:
        if not hasattr(R, "beta"):
            raise TypeError("give a DiscreteDP, or both R and Q")
        beta = R.beta if beta is None else beta
        R, Q, s_indices, a_indices = R.R, R.Q, R.s_indices, R.a_indices
    options.setdefault("discount", beta)
    rewards = np.asarray(R, float)
    if s_indices is not None and a_indices is not None:
        return _from_pairs(rewards, _csr(Q, "Q"), s_indices, a_indices, options)
    if rewards.ndim != 2:
        raise ValueError("R must be [state, action], unless s_indices and a_indices are given")
    states, actions = rewards.shape
    _require_shape("Q", np.shape(Q), (states, actions, states), "[state, action, next state]")
    moves = _csr(np.reshape(Q, (-1, states)), "Q")
    rows = _Rows(np.arange(states + 1) * actions, moves, rewards.ravel())
    return rows.model(options, Layout(reward_shape=rewards.shape))


def _from_pairs(
    rewards: Array, moves: Matrix, s_indices: ArrayLike, a_indices: ArrayLike, options: ModelOptions
) -> Model:
    states = _wire.whole_numbers(s_indices, "s_indices")
    actions = _wire.whole_numbers(a_indices, "a_indices")
    for name, column in (("R", rewards), ("s_indices", states), ("a_indices", actions)):
        _require_shape(name, column.shape, moves.shape[:1], "one for each row of Q")
    order = None
    if (states[1:] < states[:-1]).any():
        order = np.argsort(states, kind="stable")
        states, actions, rewards, moves = (
            states[order],
            actions[order],
            rewards[order],
            moves[order],
        )
    state_ptr = np.searchsorted(states, np.arange(moves.shape[1] + 1, dtype=np.uint32))
    if state_ptr[-1] < len(states):
        raise ValueError(f"s_indices has {states[-1]}, but Q has {moves.shape[1]} columns")
    rows = _Rows(state_ptr, moves, rewards, actions)
    return rows.model(options, Layout(reward_shape=rewards.shape, reward_order=order))


def from_mdptoolbox(P: Any, R: Any, **options: Unpack[ModelOptions]) -> Model:
    """pymdptoolbox's form: `P[a][s, t]`, dense or sparse, with the action first.

    `R` is `[s]`, `[s, a]`, `[a][s, t]`, or a list with a vector `[s]` for each action.
    """
    moves = _state_first(P, "P")
    states, actions = moves.shape[1], len(P)
    rewards = outcome_rewards = None
    if np.ndim(R[0]) == 2 and not sparse.issparse(R) and not isinstance(R, np.matrix):
        paid = _state_first(R, "R")
        _require_shape("R, stacked,", paid.shape, moves.shape, "that of P")
        owners = np.repeat(np.arange(moves.shape[0]), np.diff(moves.indptr))
        outcome_rewards = np.ravel(paid[owners, moves.indices])
    else:
        rewards = _toolbox_rewards(R, states, actions).ravel()
    rows = _Rows(np.arange(states + 1) * actions, moves, rewards, None, outcome_rewards)
    return rows.model(options, Layout(reward_shape=(states, actions)))


def _state_first(by_action: Any, name: str) -> Matrix:
    """Square matrices, one for each action, as one whose rows go by state and then action."""
    matrices = [_csr(matrix, f"{name}[{action}]") for action, matrix in enumerate(by_action)]
    states = matrices[0].shape[1]
    for action, matrix in enumerate(matrices):
        _require_shape(f"{name}[{action}]", matrix.shape, (states, states), "[state, next state]")
    order = np.arange(len(matrices) * states).reshape(-1, states).T.ravel()
    return sparse.vstack(matrices, format="csr")[order]


def _toolbox_rewards(given: Any, states: int, actions: int) -> Array:
    rewards = np.asarray(given.toarray() if hasattr(given, "toarray") else given, float)
    if rewards.shape == (states,):
        return np.repeat(rewards, actions)
    if isinstance(given, list | tuple) and rewards.shape == (actions, states):
        if states == actions and not np.array_equal(rewards, rewards.T):
            raise ValueError("R could be by state or by action: give a NumPy array [state, action]")
        return rewards.T
    _require_shape("R", rewards.shape, (states, actions), "[state, action]")
    return rewards
