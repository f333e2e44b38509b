"""Times Bellman beside its peers, checks every answer, and prints Markdown tables.

A pass is one SciPy product of a model's whole transition matrix with a vector, on one thread and
in the same run, so that figures compare across machines. Exits with 1 if any check fails.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .bench import Bench
from .families import FAMILIES
from .peers.tuning import tune
from .report import Table
from .sections import client, features, files, live, resources, solvers

USUAL: dict[str, Callable[[Bench], None]] = {
    "solve": solvers.solve,
    "sweep": solvers.sweep,
    "simulate": features.simulate,
    "loading": resources.loading,
    "threads": resources.threads,
    "python": client.end_to_end,
    "replan": live.replan,
    "query": live.query,
    "tiny": features.tiny,
}
SECTIONS = USUAL | {
    "methods": solvers.methods,
    "criteria": features.criteria,
    "shapes": features.shapes,
    "readers": files.readers,
    "writers": files.writers,
    "storage": files.storage,
    "savings": client.savings_loop,
    "huge": resources.huge,
}


def parse_arguments() -> argparse.Namespace:
    listed = "\n".join(
        f"{'*' if name in USUAL else ' '} {name:9} {(section.__doc__ or '').splitlines()[0]}"
        for name, section in SECTIONS.items()
    )
    parser = argparse.ArgumentParser(
        "./dev bench",
        description=__doc__,
        epilog=f"sections (* by default):\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="sections to run, or `all`")
    add("--models", nargs="+", choices=FAMILIES, metavar="NAME", help=", ".join(FAMILIES))
    add("--scale", type=float, default=1.0, help="multiplies every size, roughly")
    add("--seed", type=int, default=1)
    add("--shuffle", action="store_true", help="renumber the states at random")
    add("--no-peers", action="store_true", help="time Bellman alone")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the solve section")
    add("--map", type=Path, metavar="FILE.map", help="re-plan on this, not on a generated maze")
    add("--tune", action="store_true", help="search for each peer's best configuration instead")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*SECTIONS, "all"}:
        parser.error(f"there is no section {min(unknown)!r}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="bellman-bench-") as folder:
        bench = Bench(
            folder=Path(folder),
            models=arguments.models,
            scale=arguments.scale,
            seed=arguments.seed,
            shuffle=arguments.shuffle,
            with_peers=not arguments.no_peers,
            chart=arguments.chart,
            map=arguments.map,
        )
        if arguments.tune:
            for name in arguments.models or FAMILIES:
                print(name, file=sys.stderr)
                tune(name, partial(bench.model, name))
            return 0
        for name in SECTIONS if "all" in arguments.sections else arguments.sections or USUAL:
            SECTIONS[name](bench)
    return int(Table.any_fault)


if __name__ == "__main__":
    sys.exit(main())
