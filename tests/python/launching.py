"""Runs scripts under `stepwatch run`, in an environment that has nothing of Stepwatch's."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

from stepwatch._command import find_command

_RANK_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "OMPI_", "PMIX_", "PMI_", "SLURM_")


class Project:
    def __init__(self, path: Path) -> None:
        self.path = path
        left_out = ("PYTHONPATH", "STEPWATCH_BIN", "WANDB_", *_RANK_VARIABLES)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}

    def write(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text))

    def words(self, *flags: str, command: list[str] | None = None) -> list[str]:
        return [find_command(), "run", *flags, "--", *(command or [sys.executable, "train.py"])]

    def start(self, *flags: str, command: list[str] | None = None, **variables: str) -> "subprocess.Popen[str]":
        pipe, environment = subprocess.PIPE, self.environment | variables
        words = self.words(*flags, command=command)
        return subprocess.Popen(words, cwd=self.path, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def run(self, script: str, *flags: str, status: int = 0, **named: Any) -> tuple[str, str]:
        """Returns the standard output and the standard error."""
        self.write("train.py", script)
        process = self.start(*flags, **named)
        output, errors = process.communicate(timeout=300)
        assert process.returncode == status, errors
        return output, errors

    def ask(self, *words: str) -> list[dict[str, Any]]:
        done = subprocess.run([find_command(), *words, self.path], capture_output=True, check=True)
        return list(json.loads(done.stdout)["runs"])

    def runs(self) -> list[dict[str, Any]]:
        return self.ask("ls", "--json")

    def all_curves(self) -> list[dict[str, dict[int, float]]]:
        return [
            {name: dict(zip(m["step"], m["value"], strict=True)) for name, m in run["metrics"].items()}
            for run in self.ask("export")
        ]

    def curves(self) -> dict[str, dict[int, float]]:
        """Those of the only run."""
        (curves,) = self.all_curves()
        return curves

    def folders(self) -> list[Path]:
        return sorted(hidden.parent for hidden in self.path.rglob(".stepwatch"))


def kept_output(folder: Path) -> list[str]:
    return [path.read_text() for path in sorted(folder.glob(".stepwatch/output/*.log"))]
