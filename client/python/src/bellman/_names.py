"""Between the caller's own states and actions, and the names that the server knows them by."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np


def name_of(item: object) -> str:
    """2, 2.0 and "2" are one name, as in a file. (3, 4) is the grid cell "3,4"."""
    if isinstance(item, tuple):
        return ",".join(map(name_of, item))
    if isinstance(item, float | np.floating) and float(item).is_integer():
        return str(int(item))
    return str(item)


def names_of(items: Iterable[object], what: str) -> list[str]:
    if isinstance(items, str | tuple):
        raise TypeError(f"{what} takes a list: {items!r} could be one state, or several")
    return [name_of(item) for item in items]


@dataclass(frozen=True)
class Naming:
    """Unless `named`, states and actions go by number, and no names are fetched."""

    named: bool = False
    # The caller's own object for each name, in number order, where this client made the model.
    states: Mapping[str, Hashable] = field(default_factory=dict)
    actions: Mapping[str, Hashable] = field(default_factory=dict)

    def state(self, name: str) -> Hashable:
        return self._known_as(name, self.states)

    def action(self, name: str) -> Hashable:
        return self._known_as(name, self.actions)

    def _known_as(self, name: str, own: Mapping[str, Hashable]) -> Hashable:
        return int(name) if not self.named and name.isdecimal() else own.get(name, name)
