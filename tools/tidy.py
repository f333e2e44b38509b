"""Runs clang-tidy on C++ files in parallel, skipping those that have passed before.

usage: tidy.py BUILD_DIR FILE...    (from the root of the checkout)

A file that is compiled as part of a unity unit is checked with the rest of that unit.
A pass is remembered under a hash of all that decides it: the tool, its configuration, the compile
command and every file read. Paths are relative to the checkout, so checkouts share their passes.
TIDY_LAUNCHER, if set, is a command to run each clang-tidy process through.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Compiler warnings are left to the build.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-w"]
ROOT = Path.cwd()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "bellman" / "tidy"

Entry = dict[str, str]  # of compile_commands.json


@functools.cache
def content_hash(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@functools.cache
def tool_identity() -> str:
    version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]
    return " ".join([version, *TIDY, content_hash(".clang-tidy")])


def sources_in(unit: str) -> set[str]:
    if Path(unit).name != "unity.cc":
        return {unit}
    return {str(ROOT / name) for name in re.findall(r'#include "(.*)"', Path(unit).read_text())}


def files_read(entries: list[Entry]) -> dict[str, list[str]]:
    """Maps each source to the files that it reads. One that fails to preprocess is left out."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
        json.dump(entries, database)
        database.flush()
        scan = ["clang-scan-deps-19", "-format=experimental-full", "-compilation-database"]
        found = subprocess.run([*scan, database.name], capture_output=True, check=False)
    units = json.loads(found.stdout)["translation-units"]
    return {c["input-file"]: c["file-deps"] for unit in units for c in unit["commands"]}


def pass_marker(entry: Entry, inputs: list[str]) -> Path:
    """The file whose existence says that this compilation has passed."""
    flags = [flag for flag in shlex.split(entry["command"]) if flag != "-Werror"]
    contents = sorted({content_hash(path) for path in inputs})
    text = "\n".join([tool_identity(), *flags, *contents]).replace(str(ROOT), ".")
    return CACHE / hashlib.sha256(text.encode()).hexdigest()


def check(build: str, source: str, marker: Path | None) -> bool:
    launcher = shlex.split(os.environ.get("TIDY_LAUNCHER", ""))
    command = [*launcher, *TIDY, "-p", build, source]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout or run.stderr, end="", flush=True)
    elif marker:
        marker.touch()
    return run.returncode == 0


def main(build: str, *files: str) -> int:
    wanted = {str(ROOT / file) for file in files}
    database = json.loads(Path(build, "compile_commands.json").read_text())
    entries = {entry["file"]: entry for entry in database if sources_in(entry["file"]) & wanted}
    unbuilt = sorted(wanted.difference(*map(sources_in, entries)))
    for source in unbuilt:
        print(f"{source}: no target compiles this file")

    CACHE.mkdir(parents=True, exist_ok=True)
    inputs = files_read(list(entries.values()))
    markers = {source: pass_marker(entries[source], inputs[source]) for source in inputs}
    due = [source for source in entries if source not in markers or not markers[source].exists()]
    print(f"clang-tidy: {len(due)} units to check, {len(entries) - len(due)} unchanged", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda source: check(build, source, markers.get(source)), due))
    return 0 if all(passed) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
