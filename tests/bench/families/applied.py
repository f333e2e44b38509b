"""Families from real uses, as a guard against tuning to the core ones."""

import numpy as np
from numpy.random import Generator
from scipy import sparse, spatial, stats

from ..model import Array, Model, assemble, normalized, offsets
from .core import interpolated


def _reverting_walk(levels: int, reach: int, pull: float) -> tuple[Array, Array]:
    """Next levels and their chances for a walk that is drawn back to its middle."""
    level = np.arange(levels)[:, None]
    step = np.arange(-reach, reach + 1)
    drift = pull * ((levels - 1) / 2 - level)
    chance = normalized(stats.norm.pdf(step, drift, reach / 2))
    return np.clip(level + step, 0, levels - 1), chance


def engine(scale: float, rng: Generator) -> Model:
    """Replacing a bus engine as the price of a new one wanders: long cycles with resets."""
    miles, prices = int(2000 * scale), 50
    next_price, price_chance = _reverting_walk(prices, 2, 0.02)
    driven = np.arange(10)
    mile, price = (axis.ravel() for axis in np.indices((miles, prices)))
    after = np.minimum(np.outer(mile, [1, 0])[:, :, None] + driven, miles - 1)
    target = after[..., None] * prices + next_price[price, None, None]
    drive_chance = stats.binom.pmf(driven, 9, 0.4 + 0.1 * rng.random())
    prob = drive_chance[:, None] * price_chance[price, None, :]
    cost = np.stack([0.4 * mile / miles, 8 + 6 * price / prices], 1)
    return assemble(target.reshape(len(mile), 2, -1), prob.reshape(len(mile), 1, -1), -cost, 0.9999)


def jobs(scale: float, rng: Generator) -> Model:
    """Job search with persistent wage offers and lay-offs: few states, dense rows."""
    count = int(1800 * scale**0.5)
    log_wage = np.linspace(-1.4, 1.4, count)
    offer = normalized(
        stats.norm.pdf(log_wage, (0.88 + 0.04 * rng.random()) * log_wage[:, None], 0.2)
    )
    # States below `count` hold an offer, the others a job. Action 0 works and action 1 waits.
    wage = np.tile(np.arange(count), 2)
    target = np.empty((2 * count, 2, count + 1), np.int32)
    target[:, :, :count] = np.arange(count)
    target[:, :, count] = count + wage[:, None]
    searching = np.array([0.03, 1.0])
    prob = np.empty(target.shape)
    prob[:, :, :count] = offer[wage, None, :] * searching[:, None]
    prob[:, :, count] = 1 - searching
    income = np.stack([np.exp(log_wage[wage]), np.full(2 * count, 0.6)], 1)
    allowed = (np.arange(2 * count) < count)[:, None] | np.array([True, False])
    return assemble(target, prob, income, 0.99, allowed)


def reservoir(scale: float, rng: Generator) -> Model:
    """Monthly releases from two dams in cascade: every policy has period 12."""
    size = int(50 * scale**0.5)
    unit = size / 50
    month, upper, lower = (axis.reshape(-1, 1, 1) for axis in np.indices((12, size, size)))
    first, second = (np.ceil(3 * unit * axis.reshape(1, -1, 1)) for axis in np.indices((5, 5)))
    rain, stream = (axis.reshape(1, 1, -1) for axis in np.indices((3, 3)))
    season = np.sin(2 * np.pi * month / 12)
    wet = unit * (1 + 0.8 * season) * (2 + rng.random())
    next_upper = np.clip(upper - first + np.rint(wet * (1 + rain)), 0, size - 1)
    next_lower = np.clip(lower + first - second + np.rint(wet * stream / 2), 0, size - 1)
    target = (((month + 1) % 12 * size + next_upper) * size + next_lower).astype(np.int32)
    power = (first * (1 + upper / size) + second * (1 + lower / size)) / unit
    shortage = np.maximum(6 - 3 * season - second / unit, 0)
    reward = (1 - 0.3 * season) * np.sqrt(power) - 0.1 * shortage**2
    prob = np.array([3, 1.5, 0.5, 1.5, 5, 1.5, 0.5, 1.5, 3])
    allowed = (first <= upper) & (second <= lower)
    return assemble(target, normalized(prob), reward[..., 0], 0.995, allowed[..., 0])


def battery(scale: float, rng: Generator) -> Model:
    """Trading stored energy under a Markov price: one part is steered, the other only watched."""
    levels, prices = int(400 * scale), 100
    next_price, price_chance = _reverting_walk(prices, 5, 0.015 + 0.01 * rng.random())
    charge, price = (axis.ravel() for axis in np.indices((levels, prices)))
    bought = np.arange(-10, 11)
    after = charge[:, None] + bought
    target = (after[:, :, None] * prices + next_price[price, None, :]).astype(np.int32)
    from_grid = np.where(bought > 0, bought / 0.93, bought * 0.93)
    reward = -0.1 * np.exp(2 * price[:, None] / prices - 1) * from_grid - 0.0005 * bought**2
    return assemble(
        target, price_chance[price, None, :], reward, 0.999, (after >= 0) & (after < levels)
    )


def repair(scale: float, rng: Generator) -> Model:
    """One crew for a ring of machines whose faults spread: the states form a hypercube."""
    count = max(3, 15 + round(np.log2(scale)))
    state = np.arange(1 << count, dtype=np.int32)[:, None]
    bit = 1 << np.arange(count, dtype=np.int32)
    down = (state & bit) > 0
    failing = ~down * rng.uniform(0.1, 0.3, count) * (1 + 3 * np.roll(down, 1, 1))
    mending = 3.0 * down[:, None, :] * np.eye(count)
    flip = (failing[:, None, :] + mending) / (1.2 * count + 3)
    prob = np.concatenate([flip, 1 - flip.sum(2, keepdims=True)], 2)
    target = np.hstack([state ^ bit, state])[:, None, :].repeat(count, 1)
    output = ~down @ rng.uniform(0.5, 1.5, count) / count
    return assemble(target, prob, output[:, None], 0.998)


def roads(scale: float, rng: Generator) -> Model:
    """Least expected time to a depot, with jams and missed turns: planar, in no useful order."""
    count, widest = int(100_000 * scale), 12
    place = rng.random((count, 2)) * count**0.5
    first, neighbours = spatial.Delaunay(place).vertex_neighbor_vertices
    degree = np.diff(first)[:, None]
    turn = np.arange(widest)
    meant, missed = (neighbours[first[:-1, None] + (turn + by) % degree] for by in (0, 1))
    here = np.broadcast_to(np.arange(count)[:, None], meant.shape)
    jam = rng.uniform(0, 0.4, meant.shape)
    prob = np.stack([0.95 * (1 - jam), 0.05 * (1 - jam), jam], 2)
    minutes = 0.1 + np.linalg.norm(place[meant] - place[here], axis=2) / rng.uniform(
        0.5, 2, jam.shape
    )
    return assemble(
        np.stack([meant, missed, here], 2), prob, -minutes, 1.0, (turn < degree) & (here > 0)
    )


def dice(scale: float, rng: Generator) -> Model:
    """The fewest turns to a target at Pig: a bust loops back, so each score is a component."""
    goal = int(600 * scale**0.5)
    banked, total = np.triu_indices(goal)
    won = len(banked)
    number = np.full((goal, goal + 6), won)
    number[banked, total] = np.arange(won)
    roll = np.column_stack(
        [number[banked, banked], *(number[banked, total + n] for n in range(2, 7))]
    )
    hold = number[total, total][:, None].repeat(6, 1)
    target = np.concatenate([np.stack([roll, hold], 1), np.full((1, 2, 6), won)])
    face = normalized(rng.uniform(0.9, 1.1, 6))
    allowed = np.column_stack([np.arange(won + 1) < won, np.append(total > banked, False)])
    return assemble(target, face, [-face[0], -1], 1.0, allowed)


def car(scale: float, rng: Generator) -> Model:
    """Rocking a weak car up a hill, on a lattice of place and speed: a flow with a goal."""
    side = int(500 * scale**0.5)
    i, j = (axis.reshape(-1, 1) for axis in np.indices((side, side)))
    place, speed = 1.8 * i / (side - 1) - 1.2, 0.14 * j / (side - 1) - 0.07
    push = (0.001 + 0.0001 * rng.random()) * np.array([-1, 0, 1])
    speed = np.clip(speed + push - 0.0025 * np.cos(3 * place), -0.07, 0.07)
    after = np.clip(place + speed, -1.2, 0.6)
    speed = np.where(after <= -1.2, 0, speed)
    u, w = (
        np.minimum(x * (side - 1), side - 1 - 1e-9)
        for x in ((after + 1.2) / 1.8, speed / 0.14 + 0.5)
    )
    return assemble(*interpolated(u, w, side), -1.0, 0.999, place < 0.5)


def routing(scale: float, rng: Generator) -> Model:
    """Sending each job to one of three servers, or turning it away: slow, in three dimensions."""
    size = int(40 * scale ** (1 / 3))
    lengths = np.indices((size, size, size)).reshape(3, -1).T
    here, stride = np.arange(len(lengths))[:, None], np.array([size * size, size, 1])
    joined = np.hstack([here + stride * (lengths < size - 1), here])
    served = (here - stride * (lengths > 0))[:, None, :].repeat(4, 1)
    rates = normalized(np.array([0.47 + 0.02 * rng.random(), 0.25, 0.17, 0.1]))
    cost = 0.02 * lengths.sum(1, keepdims=True) + np.array([0, 0, 0, 3])
    return assemble(np.dstack([joined, served]), rates, -cost, 0.999)


def logged(scale: float, rng: Generator) -> Model:
    """Frequencies counted from a log: rows of every length, and a few popular states."""
    states = int(150_000 * scale)
    actions = rng.integers(1, 8, states)
    lengths = np.minimum(rng.zipf(1.9, actions.sum()) + 1, 300)
    row_ptr = offsets(lengths)
    weight = rng.random(row_ptr[-1])
    prob = weight / np.repeat(np.add.reduceat(weight, row_ptr[:-1]), lengths)
    target = (states * rng.random(len(prob)) ** 3).astype(np.int32)
    moves = sparse.csr_matrix((prob, target, row_ptr), (len(lengths), states))
    moves.sum_duplicates()
    return Model(offsets(actions), moves, rng.normal(size=len(lengths)), 0.98)
