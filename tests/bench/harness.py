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


def random_search(random, keys=30):
    """Return a config: a third of its keys are real numbers, and the rest have a few values each."""
    return {f"key{i}": random.random() if i % 3 == 0 else random.randrange(2 + i % 5) for i in range(keys)}


def sweep_workload():
    """Return a random search of 1,000 runs."""
    folder = WORKLOADS / "sweep-1000x30"
    if not folder.exists():
        unfinished = shutil.copytree(workload("jsonl", 1000, 200, 25), folder.with_suffix(".part"), dirs_exist_ok=True)
        random = Random(1)
        for run in sorted(unfinished.iterdir()):
            (run / "config.json").write_text(json.dumps(random_search(random)))
        unfinished.rename(folder)
    return folder


def recorded_launch(random, started, other_metrics):
    """Return the lines of a finished launch, with its provenance, 30 searched config keys and up to 170 fixed ones."""
    config = random_search(random)
    for i in range(random.choice((0, 40, 70, 170))):
        config.setdefault(f"section{i // 10}", {})[f"fixed_setting_{i}"] = (i, i / 7, True, f"choice_{i}")[i % 4]
    launch = {
        "started": started,
        "command": ["python", "train.py", f"--key0={config['key0']}", "--data", "/data/corpus/v2"],
        "cwd": "/home/user/project",
        "host": f"node{random.randrange(64)}",
        "commit": f"{random.getrandbits(160):040x}",
        "branch": "main",
        "dirty": False,
        "python": "3.12.1",
    }
    level = 1 + random.random()
    yield json.dumps({"format": "stepwatch.journal", "version": 1, "time": started, "config": config})
    yield json.dumps({"event": "provenance", "time": started} | launch)
    for step, others in enumerate(other_metrics, 1):
        loss = level * (2.5 + 8 / (1 + step / 100) ** 0.5 + random.random() / 10)
        yield f'{{"step": {step}, "time": {started + step}, "metrics": {{"train/CE loss": {loss:.6}, {others}}}}}'
    yield json.dumps({"event": "ended", "time": started + len(other_metrics), "how": "finished"})


def library_workload(runs):
    """Return half a year of recorded runs, each of 200 steps and 25 metrics."""
    folder = WORKLOADS / f"library-{runs}"
    if not folder.exists():
        random = Random(1)
        others = [
            ", ".join(f'"train/block {i}/norm": {2 + random.random() / 10:.6}' for i in range(1, 25))
            for _ in range(200)
        ]
        for run in range(runs):
            started = round(time.time() - 86_400 * (1 + 180 * random.random()))
            journal = folder.with_suffix(".part") / f"run-{run:03}" / ".stepwatch" / "launch-1.jsonl"
            journal.parent.mkdir(parents=True, exist_ok=True)
            journal.write_text("\n".join(recorded_launch(random, started, others)) + "\n")
            for path in (journal, journal.parent, journal.parent.parent):
                os.utime(path, (started + len(others),) * 2)
        folder.with_suffix(".part").rename(folder)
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
