"""What `run.log` of 25 metrics costs a Python trainer, against torch's SummaryWriter."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import stepwatch

NAMES = [f"train/layer_{index}/norm" for index in range(25)]
STEPS = 500
ROUNDS = 9
TARGET = 20


def seconds_a_step(log: Callable[[dict[str, float], int], None]) -> float:
    rows = [{name: 1 / (step + index + 1) for index, name in enumerate(NAMES)} for step in range(STEPS)]
    start = time.perf_counter()
    for step, row in enumerate(rows):
        log(row, step)
    return (time.perf_counter() - start) / STEPS


def time_stepwatch(folder: Path) -> float:
    with stepwatch.init(folder) as run:
        seconds = seconds_a_step(run.log)
    if (folder / ".stepwatch/launch-1.jsonl").read_text().count('"metrics": ') != STEPS:
        sys.exit("The journal lacks some steps.")
    return seconds


def time_add_scalar(folder: Path) -> float:
    from torch.utils.tensorboard import SummaryWriter

    def log(row: dict[str, float], step: int) -> None:
        for name, value in row.items():
            writer.add_scalar(name, value, step)

    with SummaryWriter(str(folder)) as writer:
        return seconds_a_step(log)


def main() -> int:
    ours, theirs, missing = [], [], None
    with tempfile.TemporaryDirectory() as folder:
        for turn in range(ROUNDS):
            ours.append(time_stepwatch(Path(folder, f"ours{turn}")))
            try:
                theirs.append(time_add_scalar(Path(folder, f"theirs{turn}")))
            except ImportError as error:
                missing = error
    print(f"run.log: {statistics.median(ours) * 1e6:.1f} us a step")
    if missing:
        print(f"Not compared with SummaryWriter: {missing}")
        return 0
    ratio = statistics.median(theirs) / statistics.median(ours)
    print(f"SummaryWriter: {statistics.median(theirs) * 1e6:.0f} us a step")
    print(f"  1/{ratio:.0f} (target: at most 1/{TARGET})")
    return int(ratio < TARGET)


if __name__ == "__main__":
    sys.exit(main())
