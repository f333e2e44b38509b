"""A model that is ready to upload, whatever it was made from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np

from . import _wire
from ._names import Naming
from ._per_state import PerState, for_some_states, state_numbers
from ._wire import Array
from .v1.model_pb2 import CellKind, Criterion, Grid, NameChunk, UploadHeader
from .v1.service_pb2 import UploadSessionRequest, UploadStart

CHUNK_BYTES = 1 << 20
_NAMES_PER_CHUNK = 10_000


class ModelOptions(TypedDict, total=False):
    """What every `from_` function takes."""

    discount: float | None  # the default for calls
    minimize: bool  # rewards are costs
    normalize: bool  # rescale every row to sum to 1, however far off it is
    start: PerState  # the start distribution
    terminal_values: PerState  # what states with no action are worth
    labels: Mapping[str, Iterable[Any]]  # states by label, for `reach` and `until`


def refuse_unknown(options: Mapping[str, Any], kind: type) -> None:
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def header_for(options: ModelOptions, **sizes: Any) -> UploadHeader:
    refuse_unknown(options, ModelOptions)
    criterion = Criterion(discount=options.get("discount"), minimize=options.get("minimize", False))
    return UploadHeader(criterion=criterion, normalize=options.get("normalize", False), **sizes)


def sliced(path: str, columns: Mapping[str, Array | None]) -> Iterator[bytes]:
    """Upload messages that carry parallel columns, cut to size."""
    given = {name: column for name, column in columns.items() if column is not None}
    step = CHUNK_BYTES // (8 * len(given))
    for at in range(0, len(next(iter(given.values()))), step):
        piece = {name: column[at : at + step] for name, column in given.items()}
        yield _wire.encode(UploadSessionRequest, path, piece)


@dataclass(frozen=True)
class Layout:
    """How the caller's names and reward arrays relate to the server's model."""

    naming: Naming = field(default_factory=Naming)
    reward_shape: tuple[int, ...] | None = None
    reward_order: Array | None = None  # for each of the server's choices, the caller's


@dataclass(frozen=True)
class Model:
    """Made by a `from_` function. It refers to the caller's arrays until it is uploaded."""

    header: UploadHeader
    chunks: Callable[[], Iterable[bytes]] = field(repr=False)
    options: ModelOptions = field(repr=False)
    layout: Layout = field(default_factory=Layout, repr=False)

    def messages(self, session: str, temporary: bool) -> Iterator[bytes]:
        """The encoded requests of UploadSession."""
        start = UploadStart(session=session, header=self.header, temporary=temporary)
        yield UploadSessionRequest(start=start).SerializeToString()
        yield from self._names()
        yield from self.chunks()
        yield from self._facts()
        yield UploadSessionRequest(complete=True).SerializeToString()

    def _names(self) -> Iterator[bytes]:
        states, actions = list(self.layout.naming.states), list(self.layout.naming.actions)
        for at in range(0, max(len(states), len(actions)), _NAMES_PER_CHUNK):
            cut = slice(at, at + _NAMES_PER_CHUNK)
            names = NameChunk(states=states[cut], actions=actions[cut])
            yield UploadSessionRequest(names=names).SerializeToString()

    def _facts(self) -> Iterator[bytes]:
        naming, state_count = self.layout.naming, self.header.state_count
        for what, given in (
            ("start", self.options.get("start")),
            ("terminal_values", self.options.get("terminal_values")),
        ):
            if given is not None:
                states, values = for_some_states(given, naming, state_count, what)
                yield from sliced(f"states.{what}", {"states": states, "values": values})
        for label, members in self.options.get("labels", {}).items():
            numbers = state_numbers(members, naming, state_count, f"the label {label!r}")
            for piece in np.array_split(numbers, 1 + 4 * len(numbers) // CHUNK_BYTES):
                request = UploadSessionRequest()
                _wire.fill(request.states.labels.add(name=label), states=piece)
                yield request.SerializeToString()


def from_grid(
    rows: str | Sequence[str],
    legend: Mapping[str, CellKind] | None = None,
    *,
    slip: float = 0,
    step_reward: float = 0,
    diagonals: bool = False,
    discount: float | None = None,
    minimize: bool = False,
) -> Model:
    """A grid world from its picture: "." is open, "#" a wall and "S" a start, or see `legend`.

    Cells are numbered row by row from the top left, and may be given as (column, row).
    """
    picture = rows.split() if isinstance(rows, str) else rows
    grid = Grid(
        rows=picture, legend=legend, slip=slip, step_reward=step_reward, diagonals=diagonals
    )
    options = ModelOptions(discount=discount, minimize=minimize)
    return Model(header_for(options, grid=grid), tuple, options)
