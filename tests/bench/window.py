"""The real window under Xvfb: frames against stock Qt Charts, opening against TensorBoard, and live updates."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from harness import IMAGES, PROGRAMS, WORKLOADS, Report, library_workload, sweep_workload, workload
from peers import rust_server_load


@contextlib.contextmanager
def private_desktop():
    """A screen that holds twelve charts at pixel ratio 2, and settings of its own."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "4480x2480x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(DISPLAY=":" + server.stdout.readline().strip(), QT_QPA_PLATFORM="xcb")
        os.environ.update(XDG_CONFIG_HOME=home, XDG_RUNTIME_DIR=home, DBUS_SESSION_BUS_ADDRESS="disabled:")
        try:
            yield
        finally:
            server.terminate()


def measure(what, folder, **environment):
    started = time.monotonic() * 1e3
    figures = json.loads(
        subprocess.check_output([PROGRAMS / "window_bench", what, folder], env=os.environ | environment)
    )
    return {name: value - started if name.endswith("_at") else value for name, value in figures.items()}


def medians(rounds):
    return {name: statistics.median(figures[name] for figures in rounds) for name in rounds[0]}


@contextlib.contextmanager
def fresh_runs(kind, runs, steps, metrics):
    WORKLOADS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORKLOADS) as folder:
        subprocess.run([PROGRAMS / "make_runs", kind, folder, str(runs), str(steps), str(metrics)], check=True)
        os.sync()
        yield folder


def measure_growing(what, *shape):
    with fresh_runs(*shape) as folder:
        return measure(what, folder)


def frames(report):
    folder, long_folder = workload("jsonl"), workload("csv", 10, 1_000_000, 12)
    rounds = [
        (
            measure("frames-and-baseline", folder),
            measure("frames", long_folder),
            measure("frames", folder, QT_SCALE_FACTOR="2"),
        )
        for _ in range(3)
    ]
    usual, long, fine = map(medians, zip(*rounds, strict=True))
    for name, work, faster in (
        ("pan12", "Pan 12 charts", 12),
        ("pan1", "Pan one chart", 5),
        ("pan_enlarged", "Pan the enlarged chart", 5),
        ("crosshair12", "Crosshair on 12", 5),
    ):
        report.row(work, usual[name], "ms", "QLineSeries", usual["stock_" + name], faster=faster)
        report.row("… 1 million points a series", long[name], "ms", "20,000 points", usual[name], at_most=1.5)
        report.row("… pixel ratio 2", fine[name], "ms", "ratio 1", usual[name], at_most=2.5)
    report.row("Pan 12 charts, smoothed", usual["pan_smoothed"], "ms", "unsmoothed", usual["pan12"])
    report.row(
        "Slowest frame of a smoothing drag, 1 million points",
        long["smoothing"],
        "ms",
        "the pan of 12",
        usual["pan12"],
        at_most=3,
    )


def maps(report):
    folders = workload("jsonl"), workload("csv", 1, 100_000, 129)
    rounds = [(measure("frames", folders[0]), measure("map", folders[1])) for _ in range(3)]
    usual, ours = map(medians, zip(*rounds, strict=True))
    standard = ("the pan of 12", usual["pan12"])
    report.row("Pan a map of 128 layers by 100,000 steps", ours["pan"], "ms", *standard, at_most=1.5)
    report.row("… enlarged", ours["pan_enlarged"], "ms", *standard, at_most=1.5)
    work = f"Longest wait while their rolling median takes {ours['derive']:.0f} ms"
    report.row(work, ours["longest_wait"], "ms", "no felt delay", 50, at_most=1)


def pictures(report):
    folders = workload("jsonl"), workload("images", *IMAGES)
    rounds = [(measure("frames", folders[0]), measure("slider", folders[1])) for _ in range(3)]
    usual, ours = map(medians, zip(*rounds, strict=True))
    standard = ("the pan of 12", usual["pan12"])
    for suffix, work in (("", "Longest frame of a drag over 10,000 images"), ("_enlarged", "… enlarged")):
        report.row(f"{work}, {ours['shown' + suffix]:.0f} shown", ours["longest" + suffix], "ms", *standard, at_most=2)


def seconds_for(*words):
    started = time.perf_counter()
    subprocess.run([PROGRAMS / "stepwatch", *words, "--json"], check=True, capture_output=True)
    return time.perf_counter() - started


def sweeps(report):
    folder = sweep_workload()
    rounds = [(measure("frames", workload("jsonl")), measure("brush", folder)) for _ in range(3)]
    usual, ours = map(medians, zip(*rounds, strict=True))
    report.row("Brush 1,000 runs of 30 keys", ours["usual"], "ms", "the pan of 12", usual["pan12"], at_most=2)
    report.row("… 19 frames in 20", ours["slow"], "ms", "the pan of 12", usual["pan12"])
    ranking = ("rank", folder, "-m", "train/CE loss", "--last", "20", "--group-by", "key1,key2", "--importance")
    times = medians([{"rank": seconds_for(*ranking), "load": seconds_for("ls", folder)} for _ in range(9)])
    report.row("Rank them, with groups and importance", times["rank"], "s", "loading", times["load"], at_most=1.25)


def table(report):
    figures = measure("table", library_workload(10_000))
    report.row("Scroll the Table of 10,000 runs", figures["scroll"], "ms", "a frame", 16, at_most=1)
    report.row("… sort it", figures["sort"], "ms", "no felt delay", 50, at_most=1)
    report.row("… a keystroke in the filter", figures["filter"], "ms", "no felt delay", 50, at_most=1)
    report.row("… until all are ranked anew", figures["rank"], "ms", "a keystroke", figures["filter"])


def opening(report):
    folder = workload("tfevents")
    rounds = [(measure("open", folder), rust_server_load(folder)) for _ in range(3)]
    ours = medians([figures for figures, _ in rounds])
    load, peak = (
        (None, None)
        if rounds[0][1] is None
        else map(statistics.median, zip(*(peer for _, peer in rounds), strict=True))
    )
    report.row(
        "Start to first chart", ours["first_chart_at"], "ms", "Rust server's load", load and load * 1e3, at_most=0.25
    )
    report.row("Peak memory of the window", ours["peak"], "MiB", "Rust server", peak, at_most=1 / 3)
    figures = measure("open", workload("jsonl", 1, 500, 10_000))
    report.row("Scroll with 10,000 metrics", figures["scroll"], "ms", "a frame", 16, at_most=1)
    report.row("A keystroke in a filter with 10,000 metrics", figures["filter"], "ms", "no felt delay", 50, at_most=1)


def measure_with_live_run(what, library_folder):
    """Its name comes first, so it is the run that window_bench adds steps to."""
    folder = library_folder / "a-live"
    try:
        subprocess.run([PROGRAMS / "make_runs", "jsonl", folder, "1", "200", "25"], check=True)
        return measure(what, library_folder)
    finally:
        shutil.rmtree(folder)


def library(report):
    few, many = (measure("open", library_workload(runs)) for runs in (1000, 10_000))
    for runs, figures in (("1,000 runs", few), ("10,000 runs", many)):
        for name, work in (("scroll", "Scroll the charts"), ("scroll_runs", "Scroll the list")):
            report.row(f"{work} with {runs}", figures[name], "ms", "a frame", 16, at_most=1)
        for name, work in (
            ("filter", "A keystroke in a search"),
            ("query", "A keystroke in a query"),
            ("sort", "Sort the list"),
            ("tick", "Tick a run"),
        ):
            report.row(f"{work} with {runs}", figures[name], "ms", "no felt delay", 50, at_most=1)
        report.row(f"The slowest keystroke with {runs}", figures["slowest_keystroke"], "ms", "no felt delay", 50)
    report.row("Memory with 10,000 runs", many["memory"], "MiB", "1,000 runs", few["memory"], at_most=10)
    report.row("Load 10,000 runs", many["loaded_at"], "ms", "1,000 runs", few["loaded_at"], at_most=12)
    for what, work in (("step", "Write to screen among 10,000 runs"), ("step-with-table", "… with the Table open")):
        few, many = (measure_with_live_run(what, library_workload(runs)) for runs in (1000, 10_000))
        report.row(work, many["wait"], "ms", "the limit", 100, at_most=1)
        report.row("… its processor time", many["cpu"], "ms", "among 1,000", few["cpu"])


def following(report):
    for kind, name, many in (("jsonl", "lines", 1_000_000), ("steps", "step files", 100_000)):
        short, long = (measure_growing("step", kind, 1, steps, 12) for steps in (1000, many))
        report.row(f"Write to screen, after {many:,} {name}", long["wait"], "ms", "the limit", 100, at_most=1)
        report.row("… its processor time", long["cpu"], "ms", "after 1,000", short["cpu"], at_most=1.5)
    live = measure_growing("live", "jsonl", 100, 2000, 25)
    report.row("100 live runs at 10 steps a second", live["cores"] * 100, "%", "a fifth of a core", 20, at_most=1)
    report.row("… last write to screen", live["behind"], "ms", "a second", 1000, at_most=1)
    with fresh_runs("jsonl", 10, 2000, 25) as folder:
        hour = measure("hour", folder)
        loaded = measure("open", folder)["memory"] - hour["memory_before"]
    grown = hour["memory"] - hour["memory_before"]
    report.row("Growth in an hour of updates, sped up", grown, "MiB", "loading those points", loaded, at_most=1.1)


def idling(report):
    cores = measure("idle", workload("jsonl", 1000, 200, 25))["cores"]
    report.row("1,000 finished runs, idle", cores * 100, "%", "the limit", 1, at_most=1)


def main():
    report = Report()
    with private_desktop():
        for part in (frames, maps, pictures, sweeps, table, opening, library, following, idling):
            if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                part(report)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
