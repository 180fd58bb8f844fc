"""Loading and exporting with the command, against TensorBoard's Rust server, polars and bare reads."""

import json
import math
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import IMAGES, PROGRAMS, STANDARD, WORKLOADS, Report, workload
from peers import check_points, polars_load, rust_server_load

POINTS = math.prod(STANDARD)
CONSOLE = (1, 500_000, 4)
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
    report.row("load event files", ours[0], "s", "Rust server", theirs[0], faster=15)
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
    for kind, name, faster in [("jsonl", "JSON Lines", 2.5), ("csv", "CSV", 1.2)]:
        folder = workload(kind)
        ours, theirs = medians(9, lambda f=folder: load(f), lambda f=folder: [polars_load(f, POINTS)])
        report.row(f"load {name}", ours[0], "s", "polars", theirs[0], faster=faster)


def console(report):
    folder, points = workload("console", *CONSOLE), math.prod(CONSOLE)
    ours, theirs = medians(9, lambda: load(folder, points), lambda: [polars_load(folder, points, is_console=True)])
    report.row("load a console log of 500,000 lines", ours[0], "s", "polars with a pattern", theirs[0], faster=1)


def steps(report):
    folder = workload("steps")

    def read_bare():
        seconds, _, files = measure("bare_read", folder)
        if int(files) < STANDARD[0] * STANDARD[1]:
            sys.exit(f"The baseline read only {int(files):,} files.")
        return [seconds]

    ours, theirs = medians(7, lambda: load(folder), read_bare)
    report.row("load 200,000 step files", ours[0], "s", "list, open and read", theirs[0], at_most=1.3)


def scale(report):
    usual = workload("jsonl")
    for name, shape in LARGER.items():
        folder = workload("jsonl", *shape)
        ours, theirs = medians(3, lambda f=folder, s=shape: load(f, math.prod(s)), lambda: load(usual))
        report.row(f"load {name}", ours[0], "s", "standard load", theirs[0], at_most=12)
        report.row("its peak memory", ours[1], "MiB", "standard load", theirs[1], at_most=12)


def processor_seconds(*words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    measure("stepwatch", *words)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return [after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime]


def width(report):
    with tempfile.TemporaryDirectory(dir=WORKLOADS) as scratch:
        for kind in ("jsonl", "csv", "tfevents", "steps"):
            folders = [workload(kind, 1, 100, metrics) for metrics in (50_000, 5_000)]
            ours, theirs = medians(3, *(lambda f=f: processor_seconds("ls", "--json", f) for f in folders))
            report.row(f"processor time for 50,000 metrics, {kind}", ours[0], "s", "5,000", theirs[0], at_most=12)
        folders = [shutil.copytree(workload("jsonl", 4, 10, 2), Path(scratch, str(keys))) for keys in (20_000, 2_000)]
        for folder in folders:
            for run in folder.iterdir():
                config = {f"key{key}": f"{run.name} {key}" for key in range(int(folder.name))}
                (run / "config.json").write_text(json.dumps(config))
        for command in ("ls", "diff", "export"):
            ours, theirs = medians(5, *(lambda f=f, c=command: processor_seconds(c, f) for f in folders))
            report.row(f"… for `{command}` of 20,000 config keys", ours[0], "s", "2,000", theirs[0], at_most=12)
        table = Path(scratch, "wide.csv")
        table.write_text(",".join(["step", *(f"m{i}" for i in range(10**6))]) + "\n" + ("1," * 10**6 + "1\n") * 3)
        start = time.perf_counter()
        answer = subprocess.run([PROGRAMS / "stepwatch", "ls", table], capture_output=True)
        if b"limit" not in answer.stderr:
            sys.exit(f"A million columns were not refused: {answer.stderr}")
        report.row("refuse a million columns", time.perf_counter() - start, "s", "a second", 1, at_most=1)


def load_filter(report):
    folder = workload("jsonl", 100, 20_000, 25)
    one = ("export", folder, "--run", "run-042", "-m", "train/CE loss")
    ours, theirs = medians(5, lambda: measure("stepwatch", *one)[:2], lambda: load(folder, 10 * POINTS))
    report.row("export one metric of one run among 100", ours[0], "s", "the whole load", theirs[0], at_most=0.1)
    report.row("its peak memory", ours[1], "MiB", "the whole load", theirs[1], at_most=0.1)


def one_file(report):
    for kind in ("jsonl", "csv", "tfevents"):
        single, many = workload(kind, 1, 200_000, 25), workload(kind)
        ours, theirs = medians(7, lambda f=single: load(f), lambda f=many: load(f))
        report.row(f"load one {kind} file", ours[0], "s", "the same in ten", theirs[0])


def launches(report):
    with tempfile.TemporaryDirectory(dir=WORKLOADS) as scratch:
        folders = {count: Path(scratch, str(count)) for count in (500, 1500)}
        for count, folder in folders.items():
            subprocess.run([PROGRAMS / "make_runs", "launches", folder, "1", str(count), "25"], check=True)
        ours, theirs = medians(5, *(lambda f=f, n=n: load(f, (10 * n + 5) * 25) for n, f in reversed(folders.items())))
    report.row("load a run of 1,500 launches", ours[0], "s", "500 launches", theirs[0], at_most=4)


def samples(report):
    """A week of 64 GPUs on 8 nodes, against the same rows as ordinary CSV logs with a step."""
    rows, quantities = 7 * 86_400 // 5, ["utilization_percent", "memory_bytes", "power_watts", "temperature_celsius"]
    folder = WORKLOADS / "samples-week"
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        (unfinished / "own/.stepwatch/system").mkdir(parents=True)
        (unfinished / "plain").mkdir()
        journal = '{"format": "stepwatch.journal", "version": 1}\n{"step": 0, "metrics": {"loss": 1}}\n'
        (unfinished / "own/.stepwatch/launch-1.jsonl").write_text(journal)
        cells = [",".join(f"{90 + i % 10},{2**36 + i},{600 + i / 8},{60 + gpu}" for gpu in range(8)) for i in range(97)]
        for node in range(8):
            names = [f"gpu/{8 * node + gpu}/{quantity}" for gpu in range(8) for quantity in quantities]
            with (
                (unfinished / f"own/.stepwatch/system/node-{node}-a.csv").open("w") as own,
                (unfinished / f"plain/log-{node}.csv").open("w") as plain,
            ):
                own.write('# {"version": 1, "interval": 5}\ntime,' + ",".join(f"system/{n}" for n in names) + "\n")
                plain.write("step,time," + ",".join(names) + "\n")
                for row in range(rows):
                    line = f"{1_700_000_000 + 5 * row},{cells[row % 97]}\n"
                    own.write(line)
                    plain.write(f"{row},{line}")
        unfinished.rename(folder)
    points = 64 * len(quantities) * rows
    ours, theirs = medians(5, lambda: load(folder / "own", points + 1), lambda: load(folder / "plain", points))
    report.row("load a week of samples of 64 GPUs", ours[0], "s", "as many points in CSV", theirs[0], at_most=1)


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
    # A child's peak memory is never reported below that of this process, which `width` raises.
    order = [events, images, tables, console, steps, scale, load_filter, one_file, launches, samples, export, width]
    parts = {part.__name__: part for part in order}
    report = Report()
    for name in sys.argv[2:] or parts:
        parts[name](report)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
