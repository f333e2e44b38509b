"""Times Bellman beside its peers, checks every answer, and prints Markdown tables.

A pass is one SciPy product of a model's whole transition matrix with a vector, on one thread and
in the same run, so that figures compare across machines. Exits with 1 if any check fails.
"""

import argparse
import sys
import tempfile
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .bench import Bench
from .families import FAMILIES, RACED, SHAPES
from .measure import timed
from .peers.tuning import tune
from .report import Table
from .sections import client, criteria, features, files, interfaces, live, resources, solvers

SECTIONS: dict[str, Callable[[Bench], None]] = {
    "solve": solvers.solve,
    "methods": solvers.methods,
    "sweep": solvers.sweep,
    "simulate": features.simulate,
    "criteria": criteria.criteria,
    "shapes": features.shapes,
    "tiny": features.tiny,
    "interfaces": interfaces.interfaces,
    "loading": resources.loading,
    "threads": resources.threads,
    "readers": files.readers,
    "writers": files.writers,
    "storage": files.storage,
    "python": client.end_to_end,
    "sources": client.sources,
    "savings": client.savings_loop,
    "replan": live.replan,
    "query": live.query,
    "growth": resources.growth,
    "huge": resources.huge,
}


def parse_arguments() -> argparse.Namespace:
    listed = "\n".join(
        f"  {name:10} {(section.__doc__ or '').splitlines()[0]}"
        for name, section in SECTIONS.items()
    )
    parser = argparse.ArgumentParser(
        "./dev bench",
        description=__doc__,
        epilog=f"sections:\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "sections",
        nargs="*",
        metavar="SECTION",
        help="sections to run, or `all`; `solve` by default",
    )
    add("--models", nargs="+", choices=FAMILIES, metavar="NAME", help=", ".join(FAMILIES))
    add("--scale", type=float, default=1.0, help="multiplies every size, roughly")
    add("--seed", type=int, default=1)
    add("--shuffle", action="store_true", help="renumber the states at random")
    add("--peer-seconds", type=float, default=20, help="cut a peer off then; 0 runs no peers")
    add("--keep", type=Path, metavar="DIR", help="keep generated models here for later runs")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the solve section")
    add("--map", type=Path, metavar="FILE.map", help="re-plan on this, not on a generated maze")
    add("--tune", action="store_true", help="search for each peer's best configuration instead")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*SECTIONS, "all"}:
        parser.error(f"there is no section {min(unknown)!r}")
    return arguments


def run_section(name: str, bench: Bench) -> None:
    """A section that breaks fails the run, but the others still give their tables."""
    try:
        seconds, _ = timed(SECTIONS[name], bench)
        print(f"\n({name} took {seconds:.0f} s)", file=sys.stderr)
    except Exception:
        traceback.print_exc()
        Table.any_fault = True


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="bellman-bench-") as folder:
        bench = Bench(
            folder=Path(folder),
            model_folder=arguments.keep or Path(folder),
            models=arguments.models,
            scale=arguments.scale,
            seed=arguments.seed,
            shuffle=arguments.shuffle,
            peer_seconds=arguments.peer_seconds,
            chart=arguments.chart,
            map=arguments.map,
        )
        bench.model_folder.mkdir(parents=True, exist_ok=True)
        if arguments.tune:
            for name in arguments.models or RACED | SHAPES:
                print(name, file=sys.stderr)
                tune(name, partial(bench.model, name), bench.peer_seconds)
            return 0
        for name in SECTIONS if "all" in arguments.sections else arguments.sections or ["solve"]:
            run_section(name, bench)
    return int(Table.any_fault)


if __name__ == "__main__":
    sys.exit(main())
