import bellman
import numpy as np
import pytest

from tests.python.serving import BIN, Server


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    monkeypatch.setenv("BELLMAN_BIN", str(BIN))


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture
def client(server):
    with bellman.connect(server.address) as connected:
        yield connected
        for session in connected.sessions():
            connected.session(session.name).delete()


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def robot(client):
    """Russell and Norvig's 4 by 3 world."""
    legend = {
        "G": bellman.CellKind(terminal_value=1, label="goal"),
        "P": bellman.CellKind(terminal_value=-1),
    }
    grid = bellman.from_grid("...G .#.P S...", legend, slip=0.2, step_reward=-0.04, discount=1)
    return client.create(grid)
