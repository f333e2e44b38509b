"""Markdown tables, printed a row at a time."""

import statistics
from collections.abc import Iterable

from .peers.timing import Timing

PEER_HEADINGS = ("Best peer", "Its seconds", "Ratio")


def figure(number: float) -> str:
    """Three significant digits, with no exponent in the usual range."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


class Table:
    """Its last column says whether the row's answer passed its checks."""

    any_fault = False

    def __init__(self, title: str, *headings: str) -> None:
        print(f"\n### {title}\n")
        self._print([*headings, "Check"])
        self._print(["---"] * (len(headings) + 1))

    def row(self, *cells: str | float, fault: str | None) -> None:
        Table.any_fault |= fault is not None
        self._print([*cells, f"**{fault}**" if fault else "ok"])

    @staticmethod
    def _print(cells: Iterable[str | float]) -> None:
        texts = (cell if isinstance(cell, str) else figure(cell) for cell in cells)
        print("| " + " | ".join(texts) + " |", flush=True)


def peer_cells(peer: Timing | None, seconds: float) -> tuple[str, str, str]:
    """The peer's configuration, its seconds, and their ratio to Bellman's."""
    if peer is None:
        return "", "", ""
    if peer.fault:
        return peer.configuration, peer.fault, ""
    over = "" if peer.solved else "over "
    return peer.configuration, over + figure(peer.seconds), over + figure(peer.seconds / seconds)


def print_mean_ratio(what: str, pairs: Iterable[tuple[Timing, float]]) -> None:
    """The geometric mean of the peers' seconds over Bellman's."""
    if counted := [(peer, seconds) for peer, seconds in pairs if not peer.fault]:
        mean = statistics.geometric_mean(peer.seconds / seconds for peer, seconds in counted)
        over = "" if all(peer.solved for peer, _ in counted) else "over "
        print(f"\nGeometric mean of the ratio, {what} ({len(counted)}): {over}{figure(mean)}.")
