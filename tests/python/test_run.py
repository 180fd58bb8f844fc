"""What a run accepts, refuses and writes."""

import argparse
import dataclasses
import enum
import gc
import math
import pickle
import sys
import threading
from fractions import Fraction
from pathlib import Path

import pytest
import stepwatch
from stepwatch._session import Session


class Array:
    """Behaves as the arrays of NumPy, torch and JAX do."""

    def __init__(self, *values):
        self.values = values

    def item(self):
        (value,) = self.values
        return value

    def tolist(self):
        return list(self.values)


def test_writes_step_files_final_values_and_the_journal(folder):
    with stepwatch.init(folder.path, {"lr": 3e-4}, metrics_to_capture=["train/*"], save_interval=2) as run:
        for step in range(1, 6):
            run.log({"train/loss": 1 / step, "other": 1}, step=step)
    assert folder.saved_steps() == [2, 4]
    assert (folder.path / "metrics.json").read_text() == '{"train/loss": 0.2}'
    assert folder.rows() == [(step, {"train/loss": 1 / step}) for step in range(1, 6)]
    assert folder.declared("config") == {"lr": 3e-4}
    assert folder.ending() == ("finished", "")


@pytest.mark.parametrize(
    "given, recorded",
    [
        pytest.param({"a": Array(1.5), "b": Array(3)}, {"a": 1.5, "b": 3}, id="array scalars"),
        pytest.param({"a": {"b": {"c": 1}}, 7: 2}, {"a/b/c": 1, "7": 2}, id="nested dicts and odd keys"),
        pytest.param({"a": True, "b": Fraction(1, 4)}, {"a": 1, "b": 0.25}, id="other kinds of number"),
        pytest.param({"a": -math.inf, "b": 10**5000}, {"a": -math.inf, "b": math.inf}, id="beyond a float"),
        pytest.param({"a": "3", "b": Array(1, 2), "c": None, "d": 1}, {"d": 1}, id="the rest costs no number"),
        pytest.param({"step": 1, "stepwatch": 2}, {"step": 1, "stepwatch": 2}, id="no name is reserved"),
        pytest.param({'é\n"': 1, "\udc80": 2}, {'é\n"': 1, "?": 2}, id="any text is a name"),
    ],
)
def test_values(folder, given, recorded):
    with stepwatch.init(folder.path) as run:
        run.log(given, step=Array(4))
    assert folder.rows() == [(4, recorded)]


def test_warns_once_of_a_value_that_is_no_number(folder, caplog):
    with stepwatch.init(folder.path) as run:
        run.log({"sample": "text"})
        run.log({"sample": "text"})
    assert caplog.text.count("'sample' is not a single number") == 1


def test_steps_advance_as_in_wandb(folder):
    with stepwatch.init(folder.path) as run:
        run.log({"a": 1})
        run.log({"a": 2}, commit=False)
        run.log({"b": 2})
        run.log({"a": 3}, step=10)
        run.log({"b": 3})
        run.log({"a": 4})
    assert folder.steps() == [0, 1, 1, 10, 10, 11]


def test_config_takes_paths_dataclasses_and_namespaces(folder):
    @dataclasses.dataclass
    class Config:
        data: Path
        kind: enum.Enum
        more: argparse.Namespace

    more = argparse.Namespace(betas=(0.9, Array(1, 2)), tags={"b", "a"}, act=math.tanh)
    stepwatch.init(folder.path, Config(Path("/data"), enum.Enum("Kind", {"A": "adam"}).A, more)).finish()
    plain = {"betas": [0.9, [1, 2]], "tags": ["a", "b"], "act": "math.tanh"}
    assert folder.declared("config") == {"data": "/data", "kind": "adam", "more": plain}


LOOP = {}
LOOP["again"] = LOOP


@pytest.mark.parametrize(
    "options, named",
    [
        ({"save_interval": 0}, "save_interval"),
        ({"save_interval": 2.5}, "save_interval"),
        ({"save_interval": "100"}, "save_interval"),
        ({"history_interval": -1}, "history_interval"),
        ({"metrics_to_capture": "train/*"}, "metrics_to_capture"),
        ({"metrics_to_capture": [3]}, "metrics_to_capture"),
        ({"fixed_steps": 100}, "fixed_steps"),
        ({"fixed_steps": [math.nan]}, "fixed_steps"),
        ({"enabled": "no"}, "enabled"),
        ({"step_metrics_fname": "{epoch}.json"}, "step_metrics_fname"),
        ({"final_metrics_fname": "../m.json"}, "final_metrics_fname"),
        ({"config_fname": ".."}, "config_fname"),
        ({"data_paths": "one.npy"}, "data_paths"),
        ({"config": {"optim": [object()]}}, r"config.optim\[0\]"),
        ({"config": LOOP}, "config.again"),
        ({"config": 3}, "config"),
        ({"save_interval": 0, "rank": 1}, "save_interval"),
        ({"folder": "s3://bucket/run"}, "folder"),
    ],
)
def test_a_bad_option_is_refused_by_name(folder, options, named):
    with pytest.raises((TypeError, ValueError), match=f"^{named}: "):
        stepwatch.init(**{"folder": folder.path, **options})
    assert not folder.path.exists()


@pytest.mark.parametrize(
    "patterns, kept", [(None, ["a", "-b"]), ([], []), (["[ab]"], ["a"]), (["-b"], ["-b"])], ids=repr
)
def test_patterns_reach_the_recorder_as_given(folder, patterns, kept):
    with stepwatch.init(folder.path, metrics_to_capture=patterns) as run:
        run.log({"a": 1, "-b": 2})
    assert list(folder.read("metrics.json")) == kept


def test_a_missing_command_is_explained(folder, use_command):
    use_command(folder.path / "absent")
    with pytest.raises(FileNotFoundError, match="STEPWATCH_BIN"):
        stepwatch.init(folder.path)


def test_exclusion_wins(folder):
    with stepwatch.init(folder.path, metrics_to_capture=["*/*"], metrics_to_exclude=["debug/*"]) as run:
        run.log({"debug/a": 1, "eval/loss": 2, "other": 3})
    assert folder.curves() == {"eval/loss": {0: 2}}


def test_checkpoints_artifacts_and_a_resume(folder):
    with stepwatch.init(folder.path, data_paths=[Path("a"), "b"], resume_step=5, total_steps=9) as run:
        run.update(config={"lr": 1})
        run.log({"a": 1})
        run.log_checkpoint(6)
        run.log_model(Path("model.pt"), name="best")
        run.log_artifact("table.csv", type="dataset")
    assert folder.read("step6/config.json") == {"lr": 1}
    assert (folder.path / "step6/data_paths.txt").read_text() == "a\nb"
    artifacts = [(event["kind"], event["path"]) for event in folder.events("artifact")]
    assert artifacts == [("model", "model.pt"), ("dataset", "table.csv")]
    assert (folder.declared("resume_step"), folder.declared("total_steps"), folder.steps()) == (5, 9, [6])


def test_a_policy_change_takes_hold_at_the_next_step(folder):
    with stepwatch.init(folder.path, save_interval=5) as run:
        for step in range(1, 11):
            run.log({"a": step, "b": step}, step)
            if step == 5:
                folder.change_policy(5, metrics_to_capture=["a"], save_interval=3)
    assert folder.saved_steps() == [5, 6, 9]
    assert folder.read("metrics_step6.json") == {"a": 6}


def test_threads_lose_and_tear_nothing(folder):
    def work(name):
        for value in range(200):
            run.log({name * 3000: value}, step=1)

    with stepwatch.init(folder.path) as run:
        threads = [threading.Thread(target=work, args=[name]) for name in "abcd"]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    for name in "abcd":
        assert [row[name * 3000] for _, row in folder.rows() if name * 3000 in row] == list(range(200))


def test_threads_that_give_no_step_keep_their_order(folder):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with stepwatch.init(folder.path) as run:
        threads = [threading.Thread(target=lambda: [run.log({"a": 1}) for _ in range(500)]) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    sys.setswitchinterval(interval)
    assert folder.steps() == list(range(2000))


def test_the_config_is_read_and_changed_as_in_wandb(folder):
    with stepwatch.init(folder.path, argparse.Namespace(lr=1, data=Path("/d")), name="base", tags="one") as run:
        assert (run.config.lr, run.config["data"], run.config.get("absent", 3)) == (1, Path("/d"), 3)
        assert not hasattr(run.config, "absent") and {**run.config} == {"lr": 1, "data": Path("/d")}
        run.log({"a": 1})
        run.config.lr = 2
        run.config["odd"] = threading.Lock()
        run.config.update({"depth": 3}, allow_val_change=True)
        run.config.setdefaults({"depth": 0, "width": 4})
        del run.config.data
        run.tags += ("two",)
        run.notes = "why"
    assert folder.declared("config") == {"lr": 2, "odd": "lock", "depth": 3, "width": 4}
    (exported,) = folder.ask("export")["runs"]
    assert (exported["name"], exported["tags"], exported["notes"]) == ("base", ["one", "two"], "why")


def test_a_pickled_config_is_a_plain_dict(folder):
    with stepwatch.init(folder.path, {"lr": 1}) as run:
        assert b"stepwatch" not in pickle.dumps(run.config)
        assert pickle.loads(pickle.dumps(run)).config.lr == 1


def test_the_summary_holds_what_was_set_or_asked_for(folder, caplog):
    with stepwatch.init(folder.path) as run:
        run.define_metric("val/*", summary="min,max,mean")
        run.summary["loss"] = 9
        for value in (3, 1, math.nan, 2):
            run.log({"val/acc": value, "loss": value})
        assert (run.summary["loss"], run.summary["val/acc"]) == (2, {"min": 1, "max": 3, "mean": 2})
        run.summary.best = Array(0.5)
        run.summary.update({"model": "text"})
    expected = {"val/acc": 2, "loss": 2, "val/acc/min": 1, "val/acc/max": 3, "val/acc/mean": 2, "best": 0.5}
    assert folder.read("metrics.json") == folder.ask("ls", "--json")["runs"][0]["final"] == expected
    assert "'model' is not a single number" in caplog.text


def test_asking_again_for_a_summary_forgets_nothing(folder):
    with stepwatch.init(folder.path) as run:
        for value in (5, 3):
            run.define_metric("acc", summary="max,mean")
            run.log({"acc": value})
    assert folder.read("metrics.json") == {"acc": 3, "acc/max": 5, "acc/mean": 4}


def test_a_mean_with_an_infinite_value_is_infinite(folder):
    with stepwatch.init(folder.path) as run:
        run.define_metric("perplexity", summary="mean")
        for value in (math.inf, 3):
            run.log({"perplexity": value})
    assert folder.read("metrics.json")["perplexity/mean"] == math.inf


@pytest.mark.parametrize(
    "metric, values, steps, axis",
    [
        pytest.param("global_step", [10, 20, 30], [10, 20, 30], None, id="it is the step"),
        pytest.param("epoch", [1, 2, 3], [1, 2, 3], None, id="one point an epoch"),
        pytest.param("epoch", [0, 0, 1], [0, 1, 2], "epoch", id="several points an epoch"),
        pytest.param("epoch", [0.5, 1, 1.5], [0, 1, 2], "epoch", id="parts of an epoch"),
    ],
)
def test_a_step_metric_for_all(folder, metric, values, steps, axis):
    with stepwatch.init(folder.path) as run:
        run.define_metric("*", step_metric=run.define_metric(metric))
        for value in values:
            run.log({metric: value, "loss": 1})
    loss = folder.ask("export")["runs"][0]["metrics"]["loss"]
    assert (loss["step"], loss.get("axis")) == (steps, axis)


def test_a_narrower_step_metric_is_an_axis(folder):
    with stepwatch.init(folder.path) as run:
        run.define_metric("val[1]/*", step_metric="epoch")
        run.log({"loss": 1})
        run.log({"val[1]/a": 1, "epoch": 7})
    metrics = folder.ask("export")["runs"][0]["metrics"]
    assert (metrics["val[1]/a"]["step"], metrics["val[1]/a"]["axis"]) == ([1], "epoch")
    assert "axis" not in metrics["loss"]


def test_a_copy_or_a_finished_run_records_nothing_and_says_so(folder, caplog):
    with stepwatch.init(folder.path) as run:
        copy = pickle.loads(pickle.dumps(run))
        copy.log({"a": 1})
        copy.finish(1)
        run.log({"b": 1})
    run.log({"c": 1})
    run.finish(1)
    assert (folder.rows(), folder.ending()) == ([(0, {"b": 1})], ("finished", ""))
    assert "a copy of a run" in caplog.text and "has finished" in caplog.text


def test_a_second_run_in_a_folder_ends_the_first(folder):
    first = stepwatch.init(folder.path)
    with stepwatch.init(folder.path) as second:
        assert folder.events("ended") and first.id != second.id


def test_an_adapter_that_is_dropped_ends_its_run(folder):
    session = Session(folder.path, {})
    session.begin_training()
    session.log({"a": 1}, 3)
    del session
    gc.collect()
    assert (folder.ending(), folder.steps()) == (("stopped", ""), [3])
