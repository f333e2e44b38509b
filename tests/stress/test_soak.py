"""Many clients mix every call, on sessions of their own and on one that they all share."""

import os
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest
from bellman.v1 import service_pb2 as service

from tests.python.serving import PATIENCE
from tests.stress.chain import NUMBERS, Chain
from tests.stress.daemon import METHODS, Daemon, call, method_for

CLIENTS = 32
SIDE = 24
SHARED = service.CreateSessionRequest(
    session="shared",
    model={
        "criterion": {"discount": 0.95},
        "grid": {
            "rows": ["." * (SIDE - 1) + "G", *["." * SIDE] * (SIDE - 2), "S" + "." * (SIDE - 1)],
            "legend": {"G": {"terminal_value": 1}},
            "slip": 0.2,
            "step_reward": -0.01,
        },
    },
)


class Client:
    """Each step makes a few calls and checks their answers. Any failed call fails the test."""

    def __init__(self, stub, number):
        self.stub = stub
        self.rng = np.random.default_rng(number)
        self.name = f"own-{number}"
        self.cell = f"{number % 8 * 2 + 4},{number // 8 * 2 + 4}"
        self.blocked = False
        self.calls = Counter()
        self.chain = Chain.random(self.rng, 10)
        self.call(self.chain.create(self.name))

    def call(self, request):
        self.calls[method_for(request).name] += 1
        return call(self.stub, request)

    def replace_own(self):
        self.call(service.DeleteSessionRequest(session=self.name))
        self.chain = Chain.random(self.rng, self.rng.integers(1, 3_000))
        send = self.chain.create if len(self.chain) < 300 else self.chain.upload
        assert self.call(send(self.name)).session.model.state_count == len(self.chain)

    def edit_own(self):
        edit, self.chain = self.chain.random_edit(self.rng)
        self.call(service.EditModelRequest(session=self.name, edit=edit))

    def solve_own(self):
        kinds = [service.SolveRequest, service.ValueIterateRequest, service.PolicyIterateRequest]
        for kind in (self.rng.choice(kinds), service.ReadResultRequest):
            assert self.chain.is_solved_by(self.call(kind(session=self.name, output=NUMBERS)))

    def study_own(self):
        evaluate = service.EvaluateRequest(session=self.name, output=NUMBERS)
        assert self.chain.is_solved_by(self.call(evaluate))
        assert not self.call(service.AnalyzeRequest(session=self.name))[-1].result.ends

    def replan_shared(self):
        edit = {"free_cells" if self.blocked else "block_cells": [self.cell]}
        self.blocked = not self.blocked
        edited = self.call(service.EditModelRequest(session="shared", edit=edit)).session
        result = self.call(service.SolveRequest(session="shared", output=NUMBERS))[-1].result
        assert result.converged and result.revision >= edited.revision

    def read_shared(self):
        answer = self.call(service.QueryRequest(session="shared", states=[f"{SIDE - 2},0"]))
        assert answer.states[0].action == "right"
        assert answer.stale == (answer.solution_revision < answer.revision)
        session = self.call(service.GetSessionRequest(session="shared")).session
        assert session.revision >= answer.revision
        assert self.name in [s.name for s in self.call(service.ListSessionsRequest()).sessions]

    def play_on_a_fork(self):
        fork = self.call(service.ForkSessionRequest(session="shared")).session.name
        self.call(service.SweepRequest(session=fork, count=5, output=NUMBERS))
        self.call(service.SolveRequest(session=fork, output=NUMBERS))
        assert self.call(service.SimulateRequest(session=fork, episodes=50))[-1].result.mean < 1
        self.call(service.DeleteSessionRequest(session=fork))

    def walk_away(self):
        """Leaves a long call, and then an upload, half done."""
        endless = service.SweepRequest(session=self.name, count=10**8)
        running = self.stub.Sweep(endless, timeout=PATIENCE)
        time.sleep(0.002)
        running.cancel()
        unfinished = iter(self.chain.upload("unfinished")[:-1])
        assert self.stub.UploadSession.future(unfinished, timeout=PATIENCE).exception()

    def run(self, steps, pause, done):
        kinds = [self.replace_own, self.edit_own, self.solve_own, self.study_own]
        kinds += [self.replan_shared, self.read_shared, self.play_on_a_fork, self.walk_away]
        for _ in range(steps):
            if done.wait(self.rng.uniform(0, 2 * pause)):
                break
            self.rng.choice(kinds)()


def footprint(pid):
    """Resident megabytes, threads and open files."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    threads, files = (len(os.listdir(f"/proc/{pid}/{kind}")) for kind in ("task", "fd"))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, threads, files


def soak(folder, steps, pause, seconds):
    """Runs until the steps or the seconds are up. Returns the server's footprint at each second."""
    with Daemon("--data-dir", folder) as daemon, ThreadPoolExecutor(CLIENTS) as pool:
        stub = daemon.connect()
        call(stub, SHARED)
        call(stub, service.SolveRequest(session="shared"))
        clients = [Client(daemon.connect(), number) for number in range(CLIENTS)]
        done, samples = threading.Event(), []
        running = [pool.submit(client.run, steps, pause, done) for client in clients]
        try:
            while len(samples) < seconds and not all(client.done() for client in running):
                for finished in wait(running, 1, FIRST_EXCEPTION).done:
                    finished.result()
                samples.append(footprint(daemon.process.pid))
        finally:
            done.set()
        for client in running:
            client.result()
        left = {session.name for session in call(stub, service.ListSessionsRequest()).sessions}
        assert left == {"shared", *(client.name for client in clients)}
        daemon.stop()

    calls = sum((client.calls for client in clients), Counter())
    print(f"{calls.total()} calls")
    assert set(calls) == set(METHODS)
    return np.array(samples)


def test_many_clients_get_right_answers(tmp_path):
    soak(tmp_path, steps=20, pause=0, seconds=PATIENCE)


@pytest.mark.long
def test_memory_stays_flat_for_ten_minutes(tmp_path):
    samples = soak(tmp_path, steps=10_000, pause=0.8, seconds=600)
    minutes = np.median(samples.reshape(10, 60, -1), axis=1)
    print(f"by minute, median megabytes, threads and open files:\n{minutes.round(1).T}")
    # The first two minutes fill the caches and pools.
    early, late = minutes[2:4].mean(axis=0), minutes[-2:].mean(axis=0)
    assert (late <= 1.1 * early + 2).all()
