"""`stepwatch.read` gives what each tool's own reader does, on files that the tool wrote; and frames in polars."""

import math
import random
import sys
from pathlib import Path

import pytest
import stepwatch
from made_runs import BIG_STEP, write, write_two_runs

sys.path.append(str(Path(__file__).parents[1] / "bench"))
import peer_formats  # noqa: E402


def logged_rows():
    generator = random.Random(1)
    rows = [{"train/loss": generator.gauss(0, 1) * 10 ** generator.randint(-20, 20), "lr": 1 / 3} for _ in range(300)]
    for step in range(0, 300, 7):
        rows[step]["val/é x"] = generator.random()
    rows[5]["train/loss"], rows[6]["train/loss"], rows[7]["train/loss"] = math.nan, math.inf, -math.inf
    return rows


@pytest.mark.parametrize("tool", peer_formats.TOOLS)
def test_the_points_equal_those_of_the_tools_own_reader(tmp_path, tool):
    pytest.importorskip(tool)
    write_rows, read_frame = peer_formats.TOOLS[tool]
    write_rows(tmp_path, logged_rows())

    def points_in(frame):
        columns = frame.astype({"metric": str}).sort_values(["metric", "step"])[["metric", "step", "value", "time"]]
        return list(map(repr, columns.itertuples(index=False)))

    theirs = points_in(read_frame(tmp_path))
    assert len(theirs) == 643
    assert points_in(stepwatch.read(tmp_path).to_pandas()) == theirs


@pytest.fixture(params=["with NumPy", "without NumPy"])
def polars(request, monkeypatch):
    module = pytest.importorskip("polars")
    if request.param == "without NumPy":
        monkeypatch.setitem(sys.modules, "numpy", None)
    return module


@pytest.mark.filterwarnings("error")
def test_polars_has_null_for_what_is_missing_and_nan_for_what_was_logged(tmp_path, polars):
    write_two_runs(tmp_path)
    write(tmp_path / "c/log.jsonl", [{"step": BIG_STEP, "val/acc": math.nan, "timestamp": 1.8e9}])
    runs = stepwatch.read(tmp_path, alias={"run": "val/acc"})
    long, wide = runs.to_polars(), runs.to_polars(wide=True)
    assert (long.columns, wide.columns) == (
        ["run", "metric", "step", "value", "time"],
        ["run", "step", "'run", "train/loss"],
    )
    assert repr(long.rows()[3:]) == repr(
        [
            ("a", "train/loss", 3, 1.0, None),
            ("b", "train/loss", 10, 5.0, None),
            ("b", "train/loss", 20, 4.0, None),
            ("c", "run", BIG_STEP, math.nan, 1.8e9),
        ]
    )
    assert repr(wide.rows()[1:]) == repr(
        [
            ("a", 2, 0.5, 2.0),
            ("a", 3, None, 1.0),
            ("b", 10, None, 5.0),
            ("b", 20, None, 4.0),
            ("c", BIG_STEP, math.nan, None),
        ]
    )


@pytest.mark.filterwarnings("error")
def test_polars_frames_with_no_point_have_their_columns(tmp_path, polars):
    write_two_runs(tmp_path)
    runs = stepwatch.read(tmp_path, from_step=99)
    assert (runs.to_polars().shape, runs.to_polars(wide=True).shape) == ((0, 5), (0, 4))
    assert stepwatch.read(tmp_path, from_step=10).to_polars(wide=True)["val/acc"].to_list() == [None, None]
    assert stepwatch.read(tmp_path, exclude="*").to_polars(wide=True).shape == (0, 2)
