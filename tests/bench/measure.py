"""Times functions and runs of the `bellman` command."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..python.serving import BIN
from .check import TOLERANCE
from .model import Array

Result = TypeVar("Result")

_STOPPED_EARLY = 3
_REPEAT_BELOW_SECONDS = 2

# A child's peak memory starts from its parent's, so a small process stands in between.
_PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def timed(function: Callable[..., Result], *args: Any, **options: Any) -> tuple[float, Result]:
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def samples(count: int, function: Callable[..., object], *args: Any, **options: Any) -> Array:
    """The seconds of each of `count` calls."""
    return np.array([timed(function, *args, **options)[0] for _ in range(count)])


def command(*words: object) -> str:
    """The standard output of `bellman WORDS...`."""
    done = subprocess.run(_line(words), stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != _STOPPED_EARLY:
        done.check_returncode()
    return done.stdout


def peak_bytes(*words: object) -> int:
    """The largest resident memory of `bellman WORDS...`."""
    return int(subprocess.check_output([sys.executable, "-S", "-c", _PEAK_OF_CHILD, *_line(words)]))


def _line(words: tuple[object, ...]) -> list[str]:
    return [str(word) for word in (BIN / "bellman", *words)]


@dataclass(frozen=True)
class Run:
    """A command that gave values. Times are in seconds."""

    load: float
    solve: float
    whole: float
    report: dict[str, Any]
    value: Array
    action: Array

    @property
    def fault(self) -> str | None:
        return None if self.report["converged"] else "not converged"


def run(folder: Path, *words: object, tolerance: float | None = TOLERANCE) -> Run:
    """The median times of three runs where they are short, and otherwise one run."""
    out = folder / "answer.npz"
    flags = ["--json", "-o", out, *(["--tolerance", tolerance] if tolerance else [])]
    runs = [timed(command, *words, *flags)]
    if runs[0][0] < _REPEAT_BELOW_SECONDS:
        runs += [timed(command, *words, *flags) for _ in range(2)]
    reports = [json.loads(text) for _, text in runs]
    load, solve = np.median([[r["seconds"]["load"], r["seconds"]["solve"]] for r in reports], 0)
    whole = float(np.median([seconds for seconds, _ in runs]))
    with np.load(out) as answer:
        return Run(load, solve, whole, reports[-1], answer["value"], answer["action"])
