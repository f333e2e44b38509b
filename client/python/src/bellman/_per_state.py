"""Sets of states and numbers for states, however the caller gives them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._names import Naming, name_of
from ._wire import Array, whole_numbers

# A number for every state in order, or a mapping or pandas Series from some states.
PerState = ArrayLike | Mapping[Any, float]


def one_for_each_state(given: Any, state_count: int, what: str) -> Array:
    values = np.asarray(given, float)
    if values.shape != (state_count,):
        raise ValueError(f"{what} has shape {values.shape}, but there are {state_count} states")
    return values


def state_numbers(states: Iterable[Any], naming: Naming, state_count: int, what: str) -> Array:
    """From the states themselves, or from a mask."""
    if isinstance(states, str):
        raise TypeError(f"{what} takes a list of states, not {states!r}")
    listed = states if isinstance(states, np.ndarray) else list(states)
    if not naming.named:
        if np.ndim(listed) != 1:
            raise ValueError(f"{what} takes states by number")
        if np.asarray(listed).dtype == bool:
            return np.flatnonzero(one_for_each_state(listed, state_count, what))
        return whole_numbers(listed, f"the states of {what}")
    if not naming.states:
        raise ValueError(f"the session was made elsewhere: give {what} for every state, in order")
    number = {name: at for at, name in enumerate(naming.states)}
    try:
        return np.array([number[name_of(state)] for state in listed], np.uint32)
    except KeyError as unknown:
        raise ValueError(f"{what} has {unknown}, which is not a state") from None


def for_some_states(given: Any, naming: Naming, state_count: int, what: str) -> tuple[Array, Array]:
    """State numbers and their values. The other states have 0."""
    if hasattr(given, "items"):
        by_state = dict(given.items())
        states = state_numbers(by_state, naming, state_count, what)
        return states, np.array(list(by_state.values()), float)
    values = one_for_each_state(given, state_count, what)
    return np.flatnonzero(values), values[values != 0]


def for_every_state(given: Any, naming: Naming, state_count: int, what: str) -> Array:
    states, values = for_some_states(given, naming, state_count, what)
    if states.max(initial=0) >= state_count:
        raise ValueError(f"{what} has {states.max()}, which is not a state")
    whole = np.zeros(state_count)
    whole[states] = values
    return whole
