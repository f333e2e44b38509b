"""Finds the best peer configuration for each family, and keeps the winners in best.json.

A configuration is cut off once it takes 1.5 times the best so far. The slow textbook methods race
at a tenth of the full size, the contenders for `solve` at a quarter, and those still close then
race at the full size.
"""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..model import Model
from .timing import Peers, Timing, time_once

_TABLE = Path(__file__).with_name("best.json")
_METHOD_SCALE = 0.1
_HEAT_SCALE = 0.25
_CUT_OFF = 1.5

# The likeliest winners come first, so that the rest are cut off early.
_UPDATES = ("parallel", "sor", "serial")
_VALUE_ITERATION = ["quantecon vi", *(f"mdpsolver vi {update}" for update in (*_UPDATES, "gs"))]
_POLICY_ITERATION = ["quantecon pi", *(f"mdpsolver pi {update}" for update in _UPDATES)]
_EVALUATION = ["quantecon evaluate", *(f"mdpsolver vi {update}" for update in _UPDATES)]
_MODIFIED = [
    f"{method} {sweeps}"
    for method in ("quantecon mpi", "mdpsolver mpi parallel", "mdpsolver mpi sor")
    for sweeps in (20, 100, 5)
] + ["quantecon mpi 500"]
_STORM = [
    "storm topological",
    "storm optimistic_value_iteration",
    "storm sound_value_iteration",
    "storm interval_iteration",
    "storm policy_iteration",
]


def winners() -> dict[str, dict[str, str]]:
    """For each family and each of Bellman's commands, the configuration to beat."""
    table: dict[str, dict[str, str]] = json.loads(_TABLE.read_text())
    return table


def tune(name: str, generate: Callable[[float], Model], seconds: float) -> None:
    """Rewrites one family's winners. `generate` makes its model at a share of the full size."""
    peers = Peers(generate(_HEAT_SCALE))
    limit = seconds * _HEAT_SCALE
    if peers.model.discount == 1:
        races = {"solve": _race(peers, _STORM, limit)}
    else:
        races = _method_races(generate(_METHOD_SCALE), seconds * _METHOD_SCALE)
        methods = _ranked([races["policy-iterate"][0], races["value-iterate"][0]])
        heat = _race(peers, _MODIFIED + [run.configuration for run in methods], limit)
        races["solve"] = methods if methods[0].solved and not heat[0].solved else heat
    leader = races["solve"][0]
    finalists = [
        run for run in races["solve"][:3] if run.solved and run.seconds <= _CUT_OFF * leader.seconds
    ]
    if len(finalists) > 1:
        peers = Peers(generate(1))
        races["solve"] = _race(peers, (run.configuration for run in finalists), seconds)
    row = {command: runs[0].configuration for command, runs in races.items()}
    _TABLE.write_text(json.dumps(winners() | {name: row}, indent=2, sort_keys=True) + "\n")


def _method_races(model: Model, limit: float) -> dict[str, list[Timing]]:
    peers = Peers(model)
    value = peers.time(_MODIFIED[0], limit, time_once).value
    chain = model.following(model.greedy(np.zeros(model.state_count) if value is None else value))
    return {
        "value-iterate": _race(peers, _VALUE_ITERATION, limit),
        "policy-iterate": _race(peers, _POLICY_ITERATION, limit),
        "evaluate": _race(Peers(chain), _EVALUATION, limit),
    }


def _race(peers: Peers, configurations: Iterable[str], limit: float) -> list[Timing]:
    runs: list[Timing] = []
    for configuration in configurations:
        allowed = min([limit, *(_CUT_OFF * run.seconds for run in runs if run.solved)])
        run = peers.time(configuration, allowed, time_once)
        note = run.fault or ("" if run.solved else "cut off")
        print(f"{configuration:36} {run.seconds:8.3f} s  {note}", file=sys.stderr)
        runs.append(run)
    return _ranked(runs)


def _ranked(runs: list[Timing]) -> list[Timing]:
    """The right answers by speed, then those cut off, then the faulty."""
    return sorted(runs, key=lambda run: (not run.solved, run.fault is not None, run.seconds))
