"""What `run.log` of 25 metrics costs a Python trainer, against torch's SummaryWriter and against recording alone."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import stepwatch
from stepwatch._steps import Media, Numbers, Row, StepCounter

NAMES = [f"train/layer_{index}/norm" for index in range(25)]
STEPS = 500
ROUNDS = 9
TARGET = 20
MOST_FOR_STEPS = 1.2


class StepsAsGiven(StepCounter):
    """Records each call at its step, with none of the rules for lower steps and step metrics."""

    def place(self, numbers: Numbers, media: Media, step: int | None, *_: object, **__: object) -> list[Row]:
        return [(step or 0, numbers, media, "")]


def seconds_a_step(log: Callable[[dict[str, float], int], None]) -> float:
    rows = [{name: 1 / (step + index + 1) for index, name in enumerate(NAMES)} for step in range(STEPS)]
    start = time.perf_counter()
    for step, row in enumerate(rows):
        log(row, step)
    return (time.perf_counter() - start) / STEPS


def time_stepwatch(folder: Path, steps: StepCounter) -> float:
    with stepwatch.init(folder) as run:
        run._steps = steps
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
    ours, bare, theirs, missing = [], [], [], None
    with tempfile.TemporaryDirectory() as folder:
        for turn in range(ROUNDS):
            ours.append(time_stepwatch(Path(folder, f"ours{turn}"), StepCounter()))
            bare.append(time_stepwatch(Path(folder, f"bare{turn}"), StepsAsGiven()))
            try:
                theirs.append(time_add_scalar(Path(folder, f"theirs{turn}")))
            except ImportError as error:
                missing = error
    print(f"run.log: {statistics.median(ours) * 1e6:.1f} us a step")
    cost = min(ours) / min(bare)
    print(f"  {cost:.2f} of the same without the rules for steps (target: at most {MOST_FOR_STEPS})")
    if missing:
        print(f"Not compared with SummaryWriter: {missing}")
        return int(cost > MOST_FOR_STEPS)
    ratio = statistics.median(theirs) / statistics.median(ours)
    print(f"SummaryWriter: {statistics.median(theirs) * 1e6:.0f} us a step")
    print(f"  1/{ratio:.0f} (target: at most 1/{TARGET})")
    return int(ratio < TARGET or cost > MOST_FOR_STEPS)


if __name__ == "__main__":
    sys.exit(main())
