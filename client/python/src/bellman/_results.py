"""What calls return. Arrays are indexed by state number."""

import warnings
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from . import _wire
from ._errors import NotConvergedWarning
from ._names import Naming
from ._wire import Array
from .v1 import model_pb2, results_pb2, service_pb2

Events = list[tuple[str, memoryview]]


@dataclass(frozen=True, eq=False)
class Solution:
    """Values and a policy. A grid's walls have the value NaN and the action -1."""

    values: Array
    policy: Array  # the caller's own action in each state; -1 or, with names, None for no action
    converged: bool
    error_bound: float  # proven: no finite value is further than this from the truth
    start_value: float | None  # that of the start distribution, if the model has one
    states: Array = field(repr=False)  # the caller's own state for each entry
    actions: Array = field(repr=False)  # the policy as action numbers
    action_is: str = field(repr=False)  # "likeliest" or "stage K", if `policy` is only a part
    biases: Array | None = field(repr=False)  # under the average criterion
    runner_up: Array | None = field(repr=False)  # on request: the second-best action...
    gaps: Array | None = field(repr=False)  # ...and how much worse it is
    ties: list[list[Hashable]] | None = field(repr=False)  # on request: all the best actions
    changed_states: Array = field(repr=False)  # after a warm start: whose action changed
    q_values: dict[Hashable, dict[Hashable, float]] = field(repr=False)  # of states swept by name
    details: results_pb2.Result = field(repr=False)  # method, time, iterations, history and more


class Answer(NamedTuple):
    """One state of the published solution."""

    state: Hashable
    value: float
    action: Hashable | None
    q_values: dict[Hashable, float]
    revision: int  # the model's
    stale: bool  # whether the model has changed since it was solved
    error_bound: float


@dataclass(frozen=True)
class Trajectory:
    """One episode. `states` begins with the start, so it is one longer than the rest."""

    states: list[Hashable]
    actions: list[Hashable] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    running_returns: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Episodes:
    """What simulated episodes came to."""

    mean: float
    standard_error: float
    truncated: int  # episodes cut off at the step cap
    mean_estimates_value: bool  # false if truncation may have moved the mean
    trajectories: list[Trajectory] = field(repr=False)
    details: results_pb2.Simulation = field(repr=False)  # quantiles, histogram, endings, lengths


class _Figures:
    """The columns of a call's StateValues pieces."""

    def __init__(self, events: Events, naming: Naming, state_count: int) -> None:
        pieces = [data for event, data in events if event == "states"]
        self._naming = naming
        self._size = state_count if pieces else 0
        self._numbers = [_wire.decode(results_pb2.StateValues, data) for data in pieces]
        self._named = [results_pb2.StateValues.FromString(bytes(p)) for p in pieces if naming.named]
        self._states = self._joined("states")
        first = dict(_wire.fields(pieces[0] if pieces else b""))
        self.action_is = str(first.get(results_pb2.StateValues.ACTION_IS_FIELD_NUMBER, b""), "utf8")

    def has(self, column: str) -> bool:
        return any(column in piece for piece in self._numbers)

    def numbers(self, column: str, missing: float) -> Array:
        return self._by_state(self._joined(column).astype(type(missing), copy=False), missing)

    def states(self) -> Array:
        if not self._naming.named:
            return np.arange(self._size)
        return self._by_state(self._objects("state_names", self._naming.state), None)

    def actions(self, column: str, names_column: str) -> Array:
        numbers = self.numbers(column, -1)
        if not self._naming.named:
            return numbers
        own = self._by_state(self._objects(names_column, self._naming.action), None)
        own[numbers < 0] = None
        return own

    def ties(self) -> list[list[Hashable]]:
        if self._naming.named:
            tied = iter(self._objects("tied_names", self._naming.action))
        else:
            tied = iter(self._joined("tied_actions").tolist())
        return [list(islice(tied, count)) for count in self.numbers("tie_counts", 0)]

    def _joined(self, column: str) -> Array:
        parts = [piece[column] for piece in self._numbers if column in piece]
        return np.concatenate(parts) if parts else np.empty(0, int)

    def _objects(self, column: str, own: Callable[[str], Hashable]) -> Array:
        names = (name for piece in self._named for name in getattr(piece, column))
        return np.fromiter(map(own, names), object)

    def _by_state(self, column: Array, missing: object) -> Array:
        """Puts back the walls that the server leaves out."""
        if len(column) == self._size:
            return column
        whole = np.full(self._size, missing, column.dtype)
        whole[self._states] = column
        return whole


def solution(events: Events, naming: Naming, state_count: int) -> Solution:
    result = results_pb2.Result.FromString(bytes(events[-1][1]))
    if not result.converged:
        reason = results_pb2.StopReason.Name(result.stop_reason).removeprefix("STOP_REASON_")
        message = f"stopped by {reason}, with values within {result.error_bound:.3g}"
        warnings.warn(message, NotConvergedWarning, stacklevel=4)
    figures = _Figures(events, naming, state_count)
    updates = _parsed_updates(events)
    return Solution(
        values=figures.numbers("values", np.nan),
        policy=figures.actions("actions", "action_names"),
        converged=result.converged,
        error_bound=result.error_bound,
        start_value=result.start_value if result.HasField("start_value") else None,
        states=figures.states(),
        actions=figures.numbers("actions", -1),
        action_is=figures.action_is,
        biases=figures.numbers("biases", np.nan) if figures.has("biases") else None,
        runner_up=(
            figures.actions("runner_up_actions", "runner_up_names") if figures.has("gaps") else None
        ),
        gaps=figures.numbers("gaps", np.nan) if figures.has("gaps") else None,
        ties=figures.ties() if figures.has("tie_counts") else None,
        changed_states=np.array(result.changed_states, int),
        q_values={naming.state(update.state): _q_values(update, naming) for update in updates},
        details=result,
    )


def _parsed_updates(events: Events) -> Iterable[results_pb2.StateDetail]:
    return (
        results_pb2.StateDetail.FromString(bytes(d)) for event, d in events if event == "update"
    )


def _q_values(state: results_pb2.StateDetail, naming: Naming) -> dict[Hashable, float]:
    return {naming.action(entry.action): entry.q_value for entry in state.action_values}


def answers(reply: service_pb2.QueryResponse, naming: Naming) -> list[Answer]:
    return [
        Answer(
            naming.state(state.state),
            state.value,
            naming.action(state.action) if state.HasField("action") else None,
            _q_values(state, naming),
            reply.revision,
            reply.stale,
            reply.error_bound,
        )
        for state in reply.states
    ]


def episodes(events: Events, naming: Naming) -> Episodes:
    paths: dict[int, Trajectory] = {}
    for _, data in events[:-1]:
        piece = results_pb2.Trajectory.FromString(bytes(data))
        path = paths.setdefault(piece.episode, Trajectory([naming.state(piece.start_state)]))
        path.states.extend(map(naming.state, piece.states))
        path.actions.extend(map(naming.action, piece.actions))
        path.rewards.extend(piece.rewards)
        path.running_returns.extend(piece.running_returns)
    result = results_pb2.Simulation.FromString(bytes(events[-1][1]))
    return Episodes(
        result.mean,
        result.standard_error,
        result.truncated,
        result.mean_estimates_value,
        list(paths.values()),
        result,
    )


def shares(events: Events, state_count: int) -> Array:
    whole = np.zeros(state_count)
    for _, data in events[:-1]:
        if piece := _wire.decode(model_pb2.StateNumbers, data):
            whole[piece["states"]] = piece["values"]
    return whole
