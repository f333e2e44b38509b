"""Seeded families of models. `scale` multiplies the number of transitions, roughly."""

from collections.abc import Callable

import numpy as np

from ..model import Model
from . import applied, core, odd

Family = Callable[[float, np.random.Generator], Model]

CORE: dict[str, Family] = {
    "garnet": core.garnet,
    "inventory": core.inventory,
    "savings": core.savings,
    "epidemic": core.epidemic,
    "pendulum": core.pendulum,
    "queue": core.queue,
    "grid": core.grid,
    "stages": core.stages,
    "grid_total": core.grid_total,
    "lake": core.lake,
}
APPLIED: dict[str, Family] = {
    "engine": applied.engine,
    "jobs": applied.jobs,
    "reservoir": applied.reservoir,
    "battery": applied.battery,
    "repair": applied.repair,
    "roads": applied.roads,
    "dice": applied.dice,
    "car": applied.car,
    "routing": applied.routing,
    "logged": applied.logged,
}
SHAPES: dict[str, Family] = {
    "long_thin": odd.long_thin,
    "many_actions": odd.many_actions,
    "many_outcomes": odd.many_outcomes,
    "many_components": odd.many_components,
    "far_sighted": odd.far_sighted,
}
RACED = CORE | APPLIED
FAMILIES = RACED | SHAPES | {"dense": odd.dense, "errands": odd.errands}
DISCOUNTED_CORE = [name for name in CORE if name not in {"grid_total", "lake"}]


def generate(name: str, scale: float = 1, seed: int = 1, *, shuffle: bool = False) -> Model:
    rng = np.random.default_rng(seed)
    model = FAMILIES[name](scale, rng)
    return model.shuffled(rng) if shuffle else model
