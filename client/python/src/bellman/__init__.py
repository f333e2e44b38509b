"""NumPy client for Bellman, a planning service for Markov decision processes.

import bellman, gymnasium
model = bellman.from_gymnasium(gymnasium.make("FrozenLake-v1"))
print(bellman.solve(model, discount=0.99).values)
"""

from ._arrays import from_blocks, from_mdptoolbox, from_quantecon, from_rows
from ._client import Client, connect, local, solve
from ._errors import Error, NotConvergedWarning
from ._model import Model, from_grid
from ._requests import SolveOptions
from ._results import Answer, Episodes, Solution, Trajectory
from ._session import Session
from ._tables import from_gymnasium, from_table
from .v1.model_pb2 import CellKind

__all__ = [
    "Answer",
    "CellKind",
    "Client",
    "Episodes",
    "Error",
    "Model",
    "NotConvergedWarning",
    "Session",
    "Solution",
    "SolveOptions",
    "Trajectory",
    "connect",
    "from_blocks",
    "from_grid",
    "from_gymnasium",
    "from_mdptoolbox",
    "from_quantecon",
    "from_rows",
    "from_table",
    "local",
    "solve",
]
