"""Readers, writers and the server's store."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import bellman
import numpy as np
import pandas as pd
import stormpy
from matplotlib.figure import Figure
from stormpy.developer.storage import UmbImportOptions

from ..bench import Bench, Case
from ..check import value_fault
from ..exports import EXPORTS, as_table
from ..measure import command, connected, loopback_seconds, median_seconds, run, samples, timed
from ..model import Array, Model
from ..report import Table
from .live import solved_map

_SHARE = 0.05

Writer = Callable[[Path], object]
Peer = tuple[str, Writer]
Check = Callable[[Path], bool]


def readers(bench: Bench) -> None:
    """Each file format, beside Python's usual way to read it; all but Storm check nothing."""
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
            options = UmbImportOptions()
            options.build_state_valuations = False
            return "Storm", partial(stormpy.build_model_from_umb, path, options=options)
        case _:
            return "splitting it into words", lambda: path.read_bytes().split()


def writers(bench: Bench) -> None:
    """Converted models, and the maze's result, beside pandas, NumPy and Matplotlib."""
    headings = ("File", "MB", "Whole command, s", "Less the least command", "Beside")
    table = Table("Writers", *headings, "Its seconds", "Bellman over it")

    def row(name: str, words: Sequence[object], least: float, peer: Peer, check: Check) -> None:
        out, (what, write) = bench.folder / name, peer
        theirs = _seconds_to_write(write, out)
        ours = _seconds_to_write(partial(command, *words, "-o"), out)
        cells = (name, out.stat().st_size / 1e6, ours, ours - least, what, theirs)
        fault = None if check(out) else "it does not read back"
        table.row(*cells, (ours - least) / theirs, fault=fault)

    least = median_seconds(command, "solve", bench.case("errands", 1e-4 / bench.scale).file)
    for name, case, peer in _model_files(bench):
        row(name, ("convert", case.file), least, peer, partial(_is_same_model, bench, case))

    with solved_map(bench) as (session, server, is_open):
        remote = ("map", "--server", server.address)
        least = median_seconds(command, "session", "show", *remote)
        for name, peer, check in _result_files(session.result(), is_open):
            row(name, ("session", "result", *remote), least, peer, check)


def _seconds_to_write(write: Writer, out: Path) -> float:
    """The median for a new file, of up to nine as fit in a second."""
    seconds: list[float] = []
    while len(seconds) < 9 and sum(seconds) < 1:
        out.unlink(missing_ok=True)
        seconds.append(timed(write, out)[0])
    return float(np.median(seconds))


def _model_files(bench: Bench) -> Iterator[tuple[str, Case, Peer]]:
    small, large = bench.case("garnet", _SHARE), bench.case("garnet", 0.5)
    yield "model.csv", small, ("pandas", as_table(small.model).to_csv)
    yield "model.npz", large, ("NumPy", lambda out: Model.load(large.file).save(out))


def _is_same_model(bench: Bench, case: Case, out: Path) -> bool:
    again = run(bench.folder, "solve", out, "--discount", case.model.discount)
    return value_fault(case.model, again.value) is None


def _result_files(result: bellman.Solution, is_open: Array) -> Iterator[tuple[str, Peer, Check]]:
    frame = pd.DataFrame({"value": result.values, "action": result.actions})[is_open.ravel()]

    def same_values(read: Callable[[Path], Any]) -> Check:
        return lambda out: np.allclose(np.asarray(read(out)["value"], float), frame["value"])

    def draw(out: Path) -> None:
        picture = Figure()
        picture.subplots().imshow(result.values.reshape(is_open.shape), interpolation="none")
        picture.savefig(out)

    def fetch_and_save(out: Path) -> None:
        loopback_seconds(frame.memory_usage(index=False).sum())
        np.savez(out, **frame)

    yield "result.csv", ("pandas", frame.to_csv), same_values(pd.read_csv)
    yield "result.npz", ("a bare socket, then NumPy", fetch_and_save), same_values(np.load)
    yield "result.svg", ("Matplotlib", draw), lambda out: len(ElementTree.parse(out).getroot()) > 0


def storage(bench: Bench) -> None:
    """Saving a session and reloading it after a restart, against writing as many bytes."""
    headings = ("Model", "MB on disk", "Upload in memory, s", "Upload and save, s")
    beside = ("Writing the bytes, s", "Save over writing")
    table = Table("Storage", *headings, *beside, "Restart and read the result, s")
    for case in bench.cases(("garnet", "savings", "grid")):
        rounds = np.array([_save_and_reload(bench.folder, case.model) for _ in range(5)])
        megabytes, in_memory, saving, writing, reloading, _ = np.median(rounds, 0)
        cells = (megabytes, in_memory, saving, writing, saving / writing, reloading)
        table.row(case.name, *cells, fault=None if rounds[:, -1].all() else "the result changed")


def _save_and_reload(folder: Path, model: Model) -> tuple[float, ...]:
    """The figures of the table, and whether the result came back the same."""
    store = folder / "store"
    with connected() as (client, _):
        in_memory, _ = timed(client.create, model.for_client())
    with connected("--data-dir", store) as (client, server):
        saving, session = timed(client.create, model.for_client(), "saved")
        before = session.solve().values
        server.process.terminate()  # a clean stop saves the solution
        server.process.wait()
    size = sum(file.stat().st_size for file in store.iterdir())
    reloading, after = timed(_reload, store)
    data = np.random.default_rng(0).bytes(size)
    shutil.rmtree(store)
    writing, _ = timed(_write_durably, folder / "bytes", data)
    (folder / "bytes").unlink()
    return size / 1e6, in_memory, saving, writing, reloading, np.array_equal(before, after.values)


def _reload(store: Path) -> bellman.Solution:
    with connected("--data-dir", store) as (client, _):
        return client.session("saved", named=False).result()


def _write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        os.fsync(file.fileno())
