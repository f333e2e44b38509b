"""Every call through every interface."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import bellman
import numpy as np
from bellman.v1 import model_pb2, results_pb2
from bellman.v1 import service_pb2 as service

from ..bench import Bench, Case
from ..check import TOLERANCE
from ..measure import command, connected, generated_stub, loopback_seconds, median_seconds
from ..model import Array
from ..report import Table, figure

_NAME, _NEW = "bench", "new"
_INTERFACES = ("Command, in process", "Command, to a server", "Python", "Generated stub")
_CRITERIA: dict[str, dict[str, Any]] = {
    "discounted": {},
    "total": {"discount": 1},
    "horizon": {"horizon": 20},
    "average": {"average": True},
    "reach": {"reach": "terminal"},
    "until": {"until": "terminal"},
}

# Makes a call, and returns one figure of its answer, which must be the same in every interface.
Call = Callable[[], float]


@dataclass(frozen=True)
class Feature:
    name: str
    calls: Sequence[Call | None]  # in the order of _INTERFACES
    work: Callable[[], float] = float  # the server's own seconds
    moved: int = 0  # bytes
    deletes: bool = False  # whether a stub's call follows, to delete the session that it made


def interfaces(bench: Bench) -> None:
    """Each call through each interface, tiny and large, against what it should cost."""
    byte_seconds = loopback_seconds(1 << 26) / (1 << 26)
    for size, share in (("tiny", 1e-4 / bench.scale), ("large", 0.5)):
        case = bench.case("errands", share)
        title = f"Interfaces on a {size} model ({case.model.moves.nnz:,} transitions), in ms"
        table = Table(title, "Call", "Work and bytes", *_INTERFACES, "Worst over its due")
        with connected() as (client, server), generated_stub(server) as stub:
            calls = _Calls(case, bench.folder, client, server.address, stub)
            fixed = np.min([[median_seconds(call) for call in calls.least()] for _ in range(3)], 0)
            table.row("the least call", "", *(1000 * fixed), "", fault=None)
            for feature in calls.features():
                answers = [call() for call in feature.calls if call]
                seconds = np.array([median_seconds(c) if c else np.nan for c in feature.calls])
                due = min(feature.work() for _ in range(3)) + feature.moved * byte_seconds
                cells = ("" if np.isnan(s) else figure(1000 * s) for s in seconds)
                worst = np.nanmax(seconds / (fixed + feature.deletes * fixed[-1] + due))
                agree = np.ptp(answers) <= 2 * TOLERANCE
                fault = None if agree else "the interfaces disagree"
                table.row(feature.name, 1000 * due, *cells, worst, fault=fault)
    print("\nA call's due is its work and bytes, plus the least call of its interface.")
    print("A delete is a second call. A stub's requests are built before its clock starts.")


class _Calls:
    """One model in a file and in a solved session, and the calls on it."""

    def __init__(
        self, case: Case, folder: Path, client: bellman.Client, address: str, stub: Any
    ) -> None:
        self.case, self.folder, self.client, self.stub = case, folder, client, stub
        self.remote = ("--server", address)
        self.out = folder / "answer.npz"
        self.session = client.create(case.model.for_client(), _NAME)
        best = self.session.solve()
        self.actions, self.policy_file = best.actions, folder / "policy.npz"
        np.savez(self.policy_file, value=best.values, action=best.actions)
        self.value_bytes = 12 * case.model.state_count

    def least(self) -> list[Callable[[], object]]:
        """Calls that do no work and fetch nothing. In process, the model must still be loaded."""
        return [
            partial(command, "sweep", self.case.file, "--count", 0),
            partial(command, "session", "show", _NAME, *self.remote),
            partial(self.session.result, fetch=False),
            partial(self._stream, service.ReadResultRequest(output={"view": "VIEW_NONE"})),
        ]

    def features(self) -> Iterator[Feature]:
        for name, criterion in _CRITERIA.items():
            flags = [f"--{key}" + ("" if v is True else f"={v}") for key, v in criterion.items()]
            request = service.SolveRequest(cold=True, criterion=model_pb2.Criterion(**criterion))
            solve = partial(self.session.solve, cold=True, **criterion)
            yield self._values(f"solve, {name}", ["solve", "--cold", *flags], solve, request)
        yield from self._methods()
        yield from self._reads()
        yield from self._edits()
        yield from self._new_sessions()

    def _methods(self) -> Iterator[Feature]:
        session, given = self.session, model_pb2.Policy(positions=self.actions)
        for name, call, request in (
            ("value-iterate", session.value_iterate, service.ValueIterateRequest()),
            ("policy-iterate", session.policy_iterate, service.PolicyIterateRequest()),
        ):
            yield self._values(name, [name], call, request)
        yield self._values(
            "evaluate",
            ["evaluate", "--policy", self.policy_file],
            partial(session.evaluate, self.actions),
            service.EvaluateRequest(policy=given),
        )
        sweep = partial(session.sweep, reset=True)
        yield self._values(
            "sweep", ["sweep", "--reset"], sweep, service.SweepRequest(reset_values=True)
        )
        yield self._behaviour(
            "simulate",
            "mean",
            lambda: session.simulate(self.actions, start=0).details,
            service.SimulateRequest(start="0", policy=given),
        )
        yield self._behaviour(
            "analyze",
            "expected_steps",
            partial(session.analyze, self.actions, start=0),
            service.AnalyzeRequest(start="0", policy=given),
        )

    def _reads(self) -> Iterator[Feature]:
        result = (
            None,
            partial(self._first_value, "session", "result", _NAME, *self.remote),
            lambda: self.session.result().values[0],
            lambda: self._stub_values(service.ReadResultRequest())[0],
        )
        yield Feature("read the result", result, moved=self.value_bytes)
        query = service.QueryRequest(session=_NAME, states=["0"])
        one_state = (
            None,
            lambda: self._field("states", "query", _NAME, 0, "--json", *self.remote)[0]["value"],
            lambda: self.session.query(0).value,
            lambda: self.stub.Query(query).states[0].value,
        )
        yield Feature("query", one_state)

    def _edits(self) -> Iterator[Feature]:
        model, rewards_file = self.case.model, self.folder / "rewards.npz"
        np.savez(rewards_file, reward=model.reward)
        one = [model_pb2.ChoiceReward(state="0", action="0", reward=-1)]
        for name, flags, rewards, edit, moved in (
            ("one reward", ["--set-reward", 0, 0, -1], {(0, 0): -1}, {"set_rewards": one}, 0),
            (
                "every reward",
                ["--rewards", rewards_file],
                model.reward,
                {"all_rewards": model.reward},
                model.reward.nbytes,
            ),
        ):
            request = service.EditModelRequest(session=_NAME, edit=model_pb2.ModelEdit(**edit))
            words = ("session", "edit", _NAME, *flags, *self.remote)
            edits = (
                None,
                _done(command, *words),
                _done(self.session.edit, rewards=rewards),
                _done(self.stub.EditModel, request),
            )
            yield Feature(f"edit {name}", edits, moved=moved)

    def _new_sessions(self) -> Iterator[Feature]:
        """Each is deleted again, so that the server's memory stays level."""
        delete = service.DeleteSessionRequest(session=_NEW)
        fork = service.ForkSessionRequest(session=_NAME, new_session=_NEW)
        forks = (
            partial(command, "session", "fork", _NAME, _NEW, *self.remote),
            partial(self.session.fork, _NEW),
            partial(self.stub.ForkSession, fork),
        )
        requests = list(self._upload())
        uploads = (
            partial(command, "session", "create", _NEW, self.case.file, *self.remote),
            lambda: self.client.create(self.case.model.for_client(), _NEW),
            lambda: self.stub.UploadSession(iter(requests)),
        )
        for name, makers, moved in (
            ("fork and delete", forks, 0),
            ("upload and delete", uploads, self.case.file.stat().st_size),
        ):
            calls = (
                _done(lambda m=make: (m(), self.stub.DeleteSession(delete))) for make in makers
            )
            yield Feature(name, (None, *calls), moved=moved, deletes=True)

    def _values(
        self, name: str, words: list[Any], python: Callable[[], bellman.Solution], request: Any
    ) -> Feature:
        calls: list[Call] = [
            *(partial(self._first_value, *words, *on) for on in self._models()),
            lambda: python().values[0],
            lambda: self._stub_values(request)[0],
        ]
        return Feature(name, calls, lambda: python().details.seconds, self.value_bytes)

    def _behaviour(self, name: str, field: str, python: Callable[[], Any], request: Any) -> Feature:
        flags = ("--start", 0, "--policy", self.policy_file, "--json")
        calls: list[Call] = [
            *(partial(self._field, field, name, *on, *flags) for on in self._models()),
            lambda: getattr(python(), field),
            lambda: getattr(self._stream(request)[-1].result, field),
        ]
        return Feature(name, calls, lambda: python().seconds, 4 * len(self.actions))

    def _models(self) -> list[tuple[object, ...]]:
        return [(self.case.file,), ("--session", _NAME, *self.remote)]

    def _first_value(self, *words: object) -> float:
        command(*words, "--json", "-o", self.out)
        with np.load(self.out) as answer:
            return float(answer["value"][0])

    @staticmethod
    def _field(name: str, *words: object) -> Any:
        return json.loads(command(*words))[name]

    def _stream(self, request: Any) -> list[Any]:
        request.session = _NAME
        return list(getattr(self.stub, request.DESCRIPTOR.name.removesuffix("Request"))(request))

    def _stub_values(self, request: Any) -> Array:
        request.output.view = results_pb2.VIEW_NUMBERS
        return np.concatenate([reply.states.values for reply in self._stream(request)])

    def _upload(self) -> Iterator[service.UploadSessionRequest]:
        model = self.case.model
        header = model_pb2.UploadHeader(state_count=model.state_count)
        yield service.UploadSessionRequest(start=service.UploadStart(session=_NEW, header=header))
        for first in range(0, model.state_count, 4000):
            state_ptr = model.state_ptr[first : first + 4001]
            row_ptr = model.moves.indptr[state_ptr[0] : state_ptr[-1] + 1]
            outcomes = slice(row_ptr[0], row_ptr[-1])
            chunk = model_pb2.ChoiceChunk(
                choice_counts=np.diff(state_ptr).astype(np.uint32),
                outcome_counts=np.diff(row_ptr).astype(np.uint32),
                choice_rewards=model.reward[state_ptr[0] : state_ptr[-1]],
                next_states=model.moves.indices[outcomes].astype(np.uint32),
                probabilities=model.moves.data[outcomes],
            )
            yield service.UploadSessionRequest(choices=chunk)
        yield service.UploadSessionRequest(complete=True)


def _done(function: Callable[..., object], *args: object, **options: object) -> Call:
    """A call with no figure to compare: it passes unless it raises."""

    def call() -> float:
        function(*args, **options)
        return 0

    return call
