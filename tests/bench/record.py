"""The cost of `stepwatch run` and of sampling; of a step, against torch's SummaryWriter; and of Accuracy."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def time_summary_writer(folder: str) -> tuple[float, float]:
    """Return the seconds for a step of 25 metrics: in the calls, and until the file is closed."""
    from torch.utils.tensorboard import SummaryWriter

    names = [f"train/layer_{index}/norm" for index in range(25)]
    steps = 200
    calls, written = [], []
    for attempt in range(5):
        writer = SummaryWriter(f"{folder}/torch{attempt}")
        start = time.perf_counter()
        for step in range(1, steps + 1):
            for index, name in enumerate(names):
                writer.add_scalar(name, 1 / (step + index), step)
        calls.append((time.perf_counter() - start) / steps)
        writer.close()
        written.append((time.perf_counter() - start) / steps)
    return statistics.median(calls), statistics.median(written)


def delay_of_run(command: Path, folder: str, script: str) -> float:
    """Return the seconds by which `stepwatch run` delays the end of `script`, which stands for a script's start."""
    words = [sys.executable, "-c", f"{script}; import time; print(time.time())"]
    package = {**os.environ, "STEPWATCH_BIN": str(command), "PYTHONPATH": str(Path(__file__).parents[2] / "app/python")}

    def seconds(words: list[str], environment: dict[str, str] | None) -> float:
        start = time.time()
        done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, check=True)
        return float(done.stdout) - start

    wrapped = [str(command), "run", "--", *words]
    return statistics.median(seconds(wrapped, None) - seconds(words, package) for _ in range(9))


CROWD = """
import os, sys, threading
threading.stack_size(1 << 16)
ballast = b"x" * (int(sys.argv[1]) << 20)
for _ in range(int(sys.argv[2]) - 1):
    if os.fork() == 0:
        break
for _ in range(8):
    threading.Thread(target=os.read, args=(0, 1), daemon=True).start()
os.read(0, 1)
"""


def share_of_sampling(command: Path, folder: str) -> float:
    """Return the share of a core that sampling takes, for a job of 64 processes of 1 GiB, among 400 in all."""
    seconds = 30

    def crowd(mebibytes: int, processes: int) -> list[str]:
        return [sys.executable, "-c", CROWD, str(mebibytes), str(processes)]

    def recorder_seconds(wrapper: int) -> float:
        for path in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                process, name, _, parent = path.read_text().split()[:4]
                if (name, parent) == ("(stepwatch)", str(wrapper)):
                    return time.clock_gettime(~int(process) << 3 | 2)  # As clock_getcpuclockid makes it.
        raise RuntimeError("the recorder has gone")

    def start(interval: str) -> "subprocess.Popen[bytes]":
        words = [str(command), "record", f"{folder}/sampled-{interval}", "--no-provenance", "--", *crowd(1024, 64)]
        return subprocess.Popen(words, stdin=subprocess.PIPE, env={**os.environ, "STEPWATCH_SYSTEM_INTERVAL": interval})

    with subprocess.Popen(crowd(0, 336), stdin=subprocess.PIPE), start("5") as sampled, start("off") as plain:
        time.sleep(18)
        before = recorder_seconds(sampled.pid) - recorder_seconds(plain.pid)
        time.sleep(seconds)
        return (recorder_seconds(sampled.pid) - recorder_seconds(plain.pid) - before) / seconds


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        command = (Path(sys.argv[1]) / "stepwatch").resolve()
        bare = delay_of_run(command, folder, "pass")
        opening = delay_of_run(command, folder, "import stepwatch.wandb as wandb; wandb.init()")
        print(f"stepwatch run adds {bare:.3f} s to a script's start, and {opening:.3f} s up to the end of wandb.init")
        print("  (target: at most 0.3 s)")
        sampling = share_of_sampling(command, folder)
        print(f"Sampling: {sampling:.2%} of a core (target: under 0.5%)")
        missed = max(bare, opening) > 0.3 or sampling >= 0.005
        ours = json.loads(subprocess.check_output([Path(sys.argv[1]) / "record_bench", folder]))
        ratio = ours["accuracy"] / ours["read"]
        print(f"Accuracy: {ours['accuracy'] * 1e3:.1f} ms; a plain read: {ours['read'] * 1e3:.1f} ms")
        print(f"  {ratio:.2f} times the read (target: at most 1.5)")
        print(f"Recorder: {ours['calls'] * 1e6:.1f} us a step in the calls, {ours['written'] * 1e6:.1f} us written")
        try:
            calls, written = time_summary_writer(folder)
        except ImportError as error:
            print(f"Not compared with SummaryWriter: {error}")
            return int(missed or ratio > 1.5)
    print(f"SummaryWriter: {calls * 1e6:.0f} us a step in the calls, {written * 1e6:.0f} us written")
    print(
        f"  1/{calls / ours['calls']:.0f} in the calls (target: under 1/100), 1/{written / ours['written']:.0f} written"
    )
    return int(missed or ratio > 1.5 or ours["calls"] * 100 >= calls)


if __name__ == "__main__":
    sys.exit(main())
