"""A model in each layout and file format, so that the readers have something large to read.

The model must have the same number of choices in every state.
"""

import gzip
import io
import json
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .model import Array, Model


def _choices(model: Model) -> Iterator[tuple[int, int, float, list[tuple[int, float]]]]:
    """The state, position, reward and outcomes of each choice."""
    cuts = model.moves.indptr.tolist()
    outcomes = list(zip(model.moves.indices.tolist(), model.moves.data.tolist(), strict=True))
    columns = (model.owners.tolist(), model.positions.tolist(), model.reward.tolist())
    for row, (state, action, reward) in enumerate(zip(*columns, strict=True)):
        yield state, action, reward, outcomes[cuts[row] : cuts[row + 1]]


def _lines(model: Model, form: str) -> str:
    """One line an outcome, from its state s, action a, next state t, chance p and reward r."""
    return "".join(
        form.format(s=s, a=a, t=t, p=p, r=r) + "\n"
        for s, a, r, outcomes in _choices(model)
        for t, p in outcomes
    )


def _table(model: Model, path: Path) -> None:
    text = "state,action,next_state,probability,reward\n" + _lines(model, "{s},{a},{t},{p},{r}")
    path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix == ".gz" else text.encode())


def as_table(model: Model) -> pd.DataFrame:
    row = model.moves.tocoo().row
    return pd.DataFrame(
        {
            "state": model.owners[row],
            "action": model.positions[row],
            "next_state": model.moves.indices,
            "probability": model.moves.data,
            "reward": model.reward[row],
        }
    )


def as_gymnasium(model: Model) -> dict[int, dict[int, list[Any]]]:
    table: dict[int, dict[int, list[Any]]] = {}
    for state, action, reward, outcomes in _choices(model):
        table.setdefault(state, {})[action] = [(p, t, reward, False) for t, p in outcomes]
    return table


def as_product(model: Model) -> tuple[Array, Array]:
    """QuantEcon's R and Q."""
    rewards = model.reward.reshape(model.state_count, -1)
    return rewards, model.moves.toarray().reshape(*rewards.shape, -1)


def _gymnasium(model: Model, path: Path) -> None:
    path.write_text(json.dumps(as_gymnasium(model)))


def _message(model: Model, path: Path) -> None:
    form = '{{"state":"{s}","action":"{a}","nextState":"{t}","probability":{p},"reward":{r}}},'
    path.write_text(f'{{"transitions": [\n{_lines(model, form)[:-2]}]}}')


def _product(model: Model, path: Path) -> None:
    rewards, moves = as_product(model)
    np.savez(path, R=rewards, Q=moves)


def _toolbox(model: Model, path: Path) -> None:
    rewards, moves = as_product(model)
    np.savez(path, R=rewards, P=np.ascontiguousarray(moves.swapaxes(0, 1)))


def _prism(model: Model, path: Path) -> None:
    sizes = f"{model.state_count} {len(model.reward)} {model.moves.nnz}\n"
    path.write_text(
        f"# Transitions (MDP)\n{sizes}{_lines(model, '{s} {a} {t} {p}')}\n"
        f'# Reward structure "pay"\n# Transition rewards\n{sizes}{_lines(model, "{s} {a} {t} {r}")}'
    )


def _drn(model: Model, path: Path) -> None:
    with path.open("w") as file:
        file.write("@type: MDP\n@value_type: double\n@parameters\n\n@reward_models\npay\n")
        file.write(f"@nr_states\n{model.state_count}\n@nr_choices\n{len(model.reward)}\n@model\n")
        for state, action, reward, outcomes in _choices(model):
            file.write("" if action else f"state {state} [0]{'' if state else ' init'}\n")
            file.write(f"\taction {action} [{reward}]\n")
            file.writelines(f"\t\t{t} : {p}\n" for t, p in outcomes)


def _cassandra(model: Model, path: Path) -> None:
    path.write_text(
        f"discount: {model.discount}\nvalues: reward\n"
        f"states: {model.state_count}\nactions: {model.state_ptr[1]}\n"
        + _lines(model, "T: {a} : {s} : {t} {p}")
        + "".join(f"R: {a} : {s} : * {r}\n" for s, a, r, _ in _choices(model))
    )


def _umb(model: Model, path: Path) -> None:
    double = {"type": "double", "size": 64}
    counts = {
        "players": 1,
        "states": model.state_count,
        "initial-states": 1,
        "choices": len(model.reward),
        "choice-actions": 0,
        "branches": model.moves.nnz,
        "branch-actions": 0,
        "observations": 0,
    }
    system = {f"#{name}": count for name, count in counts.items()}
    index = {
        "format-version": 1,
        "format-revision": 0,
        "transition-system": {"time": "discrete", "branch-probability-type": double, **system},
        "annotations": {"rewards": {"pay": {"applies-to": ["choices"], "type": double}}},
    }
    members: dict[str, Array] = {
        "index.json": np.frombuffer(json.dumps(index).encode(), np.uint8),
        "state-is-initial.bin": (np.arange(-(-model.state_count // 64)) == 0).astype("<u8"),
        "state-to-choices.bin": model.state_ptr.astype("<u8"),
        "choice-to-branches.bin": model.moves.indptr.astype("<u8"),
        "branch-to-target.bin": model.moves.indices.astype("<u8"),
        "branch-to-probability.bin": model.moves.data,
        "annotations/rewards/pay/choices/values.bin": model.reward,
    }
    with tarfile.open(path, "w") as archive:
        for name, column in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = column.nbytes
            archive.addfile(entry, io.BytesIO(column.tobytes()))


EXPORTS: dict[str, Callable[[Model, Path], None]] = {
    "rows.npz": Model.save,
    "product.npz": _product,
    "toolbox.npz": _toolbox,
    "table.csv": _table,
    "table.csv.gz": _table,
    "gymnasium.json": _gymnasium,
    "message.json": _message,
    "prism.pexp": _prism,
    "storm.drn": _drn,
    "binary.umb": _umb,
    "cassandra.mdp": _cassandra,
}


def write_map(is_open: Array, path: Path) -> None:
    """A Moving AI map."""
    rows = "\n".join("".join(row) for row in np.where(is_open, ".", "@"))
    path.write_text(f"type octile\nheight {len(is_open)}\nwidth {is_open.shape[1]}\nmap\n{rows}\n")


def read_map(path: Path) -> Array:
    """Which cells of a Moving AI map are open ground."""
    return np.array([[cell in ".G" for cell in row] for row in path.read_text().splitlines()[4:]])
