"""The frames of `stepwatch.read` in pandas. tests/frameworks has those in polars, which Debian lacks."""

import math
import os
import re
from pathlib import Path

import pytest
import stepwatch
from made_runs import BIG_STEP, write

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True, params=["small", "mapped"])
def size(request, monkeypatch):
    if request.param == "mapped":
        monkeypatch.setattr("stepwatch.reading._stream._SMALLEST_MAPPED", 0)


def rows_of(frame):
    return [[None if pd.isna(cell) else cell for cell in row] for row in frame.itertuples(index=False)]


def test_numpy_takes_a_column_with_no_copy(two_runs):
    column = stepwatch.read("runs")["a"]["train/loss"]
    for name, kind in {"step": np.int64, "value": np.float64, "time": np.float64}.items():
        first, second = (np.asarray(getattr(column, name)) for _ in range(2))
        assert first.dtype.type is kind and first.flags.aligned and np.shares_memory(first, second)


def test_the_long_frame_has_a_row_for_each_point(two_runs):
    frame = stepwatch.read("runs").to_pandas()
    kinds = {"run": "category", "metric": "category", "step": "int64", "value": "float64", "time": "float64"}
    assert list(frame.dtypes.astype(str).items()) == list(kinds.items())
    assert rows_of(frame) == [
        ["a", "train/loss", 1, 3, None],
        ["a", "train/loss", 2, 2, None],
        ["a", "train/loss", 3, 1, None],
        ["a", "val/acc", 2, 0.5, None],
        ["b", "train/loss", 10, 5, None],
        ["b", "train/loss", 20, 4, None],
    ]


@pytest.mark.parametrize("wide", [False, True])
def test_changing_a_frame_changes_nothing_else(two_runs, wide):
    runs = stepwatch.read("runs")
    frame, other = runs.to_pandas(wide=wide), runs.to_pandas(wide=wide)
    frame.iloc[0, 2:] = -1
    assert list(frame.iloc[0, 2:]) == [-1] * (len(frame.columns) - 2)
    assert (runs["a"]["train/loss"].step[0], runs["a"]["train/loss"].value[0]) == (1, 3)
    assert rows_of(other) == rows_of(runs.to_pandas(wide=wide)) != rows_of(frame)


def test_the_wide_frame_has_a_row_for_each_step(two_runs):
    write(two_runs / "c/log.jsonl", [{"step": BIG_STEP, "val/acc": 1}, {"step": BIG_STEP + 1, "train/loss": math.inf}])
    frame = stepwatch.read("runs").to_pandas(wide=True)
    assert list(frame.columns) == ["run", "step", "train/loss", "val/acc"]
    assert rows_of(frame) == [
        ["a", 1, 3, None],
        ["a", 2, 2, 0.5],
        ["a", 3, 1, None],
        ["b", 10, 5, None],
        ["b", 20, 4, None],
        ["c", BIG_STEP, None, 1],
        ["c", BIG_STEP + 1, math.inf, None],
    ]


def test_a_metric_named_like_another_column_keeps_its_own(two_runs):
    runs = stepwatch.read("runs/a", alias={"run": "val/acc", "state": "train/loss"})
    assert list(runs.to_pandas(wide=True).columns) == ["run", "step", "'run", "state"]
    assert list(runs.table().loc["a", ["state", "'state", "'run"]]) == ["stopped", 1, 0.5]


def test_frames_with_no_point_have_their_columns(two_runs):
    for runs in (stepwatch.read("runs", from_step=99), stepwatch.read("runs", exclude="*")):
        assert runs.to_pandas().shape == (0, 5)
        assert runs.to_pandas(wide=True).empty
        assert list(runs.table().index) == ["a", "b"]


def test_the_table_has_each_runs_config_and_last_values(two_runs):
    write(two_runs / "b/metrics.json", [{"test/acc": 0.75}])
    table = stepwatch.read("runs").table()
    assert (table.index.name, list(table.index)) == ("run", ["a", "b"])
    columns = ["last_step", "config.optim.lr", "config.seed", "config.name", "train/loss", "val/acc", "test/acc"]
    assert rows_of(table[columns]) == [[3, 0.001, BIG_STEP, "one", 1, 0.5, None], [20, 0.003, None, "2", 4, None, 0.75]]


def test_a_csv_file_reads_as_it_does_in_pandas(tmp_path):
    random = np.random.default_rng(1)
    values = random.normal(size=(5000, 2)) * 10.0 ** random.integers(-300, 300, (5000, 2))
    values[random.random(5000) < 0.3, 1] = np.nan
    path = tmp_path / "log.csv"
    pd.DataFrame({"step": np.arange(5000) * 3, "x": values[:, 0], "y": values[:, 1]}).to_csv(path, index=False)
    ours = stepwatch.read(path).to_pandas(wide=True).drop(columns="run")
    pd.testing.assert_frame_equal(ours, pd.read_csv(path, float_precision="round_trip"), check_exact=True)


@pytest.mark.parametrize("wide", [False, True])
def test_one_run_has_the_frame_that_it_has_when_read_alone(two_runs, wide):
    for run in stepwatch.read("runs"):
        pd.testing.assert_frame_equal(run.to_pandas(wide=wide), stepwatch.read(run.path).to_pandas(wide=wide))


def test_a_ranking_has_a_row_for_each_run(two_runs):
    frame = stepwatch.read("runs").rank("train/loss", at="end", last=1).to_pandas()
    assert rows_of(frame.reset_index()[["run", "rank", "value", "step"]]) == [["a", 1, 1, 3], ["b", 2, 4, 20]]


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="counts the pages of Linux's files in memory")
def test_the_wide_frame_leaves_few_of_the_streams_pages_in_the_process(tmp_path):
    def shared_bytes():
        return int(re.search(r"RssShmem:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024

    lines = ["step," + ",".join(f"m{i}" for i in range(20)), *(f"{step}" + ",0.5" * 20 for step in range(20_000))]
    (tmp_path / "log.csv").write_text("\n".join(lines) + "\n")
    runs, before = stepwatch.read(tmp_path), shared_bytes()
    frame = runs.to_pandas(wide=True)
    assert shared_bytes() - before < frame.memory_usage().sum() / 2
    assert frame["m19"].sum() == sum(runs[0]["m0"].value) == 10_000
