"""The cost of recording a step, against torch's SummaryWriter, and of Accuracy, against a plain read."""

import json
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


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        ours = json.loads(subprocess.check_output([Path(sys.argv[1]) / "record_bench", folder]))
        ratio = ours["accuracy"] / ours["read"]
        print(f"Accuracy: {ours['accuracy'] * 1e3:.1f} ms; a plain read: {ours['read'] * 1e3:.1f} ms")
        print(f"  {ratio:.2f} times the read (target: at most 1.5)")
        print(f"Recorder: {ours['calls'] * 1e6:.1f} us a step in the calls, {ours['written'] * 1e6:.1f} us written")
        try:
            calls, written = time_summary_writer(folder)
        except ImportError as error:
            print(f"Not compared with SummaryWriter: {error}")
            return int(ratio > 1.5)
    print(f"SummaryWriter: {calls * 1e6:.0f} us a step in the calls, {written * 1e6:.0f} us written")
    print(
        f"  1/{calls / ours['calls']:.0f} in the calls (target: under 1/100), 1/{written / ours['written']:.0f} written"
    )
    return int(ratio > 1.5 or ours["calls"] * 100 >= calls)


if __name__ == "__main__":
    sys.exit(main())
