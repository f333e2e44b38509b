"""Odd shapes, models that suit every layout or every criterion, and a maze to re-plan in."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csgraph

from ..model import Array, Model, assemble, normalized, offsets
from .core import garnet


def long_thin(scale: float, rng: Generator) -> Model:
    """A corridor with no discount, to be walked or run against a headwind."""
    state = np.arange(int(1e6 * scale))[:, None, None]
    target = np.clip(state + np.array([[1, -1], [2, -1]]), 0, len(state) - 1)
    cost = rng.uniform(1, 2, (len(state), 2)) / len(state)
    return assemble(target, [[0.9, 0.1], [0.7, 0.3]], -cost, 1.0, state[:, 0] < len(state) - 1)


def many_actions(scale: float, rng: Generator) -> Model:
    """One of ten states has a million actions."""
    counts = np.array([int(1e6 * scale)] + [1] * 9)
    choices = int(counts.sum())
    prob, target = normalized(rng.random((choices, 3))), rng.integers(10, size=(choices, 3))
    moves = sparse.csr_matrix((prob.ravel(), target.ravel(), np.arange(choices + 1) * 3))
    return Model(offsets(counts), moves, rng.random(choices), 0.99)


def many_outcomes(scale: float, rng: Generator) -> Model:
    """One choice leads to any of a million states, each of which leads back."""
    count = int(1e6 * scale)
    prob = np.concatenate([normalized(rng.random((count,))), np.ones(count)])
    target = np.concatenate([np.arange(1, count + 1), np.zeros(count, int)])
    moves = sparse.csr_matrix((prob, target, np.append(0, count + np.arange(count + 1))))
    return Model(np.arange(count + 2), moves, rng.random(count + 1), 0.99)


def many_components(scale: float, rng: Generator) -> Model:
    """A million pairs of states, each pair leading to later ones."""
    state = np.arange(2 * int(1e6 * scale))[:, None]
    later = np.minimum(state + rng.integers(2, 50, (len(state), 2)), len(state) - 1)
    target = np.stack([(state ^ 1).repeat(2, 1), later], 2)
    prob = normalized(rng.random((len(state), 2, 2)))
    return assemble(target, prob, rng.normal(size=later.shape), 0.999)


def far_sighted(scale: float, rng: Generator) -> Model:
    """A random model at a discount of 0.999999."""
    model = garnet(scale / 4, rng)
    return Model(model.state_ptr, model.moves, model.reward / 1000, 0.999999)


def dense(scale: float, rng: Generator) -> Model:
    """Every action can lead anywhere."""
    shape = (max(2, int(1000 * scale**0.5)), 8, max(2, int(1000 * scale**0.5)))
    target = np.broadcast_to(np.arange(shape[0], dtype=np.int32), shape)
    return assemble(target, normalized(rng.random(shape)), rng.random(shape[:2]), 0.95)


def errands(scale: float, rng: Generator) -> Model:
    """Random costs and successors, one state in fifty terminal: every criterion has an answer."""
    shape = (max(10, int(200_000 * scale)), 4, 5)
    target, prob = rng.integers(shape[0], size=shape), normalized(rng.exponential(size=shape))
    target[:, :, 0] = target[:, :, 0] // 50 * 50 + 1
    live = np.arange(shape[0]) % 50 != 1
    return assemble(target, prob, -1 - rng.random(shape[:2]), 0.95, live[:, None])


def maze(side: int, rng: Generator, corridor: int = 32) -> Array:
    """Which cells are open: square rooms, joined through thin walls into a random tree."""
    pitch = corridor + 1
    rooms = max(2, round(side / pitch))
    room = np.arange(rooms * rooms).reshape(rooms, rooms)
    one = np.concatenate([room[:, :-1].ravel(), room[:-1].ravel()])
    other = np.concatenate([room[:, 1:].ravel(), room[1:].ravel()])
    doors = sparse.csr_matrix((1 + rng.random(len(one)), (one, other)), (room.size, room.size))
    tree = csgraph.minimum_spanning_tree(doors).tocoo()
    plan = np.zeros((2 * rooms - 1, 2 * rooms - 1), bool)
    plan[::2, ::2] = True
    plan[tree.row // rooms + tree.col // rooms, tree.row % rooms + tree.col % rooms] = True
    widths = np.resize([corridor, 1], len(plan))
    return plan.repeat(widths, 0).repeat(widths, 1)[:side, :side]
