"""A model held by a server, and the calls on it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, Self, Unpack

from . import _requests, _results, _wire
from ._model import Layout, refuse_unknown
from ._names import name_of, names_of
from ._per_state import PerState, one_for_each_state
from ._requests import CallOptions, Edit, OutputOptions, PolicyLike, SolveOptions, optional_name
from ._results import Answer, Episodes, Events, Solution
from ._rpc import Rpc
from .v1 import model_pb2, results_pb2
from .v1 import service_pb2 as service


class Session:
    """Made by a Client. As a context manager, it is deleted from the server on leaving."""

    def __init__(self, rpc: Rpc, session: results_pb2.Session, layout: Layout) -> None:
        self.name = session.name
        self._state_count = session.model.state_count
        self._rpc = rpc
        self._layout = layout
        self._naming = layout.naming

    def __repr__(self) -> str:
        return f"<bellman.Session {self.name!r}, {self._state_count} states>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.delete()

    def describe(self) -> results_pb2.Session:
        """The revision, the model in figures and the last published result."""
        request = service.GetSessionRequest(session=self.name)
        return self._rpc.call(request, service.GetSessionResponse).session

    def fork(self, name: str = "", *, temporary: bool = False) -> Session:
        """A copy that shares this session's memory and starts from its solution."""
        request = service.ForkSessionRequest(
            session=self.name, new_session=name, temporary=temporary
        )
        reply = self._rpc.call(request, service.ForkSessionResponse)
        return Session(self._rpc, reply.session, self._layout)

    def delete(self) -> None:
        self._rpc.call(
            service.DeleteSessionRequest(session=self.name), service.DeleteSessionResponse
        )

    def edit(self, *, expected_revision: int | None = None, **change: Unpack[Edit]) -> int:
        """Changes the model, wholly or not at all, and returns its new revision."""
        edit, rewards = _requests.edit(change, self._layout)
        request = service.EditModelRequest(
            session=self.name, expected_revision=expected_revision, edit=edit
        )
        columns = {"all_rewards": rewards}
        encoded = _wire.encode(type(request), "edit", columns, request.SerializeToString())
        return self._rpc.call(request, service.EditModelResponse, encoded).session.revision

    def solve(self, *, cold: bool = False, **options: Unpack[SolveOptions]) -> Solution:
        """The best policy by the fastest method, starting from the last solution unless `cold`."""
        return self._solution(service.SolveRequest(cold=cold), options)

    def value_iterate(
        self, *, stop_on_change: float | None = None, **options: Unpack[SolveOptions]
    ) -> Solution:
        """With `stop_on_change`, textbook sweeps from 0 until the largest change is below it."""
        return self._solution(service.ValueIterateRequest(stop_on_change=stop_on_change), options)

    def policy_iterate(
        self, policy: PolicyLike | None = None, **options: Unpack[SolveOptions]
    ) -> Solution:
        """Policy iteration, from `policy` or else from a good one."""
        return self._solution(service.PolicyIterateRequest(policy=self._policy(policy)), options)

    def evaluate(
        self,
        policy: PolicyLike | None = None,
        *,
        method: Literal["direct", "components", "sweeps"] | None = None,
        **options: Unpack[SolveOptions],
    ) -> Solution:
        """What `policy` is worth. A Markov chain needs none."""
        request = service.EvaluateRequest(
            policy=self._policy(policy), method=method and f"EVALUATION_METHOD_{method.upper()}"
        )
        return self._solution(request, options)

    def sweep(
        self,
        count: int = 1,
        *,
        policy: PolicyLike | None = None,
        in_place: bool = False,
        states: Iterable[Any] | None = None,
        reset: bool = False,
        values: PerState | None = None,
        true_error: bool = False,
        **options: Unpack[SolveOptions],
    ) -> Solution:
        """Advances the session's working values, after any `reset` and `values`.

        With `states`, only those are updated, and the solution has their Q values.
        """
        request = service.SweepRequest(
            count=count,
            policy=self._policy(policy),
            in_place=in_place,
            states=None if states is None else names_of(states, "states"),
            reset_values=reset,
            true_error=true_error,
        )
        if values is not None and hasattr(values, "items"):  # a mapping or a pandas Series
            request.named_values.update({name_of(state): value for state, value in values.items()})
        elif values is not None:
            _wire.fill(request, values=one_for_each_state(values, self._state_count, "values"))
        return self._solution(request, options)

    def result(self, **options: Unpack[OutputOptions]) -> Solution:
        """The published solution again; for instance, the policy of another `stage`."""
        refuse_unknown(options, OutputOptions)
        output = _requests.output(options, self._naming)
        events = self._rpc.stream(service.ReadResultRequest(session=self.name, output=output), None)
        return _results.solution(events, self._naming, self._state_count)

    def query(self, state: Any, *, stage: int = 0) -> Answer:
        """One state of the published solution. Never waits for a solve."""
        return self.query_many([state], stage=stage)[0]

    def query_many(self, states: Iterable[Any], *, stage: int = 0) -> list[Answer]:
        """As `query`, for up to 10,000 states of the same solution."""
        request = service.QueryRequest(
            session=self.name, states=names_of(states, "query_many"), stage=stage
        )
        return _results.answers(self._rpc.call(request, service.QueryResponse), self._naming)

    def simulate(
        self,
        policy: PolicyLike | None = None,
        *,
        start: Any = None,
        episodes: int | None = None,
        seed: int | None = None,
        max_steps: int | None = None,
        trajectories: int = 0,
        bins: int | None = None,
        **options: Unpack[CallOptions],
    ) -> Episodes:
        """Seeded episodes of `policy` or the published one, from `start` or the model's own."""
        request = service.SimulateRequest(
            policy=self._policy(policy),
            start=optional_name(start),
            episodes=episodes,
            seed=seed,
            max_steps=max_steps,
            trajectories=trajectories,
            bins=bins,
        )
        return _results.episodes(self._run(request, options), self._naming)

    def analyze(
        self,
        policy: PolicyLike | None = None,
        *,
        start: Any = None,
        explain: Any = None,
        **options: Unpack[CallOptions],
    ) -> results_pb2.Analysis:
        """The model's structure, and how `policy` or the best one behaves in it."""
        request = service.AnalyzeRequest(
            policy=self._policy(policy), start=optional_name(start), explain=optional_name(explain)
        )
        return results_pb2.Analysis.FromString(bytes(self._run(request, options)[-1][1]))

    def shares(
        self, policy: PolicyLike | None = None, *, start: Any = None, **options: Unpack[CallOptions]
    ) -> _wire.Array:
        """The long-run share of time in each state, under `policy` or the best one."""
        request = service.AnalyzeRequest(
            policy=self._policy(policy),
            start=optional_name(start),
            all_shares=True,
            shares_only=True,
        )
        return _results.shares(self._run(request, options), self._state_count)

    def _policy(self, given: PolicyLike | None) -> model_pb2.Policy | None:
        return _requests.policy(given, self._naming, self._state_count)

    def _solution(self, request: Any, options: SolveOptions) -> Solution:
        request.output.CopyFrom(_requests.output(options, self._naming))
        events = self._run(request, options, SolveOptions)
        return _results.solution(events, self._naming, self._state_count)

    def _run(self, request: Any, options: CallOptions, kind: type = CallOptions) -> Events:
        refuse_unknown(options, kind)
        request.session = self.name
        request.limits.CopyFrom(_requests.limits(options))
        if criterion := _requests.criterion(options, self._naming, self._state_count):
            request.criterion.CopyFrom(criterion)
        return self._rpc.stream(request, options.get("progress"))
