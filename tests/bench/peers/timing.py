"""Times a peer under a limit, and checks its answer."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection

from ..check import value_fault
from ..model import Array, Model
from .solvers import PREPARE, Solver

# What a child may spend beyond the limit, on starting and on reading out its values.
_GRACE_SECONDS = 0.05
_REPEAT_BELOW_SECONDS = 1

# Returns its own seconds, and its answer.
Work = Callable[[], tuple[float, Array]]


@dataclass(frozen=True)
class Timing:
    """One configuration's run. With no `value`, it was cut off after `seconds`, or it failed."""

    configuration: str
    seconds: float
    value: Array | None = None
    fault: str | None = None

    @property
    def solved(self) -> bool:
        return self.value is not None and self.fault is None


def time_once(configuration: str, work: Work, limit: float) -> Timing:
    """Runs in a forked child, which can be cut off and leaves no warm start behind."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_run, args=(work, limit, writer))
    child.start()
    writer.close()
    try:
        return Timing(configuration, *reader.recv())
    except EOFError:
        child.join()
        cut_off = child.exitcode == -signal.SIGALRM
        return Timing(configuration, limit, fault=None if cut_off else "it failed")
    finally:
        child.join()


def _run(work: Work, limit: float, writer: Connection) -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # keeps a peer's log out of the tables
    signal.setitimer(signal.ITIMER_REAL, limit + _GRACE_SECONDS)
    answer = work()
    signal.setitimer(signal.ITIMER_REAL, 0)
    writer.send(answer)


def time_median(configuration: str, work: Work, limit: float) -> Timing:
    """The median of five runs where they are short, and otherwise one run."""
    runs = [time_once(configuration, work, limit)]
    if runs[0].solved and runs[0].seconds < _REPEAT_BELOW_SECONDS:
        runs += [time_once(configuration, work, limit) for _ in range(4)]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


class Peers:
    """The solvers on one model. A configuration is a peer's name and then its settings."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._solvers: dict[str, Solver] = {}

    def time(
        self,
        configuration: str,
        limit: float,
        timer: Callable[[str, Work, float], Timing] = time_median,
    ) -> Timing:
        peer, *words = configuration.split()
        if peer not in self._solvers:
            self._solvers[peer] = PREPARE[peer](self.model)
        run = timer(configuration, lambda: self._solvers[peer](words), limit)
        return run if run.value is None else replace(run, fault=value_fault(self.model, run.value))
