"""Expressions over a million points, against polars on the same columns."""

import math
import statistics
import subprocess
import sys
import timeit

from harness import PROGRAMS, Report, workload

try:
    import polars as pl
except ImportError:
    pl = None

EXPRESSIONS = {
    "exp(loss)": lambda loss: loss.exp(),
    "loss * 2 + step / 1k": lambda loss: loss * 2 + pl.col("step") / 1000,
    "rolling(loss, 100)": lambda loss: loss.rolling_mean(100, min_samples=1),
    "ema(loss, 0.99)": lambda loss: loss.ewm_mean(alpha=0.01),
    "cummin(loss)": lambda loss: loss.cum_min(),
    "mean({train/block*})": lambda _: pl.mean_horizontal(pl.col("^train/block.*$")),
    "rolling(loss, 100) / cummin(rolling(loss, 100))": lambda loss: (
        loss.rolling_mean(100, min_samples=1) / loss.rolling_mean(100, min_samples=1).cum_min()
    ),
}


def polars_milliseconds(frame, text, our_last_value):
    expression = EXPRESSIONS[text](pl.col("train/CE loss"))
    assert math.isclose(our_last_value, frame.select(expression).item(-1, 0), rel_tol=1e-9), text
    return statistics.median(timeit.repeat(lambda: frame.select(expression), number=1, repeat=21)) * 1e3


def main():
    folder = workload("csv", 1, 1_000_000, 12)
    texts = [text.replace("loss", "{train/CE loss}") for text in EXPRESSIONS]
    lines = subprocess.check_output([PROGRAMS / "expression_bench", folder, *texts], text=True).splitlines()
    frame = pl.read_csv(folder / "run-000" / "metrics.csv").rechunk() if pl else None
    report = Report()
    for text, line in zip(EXPRESSIONS, lines, strict=True):
        ours, last = map(float, line.split())
        report.row(f"`{text}`", ours, "ms", "polars", polars_milliseconds(frame, text, last) if pl else None, faster=1)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
