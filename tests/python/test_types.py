"""What a user's type checker sees of the package."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import stepwatch

pytest.importorskip("mypy")

SCRIPT = """
import stepwatch
import stepwatch.wandb as wandb

run = stepwatch.init("runs/a")
edited = stepwatch.init("runs/b")
edited.name = None
edited.tags = ["a list"]
edited.tags += ("a tuple",)
edited.notes = 3  # type: ignore[assignment]
table = wandb.Table(["a"])
with wandb.init() as wandb_run:
    pass
runs = stepwatch.read("runs", metrics=["train/*"], where="lr < 1", derive={"ppl": "exp(loss)"})
stepwatch.read("runs", derive="ppl")  # type: ignore[arg-type]
stepwatch.raed("runs")  # type: ignore[attr-defined]
"""

TYPES = {
    "run.name": "str | None",
    "run.group": "str | None",
    "run.notes": "str | None",
    "run.tags": "tuple[str, ...]",
    "run.id": "str",
    "run.folder": "str",
    "run.step": "int",
    "run.dropped": "int",
    "run.knobs['lr_scale']": "float",
    "run.poll()": "list[str]",
    "runs['a']": "stepwatch.reading._runs.ReadRun",
    "[read.final for read in runs]": "list[dict[str, float]]",
    "runs[0]['loss'].gaps": "list[tuple[int, int]]",
    "table.rows": "list[Any]",
    "table.data": "list[Any]",
    "wandb_run": "stepwatch.wandb._run.Run",
    "wandb_run.tags": "tuple[str, ...]",
    "wandb.util.generate_id()": "str",
}


def test_public_attributes_have_their_types(tmp_path):
    script = tmp_path / "train.py"
    script.write_text(SCRIPT + "".join(f"reveal_type({expression})\n" for expression in TYPES))
    # The package's own faults are for the linter. An unused `type: ignore` in the script is an error.
    options = ["--strict", "--follow-imports=silent", "--no-site-packages", f"--cache-dir={os.devnull}"]
    (tmp_path / "stepwatch").symlink_to(Path(stepwatch.__file__).parent)
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, script.name],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr
    # Releases of mypy spell the same type differently.
    output = checked.stdout.replace("builtins.", "").replace("Union[str, None]", "str | None")
    output = output.replace("Tuple[", "tuple[")
    revealed = re.findall(r'Revealed type is "(.*)"', output)
    assert dict(zip(TYPES, revealed, strict=True)) == TYPES
