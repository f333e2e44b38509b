"""Kills the server at random moments under writes, and checks the store after every restart."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from bellman.v1 import service_pb2 as service

from tests.stress.chain import NUMBERS, Chain, values_in
from tests.stress.daemon import Daemon, call

WRITERS = 4
NAMES_EACH = 3


class Writer:
    """Writes to sessions of its own, and remembers what the server has acknowledged."""

    def __init__(self, seed, number):
        self.rng = np.random.default_rng([seed, number])
        self.names = [f"w{number}-{i}" for i in range(NAMES_EACH)]
        # A history holds the chain of each revision. It is empty where there is no session.
        self.histories = dict.fromkeys(self.names, ())
        self.in_flight = {}
        self.counts = Counter()

    def next_write(self):
        """Returns a session's name, a request, and the session's history if that succeeds."""
        name, other = map(str, self.rng.choice(self.names, 2))
        history, draw = self.histories[name], self.rng.random()
        if not history:
            if draw < 0.3 and self.histories[other]:
                fork = service.ForkSessionRequest(session=other, new_session=name)
                return name, fork, self.histories[other]
            if draw < 0.6:
                chain = Chain.random(self.rng, 20)
                return name, chain.create(name), (chain,)
            # The large one is stored in a file of its own.
            chain = Chain.random(self.rng, 300_000 if draw > 0.97 else 2_000)
            return name, chain.upload(name), (chain,)
        if draw < 0.12:
            return name, service.DeleteSessionRequest(session=name), ()
        if draw < 0.35:
            return name, service.SolveRequest(session=name, output={"limit": 1}), history
        edit, chain = history[-1].random_edit(self.rng)
        request = service.EditModelRequest(session=name, edit=edit, expected_revision=len(history))
        return name, request, (*history, chain)

    def write_until_killed(self, stub):
        for _ in range(100_000):
            name, request, history = self.next_write()
            try:
                call(stub, request)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                self.in_flight = {name: history}
                return
            self.counts["acknowledged writes"] += history is not self.histories[name]
            self.histories[name] = history

    def check(self, stub, revisions):
        """Each session is as acknowledged, except that the write in flight may have been made."""
        for name in self.names:
            revision = revisions.pop(name, 0)
            if revision != len(self.histories[name]):
                assert name in self.in_flight, f"{name} has lost an acknowledged write"
                self.histories[name] = self.in_flight[name]
                self.counts["unacknowledged writes kept"] += 1
            assert revision == len(self.histories[name]), name
            if revision:
                self.check_contents(stub, name, self.histories[name])
        self.in_flight = {}

    def check_contents(self, stub, name, history):
        if call(stub, service.GetSessionRequest(session=name)).session.HasField("solution"):
            saved = call(stub, service.ReadResultRequest(session=name, output=NUMBERS))
            assert history[saved[-1].result.revision - 1].is_solved_by(saved), name
            self.counts["saved results"] += 1
        # Two sweeps from 0 show every reward and every next state.
        sweep = service.SweepRequest(session=name, count=2, reset_values=True, output=NUMBERS)
        expected = history[-1].backup(history[-1].reward)
        np.testing.assert_allclose(values_in(call(stub, sweep)), expected, rtol=0, atol=1e-14)


def check_all(stub, writers):
    listed = call(stub, service.ListSessionsRequest()).sessions
    revisions = {session.name: session.revision for session in listed}
    for writer in writers:
        writer.check(stub, revisions)
    assert not revisions, "sessions that nobody made"


def kill_under_writes(daemon, writers, seconds):
    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(writer.write_until_killed, daemon.connect()) for writer in writers]
        time.sleep(seconds)
        alive = daemon.process.poll() is None
        daemon.kill()
    assert alive, "bellmand ended by itself"
    for writer in running:
        writer.result()


@pytest.mark.parametrize(("seed", "kills"), [(1, 12), pytest.param(2, 200, marks=pytest.mark.long)])
def test_acknowledged_writes_survive_kill(tmp_path, seed, kills):
    rng = np.random.default_rng(seed)
    writers = [Writer(seed, number) for number in range(WRITERS)]
    for kill in range(kills):
        if kill % 4 == 0:  # One more, while the store is being made or recovered.
            with Daemon("--data-dir", tmp_path):
                time.sleep(rng.uniform(0, 0.06))
        with Daemon("--data-dir", tmp_path) as daemon:
            check_all(daemon.connect(), writers)
            kill_under_writes(daemon, writers, rng.uniform(0, 0.4))
    with Daemon("--data-dir", tmp_path) as daemon:
        check_all(daemon.connect(), writers)
        daemon.stop()

    counts = sum((writer.counts for writer in writers), Counter())
    print(f"{kills} kills under writes: {dict(counts)}")
    assert counts["acknowledged writes"] > 0
