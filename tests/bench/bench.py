"""What the sections share: the settings of the run, and its models, each made once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .families import generate
from .model import Model
from .peers.timing import Peers, Timing
from .peers.tuning import winners


@dataclass(frozen=True)
class Case:
    """One model of a family, in memory and as an .npz file."""

    name: str
    model: Model
    file: Path


@dataclass
class Bench:
    folder: Path  # for files that last only for the run
    model_folder: Path
    models: list[str] | None
    scale: float
    seed: int
    shuffle: bool
    peer_seconds: float  # when to cut a peer off; 0 to run none
    chart: Path | None
    map: Path | None
    _best_peers: dict[Path, Timing] = field(default_factory=dict)

    def model(self, name: str, share: float) -> Model:
        """A family's model at a share of the run's scale."""
        return generate(name, self.scale * share, self.seed, shuffle=self.shuffle)

    def case(self, name: str, share: float = 1) -> Case:
        order = "-shuffled" if self.shuffle else ""
        file = self.model_folder / f"{name}-{self.scale * share:g}-{self.seed}{order}.npz"
        if not file.exists():
            self.model(name, share).save(unfinished := file.with_suffix(".part.npz"))
            unfinished.rename(file)
        return Case(name, Model.load(file), file)

    def cases(self, usual: Iterable[str], share: float = 1) -> Iterator[Case]:
        """The models that were asked for, or else a section's usual ones."""
        return (self.case(name, share) for name in self.models or usual)

    def best_peer(self, case: Case) -> Timing | None:
        configuration = winners().get(case.name, {}).get("solve")
        if configuration and self.peer_seconds and case.file not in self._best_peers:
            self._best_peers[case.file] = Peers(case.model).time(configuration, self.peer_seconds)
        return self._best_peers.get(case.file)
