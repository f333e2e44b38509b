"""Readers, writers and the server's store."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import bellman
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..bench import Bench
from ..check import disagreement, value_fault
from ..exports import EXPORTS, as_table
from ..measure import command, connected, median_seconds, run, samples, timed
from ..model import Array, Model
from ..report import Table
from .live import solved_map

_SHARE = 0.05

Writer = Callable[[Path], object]
Check = Callable[[Path], bool]


def readers(bench: Bench) -> None:
    """Each file format, beside Python's usual way to read as many bytes and check nothing."""
    headings = ("File", "MB", "Load, s", "MB/s", "Peak memory, MB")
    table = Table("Readers", *headings, "Beside", "Its seconds", "Bellman over it")
    sparse_model, dense_model = bench.case("garnet", _SHARE).model, bench.case("dense").model
    for name, export in EXPORTS.items():
        model = dense_model if name.endswith(".npz") else sparse_model
        export(model, path := bench.folder / name)
        words = ("solve", path, "--discount", model.discount)
        ours, megabytes = run(bench.folder, *words), path.stat().st_size / 1e6
        value = np.zeros(model.state_count)
        for state in json.loads(command(*words, "--json"))["states"]:
            value[int(state["state"])] = state["value"]
        what, read = _plain_reader(path)
        theirs = min(samples(2, read))
        cells = (megabytes, ours.load, megabytes / ours.load, ours.peak_bytes / 1e6)
        table.row(name, *cells, what, theirs, ours.load / theirs, fault=value_fault(model, value))
        path.unlink()


def _plain_reader(path: Path) -> tuple[str, Callable[[], object]]:
    match path.suffix:
        case ".npz":
            return "numpy.load", lambda: dict(np.load(path))
        case ".csv" | ".gz":
            return "pandas.read_csv", lambda: pd.read_csv(path)
        case ".json":
            return "json.loads", lambda: json.loads(path.read_bytes())
        case ".umb":
            return "reading the bytes", path.read_bytes
        case _:
            return "splitting it into words", lambda: path.read_bytes().split()


def writers(bench: Bench) -> None:
    """Converted models, and the maze's result, beside pandas, NumPy and Matplotlib."""
    headings = ("File", "MB", "Whole command, s", "Beside", "Its seconds", "Bellman over it")
    table = Table("Writers", *headings)

    def row(name: str, words: Sequence[object], what: str, write: Writer, check: Check) -> None:
        out = bench.folder / name
        theirs = min(samples(2, write, out))
        out.unlink()
        ours = median_seconds(command, *words, "-o", out)
        cells = (name, out.stat().st_size / 1e6, ours, what, theirs, ours / theirs)
        table.row(*cells, fault=None if check(out) else "it does not read back")

    case = bench.case("garnet", _SHARE)
    solved = run(bench.folder, "solve", case.file).value

    def same_model(out: Path) -> bool:
        again = run(bench.folder, "solve", out, "--discount", case.model.discount)
        return disagreement(again.value, solved) is None

    words = ("convert", case.file)
    row("model.csv", words, "pandas", as_table(case.model).to_csv, same_model)
    row("model.npz", words, "NumPy", lambda out: Model.load(case.file).save(out), same_model)

    with solved_map(bench) as (session, server, is_open):
        reading = ("session", "result", "map", "--server", server.address)
        for name, what, write, check in _result_files(session.result(), is_open):
            row(name, reading, what, write, check)


def _result_files(
    result: bellman.Solution, is_open: Array
) -> Iterator[tuple[str, str, Writer, Check]]:
    frame = pd.DataFrame({"value": result.values, "action": result.actions})[is_open.ravel()]

    def same_values(read: Callable[[Path], Any]) -> Check:
        return lambda out: np.allclose(np.asarray(read(out)["value"], float), frame["value"])

    def draw(out: Path) -> None:
        picture = Figure()
        picture.subplots().imshow(result.values.reshape(is_open.shape), interpolation="none")
        picture.savefig(out)

    yield "result.csv", "pandas", frame.to_csv, same_values(pd.read_csv)
    yield "result.npz", "NumPy", lambda out: np.savez(out, **frame), same_values(np.load)
    yield "result.svg", "Matplotlib", draw, lambda out: len(ElementTree.parse(out).getroot()) > 0


def storage(bench: Bench) -> None:
    """Saving a session and reloading it after a restart, against writing as many bytes."""
    headings = ("Model", "MB on disk", "Upload in memory, s", "Upload and save, s")
    table = Table("Storage", *headings, "Writing the bytes, s", "Restart and read the result, s")
    for case in bench.cases(("garnet", "savings", "grid")):
        store = bench.folder / "store"
        with connected() as (client, _):
            in_memory, _ = timed(client.create, case.model.for_client())
        with connected("--data-dir", store) as (client, _):
            saving, session = timed(client.create, case.model.for_client(), "saved")
            before = session.solve().values
        size = sum(file.stat().st_size for file in store.iterdir())
        reloading, after = timed(_reload, store)
        shutil.rmtree(store)
        writing, _ = timed(_write_durably, bench.folder / "bytes", os.urandom(size))
        fault = None if np.array_equal(before, after.values) else "the result changed"
        table.row(case.name, size / 1e6, in_memory, saving, writing, reloading, fault=fault)


def _reload(store: Path) -> bellman.Solution:
    with connected("--data-dir", store) as (client, _):
        return client.session("saved", named=False).result()


def _write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        os.fsync(file.fileno())
