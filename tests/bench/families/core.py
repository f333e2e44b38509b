"""The core families: each stands for one kind of structure that a solver must handle."""

import numpy as np
from numpy.random import Generator
from scipy import sparse, stats
from scipy.sparse import csgraph

from ..model import Array, Model, assemble, normalized


def garnet(scale: float, rng: Generator) -> Model:
    """Random successors and rewards: mixes in a few steps, with no locality."""
    shape = (int(200_000 * scale), 8, 10)
    prob = rng.exponential(size=shape)
    return assemble(
        rng.integers(shape[0], size=shape, dtype=np.int32),
        normalized(prob),
        rng.random(shape[:2]),
        0.99,
    )


def _floor(
    side: int, rng: Generator, walls: float, pits: float, slip: float
) -> tuple[Array, Array, Array, Array]:
    """Slippery moves on the largest connected part of a random floor. Its last cell is the goal."""
    free = np.pad(rng.random((side, side)) > walls, 1).ravel()
    steps = np.array([-(side + 2), 1, side + 2, -1])
    cells = np.flatnonzero(free)

    def neighbours(cells: Array) -> Array:
        number = np.full(free.size, -1)
        number[cells] = np.arange(len(cells))
        near = number[cells[:, None] + steps]
        return np.where(near < 0, np.arange(len(cells))[:, None], near)

    near = neighbours(cells)
    graph = sparse.csr_matrix((np.ones(near.size), near.ravel(), np.arange(len(near) + 1) * 4))
    part = csgraph.connected_components(graph)[1]
    near = neighbours(cells[part == np.bincount(part).argmax()])
    target = near[:, [[a, (a + 1) % 4, (a + 3) % 4] for a in range(4)]]
    goal = np.arange(len(near)) == len(near) - 1
    pit = (rng.random(len(near)) < pits) & ~goal
    return target, np.array([1 - slip, slip / 2, slip / 2]), goal, pit


def grid(scale: float, rng: Generator, discount: float = 0.999) -> Model:
    """A large slippery floor with walls, a few pits and one goal: news travels a cell a sweep."""
    target, prob, goal, pit = _floor(int(600 * scale**0.5), rng, walls=0.2, pits=0.001, slip=0.2)
    arrival = np.where(goal, 100.0, np.where(pit, -2000.0, -1.0))
    return assemble(target, prob, (arrival[target] * prob).sum(2), discount, ~(goal | pit)[:, None])


def grid_total(scale: float, rng: Generator) -> Model:
    """The same floor with no discount: a stochastic shortest path."""
    return grid(scale, rng, 1.0)


def lake(scale: float, rng: Generator) -> Model:
    """The chance of ever reaching the goal: free moves, many end components and ties."""
    target, prob, goal, pit = _floor(int(150 * scale**0.5), rng, walls=0.05, pits=0.05, slip=2 / 3)
    return assemble(target, prob, (goal[target] * prob).sum(2), 1.0, ~(goal | pit)[:, None])


def queue(scale: float, rng: Generator) -> Model:
    """Two queues in tandem under heavy load, three speeds for each server: mixes slowly."""
    size = int(300 * scale**0.5)
    x, y = (g.reshape(-1, 1) for g in np.indices((size, size)))
    first, second = (g.reshape(1, -1) for g in np.meshgrid([0.22, 0.28, 0.34], [0.22, 0.28, 0.34]))
    arrive = 0.27 + 0.02 * rng.random()
    here = x * size + y
    target = np.stack(
        [
            np.where(x < size - 1, here + size, here),
            np.where((x > 0) & (y < size - 1), here - size + 1, here),
            np.where(y > 0, here - 1, here),
            here,
        ],
        2,
    ).repeat(9, 1)
    prob = np.stack([np.full_like(first, arrive), first, second, 1 - arrive - first - second], 2)
    return assemble(target, prob, -(x + 1.5 * y) / size - 8 * (first**2 + second**2), 0.999)


def inventory(scale: float, rng: Generator) -> Model:
    """Lost-sales stock control with a fixed order cost: many actions, wide rows."""
    stock = np.arange(int(1500 * scale))[:, None]
    order = np.arange(200)[None, :]
    demand = np.arange(60)
    prob = stats.binom.pmf(demand, 59, 0.45 + 0.1 * rng.random())
    left = np.maximum((stock + order)[:, :, None] - demand, 0).astype(np.int32)
    sold = stock + order - left @ prob
    reward = 4 * sold - 2 * order - 40 * (order > 0) - 0.02 * (stock + order)
    return assemble(left, prob, reward, 0.995, stock + order < len(stock))


def savings(scale: float, rng: Generator) -> Model:
    """A household picks next year's assets under Markov income: hundreds of actions a state."""
    assets = np.linspace(0, 30, int(600 * scale**0.5))
    income = np.exp(np.linspace(-0.9, 0.9, 7))
    chain = np.exp(-(1 + rng.random()) * np.abs(np.subtract.outer(np.arange(7), np.arange(7))))
    chain /= chain.sum(1, keepdims=True)
    spent = (1.02 * assets[:, None] + income).reshape(-1, 1) - assets
    target = np.arange(len(assets) * 7, dtype=np.int32).reshape(1, -1, 7).repeat(len(spent), 0)
    prob = np.tile(chain, (len(assets), 1))[:, None, :]
    return assemble(target, prob, np.log(np.maximum(spent, 1e-9)), 0.97, spent > 0)


def epidemic(scale: float, rng: Generator) -> Model:
    """SIS infection control: the state counts the infected, new cases are binomial."""
    people = int(10_000 * scale)
    sick = np.arange(people + 1)[:, None]
    effort = np.linspace(0, 1, 20)[None, :]
    risk = 1 - np.exp(-(2.4 + 0.2 * rng.random()) * (1 - 0.7 * effort) * (sick + 1) / people)
    well = people - sick
    first = np.clip(np.rint(well * risk) - 40, 0, people - 80).astype(np.int32)
    target = first[:, :, None] + np.arange(81, dtype=np.int32)
    prob = np.asarray(stats.binom.pmf(target, well[:, :, None], risk[:, :, None]))
    prob[prob < 1e-14] = 0
    return assemble(target, normalized(prob), -8 * sick / people - 3 * effort**2, 0.99)


def interpolated(u: Array, w: Array, side: int) -> tuple[Array, Array]:
    """The four lattice states around each point, and their shares of it. `u` wraps round."""
    corners = [(a, b) for a in (0, 1) for b in (0, 1)]
    target = np.stack([(np.floor(u) + a) % side * side + np.floor(w) + b for a, b in corners], 2)
    prob = np.stack([np.abs(1 - a - u % 1) * np.abs(1 - b - w % 1) for a, b in corners], 2)
    return target.astype(np.int32), prob


def pendulum(scale: float, rng: Generator) -> Model:
    """Swing-up on an angle by speed lattice with bilinear interpolation: nearly deterministic."""
    side = int(300 * scale**0.5)
    i, j = (g.reshape(-1, 1) for g in np.indices((side, side)))
    angle, speed = 2 * np.pi * i / side - np.pi, 16 * j / (side - 1) - 8
    torque = np.linspace(-2, 2, 11)[None, :]
    after = np.clip(speed + 0.03 * ((9.5 + rng.random()) * np.sin(angle) + torque), -8, 8)
    u = (angle + 0.03 * after + np.pi) * side / (2 * np.pi)
    w = np.minimum((after + 8) * (side - 1) / 16, side - 1 - 1e-9)
    cost = angle**2 + 0.1 * speed**2 + 0.01 * torque**2
    return assemble(*interpolated(u, w, side), -cost, 0.999)


def stages(scale: float, rng: Generator) -> Model:
    """A long chain of small strongly connected stages that ends in terminal states."""
    width, count = 50, int(8000 * scale)
    shape = (width * count, 4, 6)
    stage = np.arange(shape[0])[:, None, None] // width
    target = np.minimum(stage + (np.arange(6) >= 4), count - 1) * width + rng.integers(
        width, size=shape
    )
    prob = rng.exponential(size=shape)
    return assemble(
        target.astype(np.int32),
        normalized(prob),
        rng.normal(size=shape[:2]),
        0.999,
        stage[:, 0] < count - 1,
    )
