"""What the benchmarks share: workloads, and a report of figures against their targets."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from random import Random

PROGRAMS = Path(sys.argv[1]).resolve()
WORKLOADS = Path(os.environ.get("STEPWATCH_WORKLOADS", PROGRAMS.parent / "workloads"))
STANDARD = (10, 20_000, 25)
IMAGES = (1, 10_000, 1)
HUNDRED_MILLION = (10, 400_000, 25)
# Only the benchmarks of the cache have one.
os.environ["STEPWATCH_CACHE"] = "off"


def workload(kind, runs=STANDARD[0], steps=STANDARD[1], metrics=STANDARD[2]):
    """Return a folder of finished runs, which is kept for next time."""
    folder = WORKLOADS / f"{kind}-{runs}x{steps}x{metrics}"
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        tool = os.environ.get("STEPWATCH_WORKLOAD_TOOL")
        if tool and (runs, steps, metrics) == STANDARD:
            command = [
                sys.executable,
                tool,
                f"--runs={runs}",
                f"--steps={steps}",
                f"--metrics={metrics}",
                kind,
                unfinished,
            ]
        else:
            command = [PROGRAMS / "make_runs", kind, unfinished, str(runs), str(steps), str(metrics)]
        subprocess.run(command, check=True, stdout=sys.stderr)
        yesterday = time.time() - 86_400
        # Not in this process, whose peak memory would count into that of every program that it starts.
        subprocess.run(["find", unfinished, "-exec", "touch", "-d", f"@{yesterday:.0f}", "{}", "+"], check=True)
        unfinished.rename(folder)
    return folder


def sweep_workload(runs=1000, keys=30, shape=(200, 25)):
    """Return a random search: a third of its keys are real numbers, and the rest have a few values each."""
    folder = WORKLOADS / f"sweep-{runs}x{keys}"
    if not folder.exists():
        unfinished = shutil.copytree(workload("jsonl", runs, *shape), folder.with_suffix(".part"), dirs_exist_ok=True)
        random = Random(1)
        for run in sorted(unfinished.iterdir()):
            config = {f"key{i}": random.random() if i % 3 == 0 else random.randrange(2 + i % 5) for i in range(keys)}
            (run / "config.json").write_text(json.dumps(config))
        unfinished.rename(folder)
    return folder


class Report:
    """Prints a Markdown table row by row, and remembers whether a target was missed."""

    def __init__(self):
        self.missed = False
        print("| Work | Stepwatch | Against | Ratio | Target |\n| --- | --- | --- | --- | --- |", flush=True)

    def row(self, work, ours, unit, against, theirs, *, faster=None, at_most=None):
        """`faster` bounds theirs / ours from below, and `at_most` bounds ours / theirs. `theirs` may be None."""
        target = f"{faster:g}× as fast" if faster else f"at most {at_most:.3g}" if at_most else ""
        if theirs is None:
            against, ratio = f"{against}: not installed", ""
        else:
            against = f"{against}, {amount(theirs, unit)}"
            ratio = f"{theirs / ours:.1f}× as fast" if faster else f"{ours / theirs:.2f}"
            if (faster and theirs < faster * ours) or (at_most and ours > at_most * theirs):
                self.missed = True
                ratio += " (missed)"
        print(f"| {work} | {amount(ours, unit)} | {against} | {ratio} | {target} |", flush=True)


def amount(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
