"""Models from lists of outcomes: a pandas table, or a Gymnasium environment."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ._model import Layout, Model, ModelOptions, header_for, sliced
from ._names import Naming, name_of
from ._wire import Array, whole_numbers

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = {
    "state": ("state", "from", "idstatefrom"),
    "action": ("action", "idaction"),
    "next_state": ("next_state", "to", "next state", "idstateto"),
    "probability": ("probability", "prob", "p"),
    "reward": ("reward", "cost"),
    "terminated": ("terminated", "done"),
}


def from_table(table: pd.DataFrame, **options: Unpack[ModelOptions]) -> Model:
    """One outcome a row: `state`, `action`, `next_state`, `probability`, `reward`, `terminated`.

    A `cost` column in place of `reward` minimises. States are ordered as they first appear under
    `state`; those that appear only under `next_state` are terminal, and come last.
    """
    found = _find_columns(table)
    if "reward" in found and _heading(found["reward"].name) == "cost":
        options.setdefault("minimize", True)
    states: dict[str, Hashable] = {}
    actions: dict[str, Hashable] = {}
    columns = {
        "states": _numbered(found["state"], states),
        "next_states": _numbered(found["next_state"], states),
        "probabilities": _numeric(found["probability"]),
        "actions": _numbered(found["action"], actions) if "action" in found else None,
        "rewards": _numeric(found["reward"]) if "reward" in found else None,
        "terminated": _numeric(found["terminated"]) != 0 if "terminated" in found else None,
    }
    _refuse_stray_spaces(states)
    if "terminal_values" not in options:
        _warn_of_loose_ends(states, columns)
    header = header_for(options, state_count=len(states), outcome_count=len(table))
    layout = Layout(Naming(True, states, actions))
    return Model(header, lambda: sliced("table", columns), options, layout)


def _heading(title: Hashable) -> str:
    return str(title).strip().lower()


def _find_columns(table: pd.DataFrame) -> dict[str, pd.Series[Any]]:
    found = {}
    for role, headings in _HEADINGS.items():
        matches = [column for title, column in table.items() if _heading(title) in headings]
        if len(matches) > 1:
            raise ValueError(f"{matches[0].name!r} and {matches[1].name!r} both give the {role}")
        if not matches:
            if role in {"state", "next_state", "probability"}:
                raise ValueError(f"no column is called {role!r}; the table has {list(table)}")
            continue
        column = found[role] = matches[0]
        if (missing := column.isna()).any():
            raise ValueError(f"row {missing.idxmax()!r} has no {column.name!r}")
    return found


def _numbered(column: pd.Series[Any], known: dict[str, Hashable]) -> Array:
    """The number of each entry among `known`, which gains those that are new."""
    codes, distinct = column.factorize()
    items = distinct.tolist()
    names = list(map(str if distinct.dtype.kind in "iu" else name_of, items))
    for name, item in zip(names, items, strict=True):
        known.setdefault(name, item)
    number = {name: at for at, name in enumerate(known)}
    return np.array([number[name] for name in names], np.uint32).take(codes)


def _refuse_stray_spaces(states: Iterable[str]) -> None:
    """A next state with a space before it would be a new, terminal state."""
    seen: dict[str, str] = {}
    for name in states:
        if (other := seen.setdefault(name.strip(), name)) != name:
            raise ValueError(f"the states {other!r} and {name!r} differ only in spaces")


def _warn_of_loose_ends(states: Iterable[str], columns: Mapping[str, Any]) -> None:
    """A misspelt next state is a new one, where episodes end for free."""
    loose = columns["next_states"] > columns["states"].max(initial=0)
    if columns["terminated"] is not None:
        loose &= ~columns["terminated"]
    if loose.any():
        names = list(states)
        first = ", ".join(repr(names[at]) for at in np.unique(columns["next_states"][loose])[:5])
        warnings.warn(
            f"episodes end for free in states that no row starts from, such as {first}. "
            "If they are spelt right, say so with a column `terminated` or `terminal_values`",
            stacklevel=3,
        )


def _numeric(column: pd.Series[Any]) -> Array:
    try:
        return column.to_numpy(float)
    except (TypeError, ValueError) as fault:
        raise ValueError(f"the column {column.name!r} must hold numbers: {fault}") from None


def from_gymnasium(env: Any, **options: Unpack[ModelOptions]) -> Model:
    """An environment that lists its outcomes in `P`, such as FrozenLake, Taxi or CliffWalking.

    Its start distribution is kept. A step limit is not part of `P`: ask for it with `horizon`.
    """
    inner = env.unwrapped
    if not hasattr(inner, "P"):
        raise ValueError(f"{type(inner).__name__} has no table P of its outcomes")
    _refuse_changing_wrappers(env)
    if getattr(inner, "fickle_passenger", False):
        raise ValueError("a fickle passenger is not in the environment's table P")
    if hasattr(inner, "initial_state_distrib"):
        options.setdefault("start", inner.initial_state_distrib)
    states = [state for state, choices in inner.P.items() for _ in choices]
    actions = [action for choices in inner.P.values() for action in choices]
    lists = [listed for choices in inner.P.values() for listed in choices.values()]
    counts = np.fromiter(map(len, lists), int)
    order = ("probabilities", "next_states", "rewards", "terminated")
    outcomes = np.fromiter(
        map(tuple, chain.from_iterable(lists)), [(name, float) for name in order]
    )
    columns = {name: outcomes[name] for name in order}
    columns["states"] = whole_numbers(states, "states").repeat(counts)
    columns["actions"] = whole_numbers(actions, "actions").repeat(counts)
    header = header_for(options, state_count=len(inner.P), outcome_count=len(outcomes))
    return Model(header, lambda: sliced("table", columns), options)


def _refuse_changing_wrappers(env: Any) -> None:
    while env is not env.unwrapped:
        if {kind.__name__ for kind in type(env).__mro__} & {"RewardWrapper", "ActionWrapper"}:
            raise ValueError(
                f"what {type(env).__name__} changes is not in the environment's table P: "
                "pass env.unwrapped to do without it"
            )
        env = env.env
