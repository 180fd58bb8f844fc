"""100 million points through the cache, in the command and the window; and with `billion`, ten times as many."""

import contextlib
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import load
import window
from harness import HUNDRED_MILLION, PROGRAMS, WORKLOADS, Report, workload


@contextlib.contextmanager
def empty_cache():
    with tempfile.TemporaryDirectory(dir=WORKLOADS) as folder:
        os.environ["STEPWATCH_CACHE"] = folder
        try:
            yield
        finally:
            os.environ["STEPWATCH_CACHE"] = "off"


def peak_private_memory(*command):
    """In MiB. The system keeps no peak of it, so it is looked at every two milliseconds."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max(peak, int(found[1]) if found else 0)
            time.sleep(0.002)
    if process.returncode != 0:
        sys.exit(f"{command} failed.")
    return peak / 1024


def command(report):
    for shape in (HUNDRED_MILLION, (10, 5_000, 2_000)):
        folder, points = workload("jsonl", *shape), math.prod(shape)

        def twice(folder=folder, points=points):
            with empty_cache():
                return load.load(folder, points)[0], load.load(folder, points)[0]

        (first, again), (without, _) = load.medians(3, twice, lambda f=folder, n=points: load.load(f, n))
        report.row(f"First load of {shape[2]:,} metrics a run", first, "s", "with no cache", without, at_most=1.3)
        report.row("… reopened, to `ls`", again, "s", "with no cache", without, faster=20)
        with empty_cache():
            peak = peak_private_memory(PROGRAMS / "stepwatch", "ls", folder)
        report.row("… peak private memory", peak, "MiB", "the limit", 256, at_most=1)


def console(report):
    steps, metrics = load.CONSOLE[1:]

    def grown():
        with tempfile.TemporaryDirectory(dir=WORKLOADS) as scratch, empty_cache():
            folder = shutil.copytree(workload("console", *load.CONSOLE), Path(scratch, "runs"))
            load.load(folder, steps * metrics)
            with next(folder.glob("*/train.log")).open("a") as log:
                for step in range(steps + 1, steps + 1001):
                    log.write(f"step {step}/{2 * steps} | loss: 2.5 | lr: 1e-4 | grad norm: 0.5 | dt: 9.5ms\n")
            return load.load(folder, (steps + 1000) * metrics)

    ours, theirs = load.medians(5, grown, lambda: load.load(workload("console", *load.CONSOLE), steps * metrics))
    report.row("A console log that has grown, reopened", ours[0], "s", "with no cache", theirs[0], faster=5)


def in_window(report, folder, most_memory):
    with window.private_desktop():
        with empty_cache():
            peak = peak_private_memory(PROGRAMS / "window_bench", "open", folder)
        with empty_cache():
            first = window.measure("open", folder)
            again = window.medians([window.measure("open", folder) for _ in range(3)])
            rounds = [(window.measure("frames", folder), window.measure("frames", workload("jsonl"))) for _ in range(3)]
            panning = peak_private_memory(PROGRAMS / "window_bench", "frames", folder)
    ours, usual = map(window.medians, zip(*rounds, strict=True))
    report.row(
        "Reopened, to the first chart", again["first_chart_at"], "ms", "the first load", first["loaded_at"], faster=20
    )
    report.row("The window's peak private memory in the first load", peak, "MiB", "the limit", most_memory, at_most=1)
    report.row("… while panning", panning, "MiB", "the limit", most_memory, at_most=1)
    report.row("Pan 12 charts", ours["pan12"], "ms", "the standard frame", usual["pan12"], at_most=1.5)


def viewer(report):
    in_window(report, workload("jsonl", *HUNDRED_MILLION), 256)


def billion(report):
    in_window(report, workload("csv", 10, 4_000_000, 25), 1024)


def main():
    report = Report()
    parts = {part.__name__: part for part in (command, console, viewer, billion)}
    for name in sys.argv[2:] or ("command", "console", "viewer"):
        parts[name](report)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
