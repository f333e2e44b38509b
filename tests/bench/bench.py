"""What the sections share: the settings of the run, and its models, each made once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import bellman

from .families import generate
from .model import Model
from .peers.timing import Peers, Timing, time_limit
from .peers.tuning import winners


@dataclass
class Case:
    """One model of a family."""

    name: str
    model: Model
    path: Path

    @cached_property
    def file(self) -> Path:
        self.model.save(self.path)
        return self.path

    @cached_property
    def best_peer(self) -> Timing:
        return Peers(self.model).time(winners()[self.name]["solve"], time_limit(self.model))

    def for_client(self) -> bellman.Model:
        model = self.model
        return bellman.from_rows(
            model.state_ptr, model.moves, model.reward, discount=model.discount
        )


@dataclass
class Bench:
    folder: Path
    models: list[str] | None
    scale: float
    seed: int
    shuffle: bool
    with_peers: bool
    chart: Path | None
    map: Path | None
    _cases: dict[tuple[str, float], Case] = field(default_factory=dict)

    def model(self, name: str, share: float) -> Model:
        """A family's model at a share of the run's scale."""
        return generate(name, self.scale * share, self.seed, shuffle=self.shuffle)

    def case(self, name: str, share: float = 1) -> Case:
        if (name, share) not in self._cases:
            path = self.folder / f"{name}-{share}.npz"
            self._cases[name, share] = Case(name, self.model(name, share), path)
        return self._cases[name, share]

    def cases(self, usual: Iterable[str], share: float = 1) -> Iterator[Case]:
        """The models that were asked for, or else a section's usual ones."""
        return (self.case(name, share) for name in self.models or usual)
