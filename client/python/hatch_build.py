"""Generates bellman.v1 from the checkout's .proto files whenever the package is built."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        protos = root.parents[1] / "proto"
        outputs = [f"--{kind}_out={root / 'src'}" for kind in ("python", "pyi", "grpc_python")]
        files = protos.glob("bellman/v1/*.proto")
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}", *outputs]
        subprocess.run([*command, *files], check=True)
