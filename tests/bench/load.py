"""Loading and exporting with the command, against TensorBoard's Rust server, polars and bare reads."""

import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import IMAGES, PROGRAMS, STANDARD, WORKLOADS, Report, workload
from peers import check_points, polars_load, rust_server_load

POINTS = math.prod(STANDARD)
LARGER = {
    "ten times the points": (10, 200_000, 25),
    "1,000 runs": (1_000, 200, 25),
    "10,000 metrics in a run": (1, 500, 10_000),
}


def measure(program, *arguments):
    """Return a program's seconds from start to exit, its peak MiB and what it printed."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        with subprocess.Popen([PROGRAMS / program, *arguments], stdout=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{program} failed on {arguments}.")
        output.seek(0)
        return seconds, usage.ru_maxrss / 1024, output.read()


def load(folder, points=POINTS):
    seconds, peak, listing = measure("stepwatch", "ls", "--json", folder)
    check_points("Stepwatch", sum(int(count[1]) for count in re.finditer(rb'"points": ?(\d+)', listing)), points)
    return seconds, peak


def medians(rounds, *contestants):
    """Run each in turn, with one round more to fill the page cache. Return the medians of each one's figures."""
    results = [[contestant() or (None, None) for contestant in contestants] for _ in range(rounds + 1)][1:]
    return [
        [None if None in figure else statistics.median(figure) for figure in zip(*own, strict=True)]
        for own in zip(*results, strict=True)
    ]


def events(report):
    folder = workload("tfevents")
    rust_server_load(folder, POINTS)
    ours, theirs = medians(5, lambda: load(folder), lambda: rust_server_load(folder))
    report.row("load event files", ours[0], "s", "Rust server", theirs[0], faster=5)
    report.row("its peak memory", ours[1], "MiB", "Rust server", theirs[1], at_most=1 / 6)


def images(report):
    folder = workload("images", *IMAGES)

    def load_images():
        seconds, peak, listing = measure("stepwatch", "ls", "--json", folder)
        counts = re.findall(rb'"count": ?(\d+)', listing)
        check_points("Stepwatch", sum(map(int, counts)), IMAGES[0] * IMAGES[1])
        return seconds, peak

    ours, theirs = medians(3, load_images, lambda: rust_server_load(folder))
    report.row("load 2 GB of images", ours[0], "s", "Rust server", theirs[0], at_most=1)
    report.row("its peak memory", ours[1], "MiB", "Rust server", theirs[1], at_most=0.1)


def tables(report):
    for kind, name, faster in [("jsonl", "JSON Lines", 1.5), ("csv", "CSV", 1)]:
        folder = workload(kind)
        ours, theirs = medians(9, lambda f=folder: load(f), lambda f=folder: [polars_load(f, POINTS)])
        report.row(f"load {name}", ours[0], "s", "polars", theirs[0], faster=faster)


def steps(report):
    folder = workload("steps")

    def read_bare():
        seconds, _, files = measure("bare_read", folder)
        if int(files) < STANDARD[0] * STANDARD[1]:
            sys.exit(f"The baseline read only {int(files):,} files.")
        return [seconds]

    ours, theirs = medians(7, lambda: load(folder), read_bare)
    report.row("load 200,000 step files", ours[0], "s", "list, open and read", theirs[0], at_most=1.5)


def scale(report):
    usual = workload("jsonl")
    for name, shape in LARGER.items():
        folder = workload("jsonl", *shape)
        ours, theirs = medians(3, lambda f=folder, s=shape: load(f, math.prod(s)), lambda: load(usual))
        report.row(f"load {name}", ours[0], "s", "standard load", theirs[0], at_most=12)
        report.row("its peak memory", ours[1], "MiB", "standard load", theirs[1], at_most=12)


def launches(report):
    with tempfile.TemporaryDirectory(dir=WORKLOADS) as scratch:
        folders = {count: Path(scratch, str(count)) for count in (500, 1500)}
        for count, folder in folders.items():
            subprocess.run([PROGRAMS / "make_runs", "launches", folder, "1", str(count), "25"], check=True)
        ours, theirs = medians(5, *(lambda f=f, n=n: load(f, (10 * n + 5) * 25) for n, f in reversed(folders.items())))
    report.row("load a run of 1,500 launches", ours[0], "s", "500 launches", theirs[0], at_most=4)


def export(report):
    folder = workload("jsonl")
    with tempfile.TemporaryDirectory(dir=WORKLOADS) as scratch:
        path = Path(scratch, "export.json")

        def write():
            path.unlink(missing_ok=True)
            return measure("stepwatch", "export", folder, "--output", path)[:2]

        ours, theirs = medians(7, write, lambda: load(folder))
        load(path)
    report.row("load JSON Lines and export as JSON", ours[0], "s", "the load alone", theirs[0], at_most=4)
    # A second copy of the points would nearly double it.
    report.row("its peak memory", ours[1], "MiB", "the load alone", theirs[1], at_most=1.25)


def main():
    parts = {part.__name__: part for part in [events, images, tables, steps, scale, launches, export]}
    report = Report()
    for name in sys.argv[2:] or parts:
        parts[name](report)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
