"""What commands cost a trainer, how soon one arrives, and what `watch` costs."""

import contextlib
import itertools
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import stepwatch
from harness import PROGRAMS, Report

OFFER = {"actions": ["checkpoint"], "knobs": {"lr_scale": (1, 0, 2)}}
NAMES = ["train/loss", *(f"train/layer_{index}/mean" for index in range(24))]
RULE = "climbs=rolling(train/loss, 100) > 1.05 * cummin(rolling(train/loss, 100))"


def microseconds_a_call(call, count=2000):
    start = time.perf_counter()
    for step in range(count):
        call(step)
    return (time.perf_counter() - start) / count * 1e6


def polling(report, folder):
    with stepwatch.init(folder, **OFFER) as run:
        steps = itertools.count()
        rounds = [
            (microseconds_a_call(run.poll), microseconds_a_call(lambda _: run.log({"loss": 2.5}, next(steps))))
            for _ in range(9)
        ]
    poll, log = map(statistics.median, zip(*rounds, strict=True))
    report.row("`poll` with nothing waiting", poll, "µs", "`log` of one metric", log, at_most=1)


def delivery(report, folder):
    waits = []
    with stepwatch.init(folder, **OFFER) as run, ThreadPoolExecutor() as pool:
        for turn in range(22):
            time.sleep(0.3 + turn * 0.037 % 0.1)
            start = time.perf_counter()
            sending = [PROGRAMS / "stepwatch", "send", folder, "checkpoint"]
            sent = pool.submit(subprocess.run, sending, check=True, capture_output=True)
            while not run.poll(turn):
                if sent.done():
                    sent.result()
                time.sleep(0.001)
            waits.append(time.perf_counter() - start)
    report.row("The slowest of 21 commands, from `send` to `poll`", max(waits[1:]), "s", "the limit", 0.5, at_most=1)


def rank(folder):
    """As one of two, it times `poll` after steps that take 100 ms and end with a collective, as real ones do."""
    import torch
    from stepwatch.torch import Steering

    torch.distributed.init_process_group("gloo")
    costs = []
    with stepwatch.init(folder, **OFFER) as run:
        steering = Steering(run)
        for step in range(100):
            end = time.perf_counter() + 0.1
            while time.perf_counter() < end:
                pass
            torch.distributed.all_reduce(torch.zeros(1))
            start = time.perf_counter()
            steering.poll(step)
            costs.append(time.perf_counter() - start)
    print(statistics.median(costs) * 1e3)
    torch.distributed.destroy_process_group()


def broadcast(report, folder):
    try:
        import torch  # noqa: F401
    except ImportError:
        return print("The broadcast is not measured, since torch is not installed.", file=sys.stderr)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = str(unused.getsockname()[1])
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, __file__, PROGRAMS, "rank", folder]
    with ThreadPoolExecutor() as pool:
        costs = pool.map(
            lambda number: subprocess.check_output(command, env=os.environ | shared | {"RANK": number}), "01"
        )
        report.row(
            "The broadcast on two gloo ranks",
            max(float(cost.split()[-1]) for cost in costs),
            "ms",
            "a step",
            100,
            at_most=0.01,
        )


def usage_of(process):
    """Its processor seconds, and its private MiB."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    private = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2].split()[0]
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(private) / 1024


def watching(report, folder):
    steps = itertools.count(1)
    fields = json.dumps({name: 2.5 + index / 7 for index, name in enumerate(NAMES)})[1:]

    def train(ticks, steps_a_tick):
        for _ in range(ticks):
            due = time.perf_counter() + 0.1
            lines = "".join(f'{{"step": {next(steps)}, {fields}\n' for _ in range(steps_a_tick)).encode()
            for file in files:
                file.write(lines)
            time.sleep(max(0, due - time.perf_counter()))

    with contextlib.ExitStack() as stack:
        for number in range(100):
            (folder / str(number)).mkdir(parents=True)
        files = [stack.enter_context(open(run / "metrics.jsonl", "wb", buffering=0)) for run in folder.iterdir()]
        train(1, 1000)
        command = [PROGRAMS / "stepwatch", "watch", folder, "--alert", RULE]
        watch = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        stack.callback(watch.terminate)
        watch.stderr.readline()
        train(30, 1)
        start, (seconds, _) = time.perf_counter(), usage_of(watch)
        train(200, 1)
        share = (usage_of(watch)[0] - seconds) / (time.perf_counter() - start)
        train(100, 10)
        before = usage_of(watch)[1]
        train(600, 10)
        after = usage_of(watch)[1]
        files[0].write(b'{"step": %d, "train/loss": NaN}\n' % next(steps))
        if b"non-finite" not in watch.stdout.readline():
            sys.exit("The watch missed a NaN.")
    report.row("`watch` on 100 runs at 10 steps a second", share * 100, "%", "a tenth of a core", 10, at_most=1)
    report.row("… its private memory 15 million points later", after, "MiB", "before", before, at_most=1.1)


def main():
    if sys.argv[2:3] == ["rank"]:
        return rank(sys.argv[3])
    report = Report()
    for part in (polling, delivery, broadcast, watching):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            with tempfile.TemporaryDirectory() as folder:
                part(report, Path(folder, "runs"))
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
