"""The .proto files are enough: a client made from them alone needs no special settings."""

import os
import subprocess
import sys

import numpy as np

from tests.python.serving import ROOT

STATES = 1_000_000

# In state s, action 0 stays and pays s % 7, and action 1 pays 1 and moves to a state that pays 6.
CLIENT = """
import array, sys
import grpc
from bellman.v1 import model_pb2 as model, service_pb2 as service, service_pb2_grpc

address, states, folder = sys.argv[1], int(sys.argv[2]), sys.argv[3]
assert service.__file__.startswith(folder)

def upload():
    header = model.UploadHeader(state_count=states, criterion=model.Criterion(discount=0.9))
    yield service.UploadSessionRequest(start=service.UploadStart(session="big", header=header))
    for first in range(0, states, 20_000):
        run = range(first, first + 20_000)
        yield service.UploadSessionRequest(choices=model.ChoiceChunk(
            choice_counts=[2] * len(run),
            outcome_counts=[1] * 2 * len(run),
            choice_rewards=[reward for s in run for reward in (s % 7, 1)],
            next_states=[target for s in run for target in (s, s // 14 * 7 + 6)],
            probabilities=[1] * 2 * len(run),
        ))
    yield service.UploadSessionRequest(complete=True)

stub = service_pb2_grpc.PlannerServiceStub(grpc.insecure_channel(address))
stub.UploadSession(upload())
assert list(stub.Solve(service.SolveRequest(session="big")))[-1].result.converged
values = array.array("d")
for reply in stub.ReadResult(service.ReadResultRequest(session="big")):
    values.extend(reply.states.values)
sys.stdout.buffer.write(values)
"""


def test_a_million_states_go_up_and_come_back(server, client, tmp_path):
    protos = ROOT / "proto"
    outputs = [f"--python_out={tmp_path}", f"--grpc_python_out={tmp_path}"]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}", *outputs]
    subprocess.run([*protoc, *protos.glob("bellman/v1/*.proto")], check=True)
    (tmp_path / "bellman" / "__init__.py").touch()  # hides the installed package

    program = [sys.executable, "-c", CLIENT, server.address, str(STATES), tmp_path]
    no_proxy = os.environ | {"no_grpc_proxy": "127.0.0.1"}
    values = np.frombuffer(subprocess.check_output(program, cwd=tmp_path, env=no_proxy))

    expected = np.where(np.arange(STATES) % 7 == 6, 60, 1 + 0.9 * 60)
    assert np.abs(values - expected).max() <= 1e-6
