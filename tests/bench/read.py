"""`stepwatch.read` into pandas, against each tool's own reader and against `ls`.

Arguments after the programs' folder name the parts to run. With `small`, they only show that the script works.
"""

import importlib.util
import json
import math
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import load
import peer_formats
import stepwatch
from cache import empty_cache
from harness import HUNDRED_MILLION, PROGRAMS, STANDARD, WORKLOADS, Report, workload
from peers import check_points

IS_SMALL = "small" in sys.argv[2:]
SMALL = (4, 1_000, 5)
TRACKED = SMALL[1:] if IS_SMALL else (20_000, 25)
READERS = {"tensorboard": "EventAccumulator", "mlflow": "MLflow's client", "wandb": "W&B's DataStore"}


def memory(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def time_reader(reader, folder):
    """Return the seconds, the points, the growth of peak MiB and the frame's MiB. Imports are not counted."""
    import pandas  # noqa: F401

    if reader in READERS:
        warnings.simplefilter("ignore")
        with tempfile.TemporaryDirectory() as empty:
            peer_formats.TOOLS[reader][1](empty)
    read = stepwatch.read
    before, start = memory("VmRSS"), time.perf_counter()
    if reader in READERS:
        frame = peer_formats.TOOLS[reader][1](folder)
    elif reader == "one metric":
        frame = read(folder, runs="run-003", metrics="train/CE loss").to_pandas()
    else:
        frame = read(folder).to_pandas()
    seconds = time.perf_counter() - start
    # A mapped page counts only once it has been touched.
    for name in ("step", "value", "time"):
        frame[name].to_numpy().sum()
    return seconds, len(frame), memory("VmHWM") - before, frame.memory_usage(deep=True).sum() / 2**20


def measure(reader, folder, points):
    """Each reading has a fresh process. Return its seconds, growth and size; None if the reader is not installed."""
    if reader in READERS and not importlib.util.find_spec(reader):
        return None
    command = [sys.executable, "-B", __file__, PROGRAMS, "--time", reader, folder]
    seconds, count, growth, size = json.loads(subprocess.check_output(command))
    check_points(reader, count, points)
    return seconds, growth, size


def events(report):
    shape = SMALL if IS_SMALL else STANDARD
    folder, points = workload("tfevents", *shape), math.prod(shape)
    (seconds, growth, size), (listing, _) = load.medians(
        5, lambda: measure("stepwatch", folder, points), lambda: load.load(folder, points)
    )
    theirs = measure("tensorboard", folder, points)
    report.row("event files into pandas", seconds, "s", READERS["tensorboard"], theirs and theirs[0], faster=100)
    report.row("… beside `ls`", seconds, "s", "`ls`", listing, at_most=3)
    report.row("… growth of Python's peak memory", growth, "MiB", "the frame", size, at_most=1.5)


def trackers(report):
    steps, metrics = TRACKED
    for tool in ("mlflow", "wandb"):
        folder = WORKLOADS / f"{tool}-1x{steps}x{metrics}"
        if not importlib.util.find_spec(tool):
            print(f"{tool} is not installed, so its files are not read.", file=sys.stderr)
            continue
        if not folder.exists():
            generator = random.Random(1)
            rows = [{f"train/m{i}": generator.random() for i in range(metrics)} for _ in range(steps)]
            unfinished = folder.with_suffix(".part")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            peer_formats.TOOLS[tool][0](unfinished, rows)
            unfinished.rename(folder)
        ours, theirs = load.medians(
            3, *(lambda r=reader, f=folder: measure(r, f, steps * metrics) for reader in ("stepwatch", tool))
        )
        report.row(f"{steps * metrics:,} points into pandas", ours[0], "s", READERS[tool], theirs[0], faster=1)


def one_metric(report, kind, shape):
    shape = SMALL if IS_SMALL else shape
    folder = workload(kind, *shape)
    with empty_cache():
        load.load(folder, math.prod(shape))
        ((seconds, _, _),) = load.medians(5, lambda: measure("one metric", folder, shape[1]))
    work = f"one metric of one run among {math.prod(shape):,} cached points"
    report.row(work, seconds, "s", "the limit", 0.1, at_most=1)


def cached(report):
    one_metric(report, "jsonl", HUNDRED_MILLION)


def billion(report):
    one_metric(report, "csv", (10, 4_000_000, 25))


def main():
    if sys.argv[2:3] == ["--time"]:
        return print(json.dumps(time_reader(*sys.argv[3:])))
    if not importlib.util.find_spec("pandas"):
        return "This benchmark needs pandas."
    report = Report()
    parts = {part.__name__: part for part in (events, trackers, cached, billion)}
    for name in [name for name in sys.argv[2:] if name != "small"] or ("events", "trackers", "cached"):
        parts[name](report)
    return int(report.missed and not IS_SMALL)


if __name__ == "__main__":
    sys.exit(main())
