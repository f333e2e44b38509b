"""Readers, writers and the server's store."""

import json
import os
import shutil
from pathlib import Path

import bellman
import numpy as np

from ...python.serving import serving
from ..bench import Bench
from ..check import value_fault
from ..exports import EXPORTS
from ..measure import command, peak_bytes, run, samples, timed
from ..report import Table
from .live import map_arguments

_SHARE = 0.1


def readers(bench: Bench) -> None:
    """Each file format, holding garnet at a tenth of the size."""
    headings = ("Format", "MB", "Load, s", "MB/s", "Million transitions a second")
    table = Table("Readers", *headings, "Peak bytes a transition")
    model = bench.case("garnet", _SHARE).model
    for extension, export in EXPORTS.items():
        export(model, path := bench.folder / f"model.{extension}")
        words = ("solve", path, "--discount", model.discount)
        load, megabytes = run(bench.folder, *words).load, path.stat().st_size / 1e6
        value = np.zeros(model.state_count)
        for state in json.loads(command(*words, "--json"))["states"]:
            value[int(state["state"])] = state["value"]
        rates = (megabytes / load, model.moves.nnz / load / 1e6)
        peak = peak_bytes(*words) / model.moves.nnz
        table.row(extension, megabytes, load, *rates, peak, fault=value_fault(model, value))
        path.unlink()


def writers(bench: Bench) -> None:
    """Converted models, and the maze's result as a table, an archive and a picture."""
    table = Table("Writers", "File", "MB", "Whole command, s", "MB/s")

    def row(what: str, out: Path, *words: object) -> None:
        seconds, megabytes = float(np.median(samples(3, command, *words))), out.stat().st_size / 1e6
        table.row(
            what, megabytes, seconds, megabytes / seconds, fault=None if megabytes else "empty"
        )

    for extension in ("csv", "npz"):
        out = bench.folder / f"converted.{extension}"
        row(f"model, {extension}", out, "convert", bench.case("garnet", _SHARE).file, "-o", out)
    with serving() as server:
        remote = ("--server", server.address)
        command("session", "create", "map", *map_arguments(bench), *remote)
        command("solve", "--session", "map", *remote)
        for extension in ("csv", "npz", "svg"):
            out = bench.folder / f"result.{extension}"
            row(f"result, {extension}", out, "session", "result", "map", *remote, "-o", out)


def storage(bench: Bench) -> None:
    """Saving a session and reloading it after a restart, against writing as many bytes."""
    headings = ("Model", "MB on disk", "Upload in memory, s", "Upload and save, s")
    table = Table("Storage", *headings, "Writing the bytes, s", "Restart and read the result, s")
    for case in bench.cases(("garnet", "savings", "grid")):
        store = bench.folder / "store"
        with serving() as server, bellman.connect(server.address) as client:
            in_memory, _ = timed(client.create, case.for_client())
        with serving("--data-dir", store) as server, bellman.connect(server.address) as client:
            saving, session = timed(client.create, case.for_client(), "saved")
            before = session.solve().values
        size = sum(file.stat().st_size for file in store.iterdir())
        reloading, after = timed(_reload, store)
        shutil.rmtree(store)
        writing, _ = timed(_write_durably, bench.folder / "bytes", os.urandom(size))
        fault = None if np.array_equal(before, after.values) else "the result changed"
        table.row(case.name, size / 1e6, in_memory, saving, writing, reloading, fault=fault)


def _reload(store: Path) -> bellman.Solution:
    with serving("--data-dir", store) as server, bellman.connect(server.address) as client:
        return client.session("saved", named=False).result()


def _write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        os.fsync(file.fileno())
