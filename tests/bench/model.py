"""A model as compressed rows, in the layout of Bellman's .npz files."""

from __future__ import annotations

import statistics
import timeit
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bellman
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Array = NDArray[Any]


@dataclass(frozen=True)
class Model:
    """Rewards are maximised. A state with no choice is terminal and worth 0."""

    state_ptr: Array  # the choices of state s are rows state_ptr[s] to state_ptr[s + 1]
    moves: sparse.csr_matrix[np.float64]  # one row a choice, one column a next state
    reward: Array  # one a choice
    discount: float

    @property
    def state_count(self) -> int:
        return len(self.state_ptr) - 1

    @property
    def live(self) -> Array:
        """Whether each state has a choice."""
        return np.diff(self.state_ptr) > 0

    @property
    def owners(self) -> Array:
        """The state of each choice."""
        return np.repeat(np.arange(self.state_count), np.diff(self.state_ptr))

    @property
    def positions(self) -> Array:
        """The position of each choice among those of its state."""
        return np.asarray(np.arange(len(self.reward)) - self.state_ptr[self.owners])

    def save(self, path: Path) -> None:
        np.savez(
            path,
            state_ptr=self.state_ptr.astype(np.int64),
            row_ptr=self.moves.indptr.astype(np.int64),
            col=self.moves.indices.astype(np.int32, copy=False),
            prob=self.moves.data,
            reward=self.reward,
            discount=self.discount,
        )

    @staticmethod
    def load(path: Path) -> Model:
        with np.load(path) as saved:
            state_ptr, reward = saved["state_ptr"], saved["reward"]
            rows = (saved["prob"], saved["col"], saved["row_ptr"])
            moves = sparse.csr_matrix(rows, (len(reward), len(state_ptr) - 1))
            return Model(state_ptr, moves, reward, float(saved["discount"]))

    def for_client(self, **options: Any) -> bellman.Model:
        rows = (self.state_ptr, self.moves, self.reward)
        return bellman.from_rows(*rows, discount=self.discount, **options)

    def pass_seconds(self) -> float:
        """The unit of time: one single-threaded product of the whole matrix with a vector."""
        vector = np.random.default_rng(0).random(self.state_count)
        return statistics.median(timeit.repeat(lambda: self.moves @ vector, number=1, repeat=9))

    def shuffled(self, rng: np.random.Generator) -> Model:
        """The same model with its states renumbered at random."""
        old = rng.permutation(self.state_count)
        counts = np.diff(self.state_ptr)[old]
        state_ptr = offsets(counts)
        rows = np.repeat(self.state_ptr[old] - state_ptr[:-1], counts) + np.arange(state_ptr[-1])
        picked = self.moves[rows]
        columns = np.argsort(old)[picked.indices]
        moves = sparse.csr_matrix((picked.data, columns, picked.indptr), picked.shape)
        moves.sort_indices()
        return Model(state_ptr, moves, self.reward[rows], self.discount)

    def following(self, action: Array) -> Model:
        """The chain that is left when each state keeps only the choice at position `action`."""
        rows = (self.state_ptr[:-1] + action)[self.live]
        return Model(offsets(self.live), self.moves[rows], self.reward[rows], self.discount)

    def absorbing(self) -> Model:
        """The same values with a free self-loop in each terminal state, as the peers need."""
        ends = np.flatnonzero(~self.live)
        if not len(ends):
            return self
        loops = sparse.csr_matrix(
            (np.ones(len(ends)), ends, np.arange(len(ends) + 1)), (len(ends), self.state_count)
        )
        order = np.argsort(np.concatenate([self.owners, ends]), kind="stable")
        moves = sparse.csr_matrix(sparse.vstack([self.moves, loops]))[order]
        reward = np.concatenate([self.reward, np.zeros(len(ends))])[order]
        return Model(offsets(np.maximum(np.diff(self.state_ptr), 1)), moves, reward, self.discount)

    def q_values(self, value: Array) -> Array:
        return np.asarray(self.reward + self.discount * (self.moves @ value))

    def best_of(self, q_values: Array) -> Array:
        """The largest Q value of each state; 0 for a terminal one."""
        best = np.zeros(self.state_count)
        best[self.live] = np.maximum.reduceat(q_values, self.state_ptr[:-1][self.live])
        return best

    def greedy(self, value: Array) -> Array:
        """The position of a best choice in each state; -1 for a terminal one."""
        q_values = self.q_values(value)
        best = q_values == self.best_of(q_values)[self.owners]
        action = np.full(self.state_count, -1)
        action[self.owners[best]] = self.positions[best]
        return action


def offsets(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts)])


def assemble(
    target: Array, prob: ArrayLike, reward: ArrayLike, discount: float, allowed: ArrayLike = True
) -> Model:
    """A model from [state, action, outcome] arrays. A state with no allowed action is terminal."""
    states, actions, outcomes = target.shape
    kept = np.broadcast_to(allowed, (states, actions))
    rows = np.broadcast_to(prob, target.shape)[kept]
    moves = sparse.csr_matrix(
        (rows.ravel(), target[kept].ravel(), np.arange(len(rows) + 1) * outcomes),
        shape=(len(rows), states),
    )
    moves.sum_duplicates()
    moves.eliminate_zeros()
    paid = np.broadcast_to(reward, (states, actions))[kept].astype(float)
    return Model(offsets(kept.sum(1)), moves, paid, discount)


def normalized(weights: Array) -> Array:
    """Weights scaled to sum to 1 along the last axis."""
    return np.asarray(weights / weights.sum(-1, keepdims=True))
