"""Keyword arguments, and the parts of requests that they become."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from . import _wire
from ._model import Layout, refuse_unknown
from ._names import Naming, name_of, names_of
from ._per_state import PerState, for_every_state
from ._results import Solution
from ._rpc import OnProgress
from .v1 import model_pb2, results_pb2, service_pb2

# A solution; an action for each state; probabilities [state, action]; or a mapping from a state
# to its action or to its actions' probabilities.
PolicyLike = Solution | ArrayLike | Mapping[Any, Any]


class CallOptions(TypedDict, total=False):
    """What every long call takes. Whatever is left out is the model's own, or the default."""

    discount: float  # 1 asks for the expected total
    horizon: int  # the return over this many moves
    final_values: PerState  # what each state is worth when the moves run out
    average: bool  # the long-run gain per move
    reach: str  # the chance of reaching this label
    until: str  # the total before this label
    minimize: bool
    tolerance: float  # the largest absolute error in values
    time_limit: float  # in seconds
    max_iterations: int
    threads: int
    progress: OnProgress  # called as work goes on; an exception from it cancels the call


class OutputOptions(TypedDict, total=False):
    """Which of the states' figures to fetch."""

    fetch: bool  # False leaves the arrays empty, for when only `query` follows
    runner_up: bool
    ties: bool
    stage: int  # with a horizon: whose actions to fetch, from 0


class SolveOptions(CallOptions, OutputOptions, total=False):
    """What the calls that return a Solution take."""


class Edit(TypedDict, total=False):
    """One atomic change. A choice is given as (state, action)."""

    # Every reward, laid out as when the model was made; or new rewards for a few choices.
    rewards: ArrayLike | Mapping[tuple[Any, Any], float]
    # Choices to add or replace. An outcome is (probability, next state[, reward[, terminated]]).
    set_choices: Mapping[tuple[Any, Any], Iterable[Sequence[Any]]]
    remove_choices: Iterable[tuple[Any, Any]]
    terminal_values: Mapping[Any, float]
    discount: float
    block: Iterable[Any]  # grid cells to turn into walls
    free: Iterable[Any]  # walls to open
    goal: Any  # the cell that becomes the only goal
    slip: float
    step_reward: float


def optional_name(item: object) -> str | None:
    return None if item is None else name_of(item)


def criterion(
    options: Mapping[str, Any], naming: Naming, state_count: int
) -> model_pb2.Criterion | None:
    names = ("discount", "horizon", "average", "reach", "until", "minimize")
    message = model_pb2.Criterion(**{name: options[name] for name in names if name in options})
    if (given := options.get("final_values")) is not None:
        _wire.fill(
            message, final_values=for_every_state(given, naming, state_count, "final_values")
        )
    return message if message.ListFields() else None


def limits(options: Mapping[str, Any]) -> service_pb2.Limits:
    return service_pb2.Limits(
        tolerance=options.get("tolerance"),
        time_limit_seconds=options.get("time_limit"),
        max_iterations=options.get("max_iterations"),
        threads=options.get("threads"),
    )


def output(options: OutputOptions, naming: Naming) -> results_pb2.Output:
    view = results_pb2.VIEW_NAMES if naming.named else results_pb2.VIEW_NUMBERS
    return results_pb2.Output(
        view=view if options.get("fetch", True) else results_pb2.VIEW_NONE,
        runner_up=options.get("runner_up", False),
        ties=options.get("ties", False),
        stage=options.get("stage"),
    )


def policy(given: Any, naming: Naming, state_count: int) -> model_pb2.Policy | None:
    if given is None:
        return None
    if hasattr(given, "items"):  # a mapping or a pandas Series
        return _policy_by_name(given.items())
    if isinstance(given, Solution):
        if given.action_is:
            raise ValueError(
                f"this solution holds only part of its policy (action_is {given.action_is!r}): "
                "give its `policy` to take those actions at every move"
            )
        if naming.named:
            return _policy_by_name(zip(given.states, given.policy, strict=True))
        given = given.actions
    if len(given) != state_count:
        raise ValueError(f"the policy has {len(given)} entries, but there are {state_count} states")
    if not naming.named:
        return _policy_by_number(np.asarray(given))
    if not naming.states or np.ndim(given) != 1:
        raise ValueError("this model has names: give the policy as a mapping from states")
    return _policy_by_name(zip(naming.states, given, strict=True))


def _policy_by_number(given: _wire.Array) -> model_pb2.Policy:
    message = model_pb2.Policy()
    if given.ndim == 2:
        states, actions = np.nonzero(given)
        _wire.fill(message, states=states, actions=actions, probabilities=given[states, actions])
    else:
        states = np.flatnonzero(given != -1)
        _wire.fill(message, states=states, actions=given[states])
    return message


def _policy_by_name(rules: Iterable[tuple[Any, Any]]) -> model_pb2.Policy:
    message = model_pb2.Policy()
    for state, rule in rules:
        if rule is not None:
            for action, chance in rule.items() if isinstance(rule, Mapping) else [(rule, None)]:
                message.entries.add(
                    state=name_of(state), action=name_of(action), probability=chance
                )
    return message


def edit(change: Edit, layout: Layout) -> tuple[model_pb2.ModelEdit, _wire.Array | None]:
    """The edit, and apart from it any whole vector of rewards, in the server's order."""
    refuse_unknown(change, Edit)
    message = model_pb2.ModelEdit(
        terminal_values={
            name_of(s): value for s, value in change.get("terminal_values", {}).items()
        },
        discount=change.get("discount"),
        block_cells=names_of(change.get("block", []), "block"),
        free_cells=names_of(change.get("free", []), "free"),
        goal=optional_name(change.get("goal")),
        slip=change.get("slip"),
        step_reward=change.get("step_reward"),
    )
    for state, action in change.get("remove_choices", ()):
        message.remove_choices.add(state=name_of(state), action=name_of(action))
    for choice, outcomes in change.get("set_choices", {}).items():
        message.set_choices.extend(_transition(*choice, *outcome) for outcome in outcomes)
    rewards: Any = change.get("rewards", {})
    by_choice = getattr(getattr(rewards, "index", None), "nlevels", 1) == 2  # a pandas Series
    if not (by_choice or isinstance(rewards, Mapping)):
        return message, _all_rewards(np.asarray(rewards, float), layout)
    for (state, action), reward in rewards.items():
        message.set_rewards.add(state=name_of(state), action=name_of(action), reward=reward)
    return message, None


def _transition(
    state: Any, action: Any, chance: float, to: Any, reward: float = 0, terminated: bool = False
) -> model_pb2.Transition:
    return model_pb2.Transition(
        state=name_of(state),
        action=name_of(action),
        next_state=name_of(to),
        probability=chance,
        reward=reward,
        terminated=bool(terminated),
    )


def _all_rewards(rewards: _wire.Array, layout: Layout) -> _wire.Array:
    if layout.naming.states:
        raise ValueError("this model is a table: give rewards as {(state, action): reward}")
    if rewards.ndim != 1 and layout.reward_shape not in (None, rewards.shape):
        raise ValueError(f"rewards has shape {rewards.shape}, but must be {layout.reward_shape}")
    if layout.reward_order is not None:
        if len(rewards) != len(layout.reward_order):
            raise ValueError(
                f"there are {len(rewards)} rewards for {len(layout.reward_order)} pairs"
            )
        rewards = rewards[layout.reward_order]
    return rewards
