"""Each guarantee in docs/guarantees.md names tests that exist."""

import re

from tests.python.serving import ROOT


def existing_tests():
    """GoogleTest's as Suite.Name, and pytest's by their function's name."""
    names = set()
    for source in (ROOT / "tests").rglob("*.cc"):
        found = re.findall(r"^TEST\w*\(\s*(\w+),\s*(\w+)", source.read_text(), re.M)
        names.update(map(".".join, found))
    for source in (ROOT / "tests").rglob("test_*.py"):
        names.update(re.findall(r"^def (test_\w+)", source.read_text(), re.M))
    return names


def test_guarantees_are_numbered_and_name_real_tests():
    page = (ROOT / "docs/guarantees.md").read_text()
    rows = re.findall(r"^\| (\d+) \|.*\|(.*)\|$", page, re.M)
    assert rows
    assert [int(number) for number, _ in rows] == list(range(1, len(rows) + 1))
    existing = existing_tests()
    for number, cell in rows:
        named = set(re.findall(r"`([^`]+)`", cell))
        assert named, f"guarantee {number} names no test"
        assert not named - existing, f"guarantee {number}"
