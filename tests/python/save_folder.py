"""Reads and steers a save folder from outside, as a viewer does."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stepwatch import Run
from stepwatch._command import find_command


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def take(run: Run, step: int, count: int = 1) -> list[str]:
    """Polls until so many actions have come."""
    taken: list[str] = []
    wait_until(lambda: taken.extend(run.poll(step)) or len(taken) >= count)
    return taken


class SaveFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)

    def read(self, name: str) -> Any:
        return json.loads((self.path / name).read_text())

    def launches(self) -> int:
        return len(list(self.path.glob(".stepwatch/launch-*.jsonl")))

    def journal(self, launch: int = 1) -> list[dict[str, Any]]:
        path = self.path / f".stepwatch/launch-{launch}.jsonl"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def rows(self, launch: int = 1) -> list[tuple[int, dict[str, float]]]:
        return [
            (line["step"], line["metrics"])
            for line in self.journal(launch)
            if "metrics" in line and "event" not in line
        ]

    def steps(self, launch: int = 1) -> list[int]:
        return [step for step, _ in self.rows(launch)]

    def events(self, kind: str, launch: int = 1) -> list[dict[str, Any]]:
        return [line for line in self.journal(launch) if line.get("event") == kind]

    def declared(self, key: str, launch: int = 1) -> Any:
        """The last word on `config`, `total_steps` or `resume_step`, which the header or a later event may give."""
        return [line[key] for line in self.journal(launch) if key in line][-1]

    def ending(self, launch: int = 1) -> tuple[str, str]:
        wait_until(lambda: self.events("ended", launch))
        (event,) = self.events("ended", launch)
        return event["how"], event["reason"]

    def saved_steps(self) -> list[int]:
        return sorted(int(path.stem.removeprefix("metrics_step")) for path in self.path.glob("metrics_step*.json"))

    def status(self) -> dict[str, Any]:
        return self.read(".stepwatch/status.json") if (self.path / ".stepwatch/status.json").exists() else {}

    def ask(self, *command: str) -> Any:
        """What a subcommand says about the folder."""
        return json.loads(subprocess.run([find_command(), *command, self.path], capture_output=True, check=True).stdout)

    def curves(self) -> dict[str, dict[int, float]]:
        """As the viewer has them, of the folder's only run."""
        (run,) = self.ask("export")["runs"]
        return {name: dict(zip(m["step"], m["value"], strict=True)) for name, m in run["metrics"].items()}

    def media(self) -> dict[str, list[tuple[int, Any, str]]]:
        """By name, each item's step, its bytes or its JSON, and its caption."""
        found: dict[str, list[tuple[int, Any, str]]] = {}
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([find_command(), "export", self.path, "--layout", "media", "-o", out], check=True)
            for item in json.loads(Path(out, "index.json").read_text()):
                data = Path(out, item["file"]).read_bytes()
                content = json.loads(data) if item["file"].endswith(".json") else data
                found.setdefault(item["name"], []).append((item["step"], content, item.get("caption", "")))
        return found

    def await_declaration(self) -> None:
        wait_until(lambda: self.status().get("steering") and not self.status()["ended"])

    def send(self, command: str, *flags: str) -> dict[str, Any]:
        """The answer, with the exit status as `exit`."""
        done = subprocess.run([find_command(), "send", self.path, command, "--json", *flags], stdout=subprocess.PIPE)
        return {**json.loads(done.stdout), "exit": done.returncode}

    def commands(self) -> list[dict[str, Any]]:
        return list(self.status().get("steering", {}).get("commands", []))

    def change_policy(self, after_step: int, **fields: Any) -> None:
        """Returns once the recorder, having seen `after_step`, has accepted the change."""
        wait_until(lambda: after_step in self.steps())
        (self.path / "edit").write_text(json.dumps({"version": 1, **fields}))
        (self.path / "edit").replace(self.path / ".stepwatch/policy.json")
        wait_until(lambda: fields.items() <= self.status().get("effective", {}).items())
