"""Sends mutated requests of every kind to a real server, which must answer or refuse each one."""

import copy
import math
import random
from collections import Counter

import grpc
import pytest
from bellman.v1 import service_pb2 as service
from grpc import StatusCode

from tests.fuzz.requests import seeds
from tests.fuzz.requests.mutator import Mutator
from tests.python.serving import PATIENCE
from tests.stress.daemon import METHODS, Daemon, call, method_for

REFUSALS = {
    StatusCode.INVALID_ARGUMENT,
    StatusCode.OUT_OF_RANGE,
    StatusCode.NOT_FOUND,
    StatusCode.ALREADY_EXISTS,
    StatusCode.FAILED_PRECONDITION,
    StatusCode.ABORTED,
    StatusCode.RESOURCE_EXHAUSTED,
}
DEADLINE = 0.25


def holds_nan(message):
    for field, value in message.ListFields():
        if field.message_type and field.message_type.GetOptions().map_entry:
            value = value.values()
        for item in value if field.is_repeated else [value]:
            if (
                holds_nan(item)
                if field.message_type
                else isinstance(item, float) and math.isnan(item)
            ):
                return True
    return False


class Fuzzer:
    def __init__(self, stub):
        self.stub = stub
        self.outcomes = Counter()

    def send(self, request, sent):
        sent.append(request)
        method = method_for(request)
        # A mutation may ask a long call for years of work. Stopping the daemon checks that it
        # was given up.
        impatient = method.server_streaming
        name = method.name
        try:
            reply = call(self.stub, request, DEADLINE if impatient else PATIENCE)
        except grpc.RpcError as error:
            given_up = impatient and error.code() == StatusCode.DEADLINE_EXCEEDED
            assert given_up or (error.code() in REFUSALS and error.details()), error
            self.outcomes[name, error.code()] += 1
        else:
            assert not any(map(holds_nan, reply if isinstance(reply, list) else [reply])), reply
            self.outcomes[name, StatusCode.OK] += 1

    def play(self, seed):
        """One round, from fresh sessions: it depends on its seed alone."""
        for session in call(self.stub, service.ListSessionsRequest()).sessions:
            self.delete(session.name)
        for request in seeds.SESSIONS:
            call(self.stub, request)
        sent = []
        try:
            for request in requests(random.Random(seed)):
                self.send(request, sent)
        except AssertionError:
            print(
                f"round {seed} sent:", *(f"{type(r).__name__} {r}"[:2000] for r in sent), sep="\n"
            )
            raise

    def delete(self, name):
        call(self.stub, service.DeleteSessionRequest(session=name))


def mutated(request, mutator):
    rng, request = mutator.rng, copy.deepcopy(request)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3, 8])):
        if not isinstance(request, list):
            mutator.mutate(request)
        elif rng.random() < 0.85:
            mutator.mutate(rng.choice(request))
        else:
            request[rng.randrange(len(request))] = copy.deepcopy(rng.choice(request))
    return request


def requests(rng):
    """Makes or changes a model, then asks every kind of question about it; and so on."""
    mutator = Mutator(rng, seeds.WORDS)
    for _ in range(3):
        yield service.DeleteSessionRequest(session="new")
        yield mutated(rng.choice(seeds.CREATIONS), mutator)
        edit = rng.choice(seeds.EDITS)
        yield mutated(edit, mutator)
        # If the creation was refused, this gives the questions something to ask about.
        yield service.ForkSessionRequest(session=edit.session, new_session="new")
        session = rng.choice([edit.session, "new"])
        policy = rng.choice([None, seeds.POLICIES[edit.session]])
        for question in seeds.questions(session, rng.choice(seeds.CRITERIA), policy):
            yield mutated(question, mutator)


@pytest.mark.parametrize(
    "rounds", [range(60), pytest.param(range(60, 3060), marks=pytest.mark.long)], ids=len
)
def test_every_request_is_answered_or_refused(tmp_path, rounds):
    flags = ("--data-dir", tmp_path, "--memory-limit", "512MB")
    outcomes = Counter()
    for first in rounds[::20]:
        with Daemon(*flags) as daemon:
            fuzzer = Fuzzer(daemon.connect())
            # Whatever the last server accepted, this one must be able to load.
            for session in call(fuzzer.stub, service.ListSessionsRequest()).sessions:
                call(fuzzer.stub, service.GetSessionRequest(session=session.name, with_grid=True))
            for seed in range(first, first + 20):
                fuzzer.play(seed)
            outcomes += fuzzer.outcomes
            daemon.stop()

    by_code = Counter(code.name for _, code in outcomes.elements())
    print(f"{outcomes.total()} requests: {dict(by_code)}")
    answered = {name for name, code in outcomes if code == StatusCode.OK}
    assert answered == set(METHODS)
