"""The solve section as a chart."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .peers.timing import Timing
from .report import figure

_PEER_NAMES = {"quantecon": "QuantEcon", "mdpsolver": "MDPSolver", "storm": "Storm"}


def draw(path: Path, races: Mapping[str, tuple[Timing, float]]) -> None:
    """One pair of points a model: Bellman's seconds and the best peer's, on a log scale."""
    chart = Figure(figsize=(8, 1.2 + 0.3 * len(races)), layout="constrained")
    axes = chart.subplots()
    ours = [seconds for _, seconds in races.values()]
    theirs = [peer.seconds for peer, _ in races.values()]
    axes.hlines(range(len(races)), ours, theirs, color="#c8c8c8", zorder=1)
    axes.scatter(ours, range(len(races)), color="#0b62a4", label="Bellman")
    axes.scatter(theirs, range(len(races)), color="#d9730d", marker="s", label="Best peer")
    for row, (peer, seconds) in enumerate(races.values()):
        ratio = ("" if peer.solved else "over ") + figure(peer.seconds / seconds)
        name = _PEER_NAMES[peer.configuration.split()[0]]
        axes.text(1.25 * max(peer.seconds, seconds), row, f"{ratio}x, {name}", va="center", size=9)
    axes.set_yticks(range(len(races)), list(races))
    axes.set(xscale="log", xlabel="Seconds to an error of 1e-6", ylim=(len(races) - 0.5, -0.5))
    axes.set_xlim(right=25 * max(ours + theirs))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    chart.legend(loc="outside upper center", ncols=2, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bellman"}):
        chart.savefig(path, metadata={"Date": None})
