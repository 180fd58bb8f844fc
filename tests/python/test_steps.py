"""Where the points of `log` go when steps do not simply rise, and what `define_metric` does."""

from pathlib import Path

import pytest
import stepwatch
from save_folder import SaveFolder
from stepwatch._journal import read_past


def exported(folder):
    return folder.ask("export", "--abandoned")["runs"][0]["metrics"]


def test_one_lower_step_abandons_nothing(folder):
    with stepwatch.init(folder.path) as run:
        for value in range(6):
            run.log({"loss": value})
        run.log({"loss": 99}, step=0)
        run.log({"loss": 6})
        run.log({"loss": 98}, step=2)
    assert folder.curves() == {"loss": {step: step for step in range(7)}}
    assert folder.read("metrics.json") == {"loss": 6}
    assert read_past(folder.path).last_step == 6


def test_nor_does_it_abandon_an_earlier_launch(folder):
    for steps in ([0, 1, 2, 3], [4, 5, 1, 6]):
        with stepwatch.init(folder.path) as run:
            for step in steps:
                run.log({"loss": step}, step)
    assert folder.curves() == {"loss": {step: step for step in range(7)}}


@pytest.mark.parametrize("counts_calls", [True, False])
def test_validation_by_epoch_keeps_every_point(folder, counts_calls):
    with stepwatch.init(folder.path, save_interval=5) as run:
        for epoch in range(3):
            for step in range(10 * epoch, 10 * epoch + 10):
                run.log({"epoch": epoch, "loss": step}, step=None if counts_calls else step)
            run.log({"epoch": epoch, "val/loss": 5 - epoch}, step=epoch)
    assert folder.curves() == {
        "epoch": {step: step // 10 for step in range(30)},
        "loss": {step: step for step in range(30)},
        "val/loss": {0: 5, 1: 4, 2: 3},
    }
    assert exported(folder)["val/loss"]["own_clock"]
    assert folder.saved_steps() == [0, 5, 10, 15, 20, 25]
    assert folder.read("metrics_step20.json") == {"epoch": 2, "loss": 20, "val/loss": 4}
    assert folder.read("metrics.json") == {"epoch": 2, "loss": 29, "val/loss": 3}
    assert (folder.status()["last_step"], read_past(folder.path).last_step) == (29, 29)


def test_a_late_evaluation_stays_at_its_step(folder):
    with stepwatch.init(folder.path) as run:
        for step in range(50):
            run.log({"loss": step}, step)
            if step in (25, 35, 45):
                run.log({"score": step}, step - 20)
    score = exported(folder)["score"]
    assert (score["step"], score.get("own_clock")) == ([5, 15, 25], None)


def test_each_loop_is_thinned_by_its_own_counter(folder):
    with stepwatch.init(folder.path, history_interval=2) as run:
        for turn in range(6):
            run.log({"reward": turn}, step=100 + 10 * turn)
            run.log({"loss": turn}, step=turn)
    assert folder.curves() == {"reward": {100 + 10 * turn: turn for turn in range(6)}, "loss": {0: 0, 2: 2, 4: 4}}
    assert folder.read("metrics.json") == {"reward": 5, "loss": 5}


def test_a_counter_that_starts_again_beside_another_keeps_rising(folder):
    with stepwatch.init(folder.path) as run:
        for episode in range(3):
            for step in range(8):
                run.log({"reward": 8 * episode + step}, step=step)
            run.log({"loss": episode}, step=episode)
    assert folder.curves() == {"reward": {step: step for step in range(24)}, "loss": {0: 0, 1: 1, 2: 2}}


def test_one_lower_step_beside_another_counter_moves_nothing(folder):
    with stepwatch.init(folder.path) as run:
        for step in range(10):
            run.log({"loss": step}, step=step)
            if step == 6:
                run.log({"acc": 1}, step=0)
                run.log({"loss": 99}, step=0)
    assert folder.curves()["loss"] == {step: step for step in range(10)}


def test_a_rewind_is_a_resume(folder):
    with stepwatch.init(folder.path, save_interval=4) as run:
        run.log({"size": 7}, step=0)
        for step in range(10):
            run.log({"loss": 1}, step)
        run.log({"val/loss": 1}, 9)
        for step in range(4, 7):
            run.log({"loss": 2}, step)
        run.log({"lr": 3})
    curves = folder.curves()
    assert (curves["loss"], curves["lr"]) == ({0: 1, 1: 1, 2: 1, 3: 1, 4: 2, 5: 2, 6: 2}, {6: 3})
    assert folder.read("metrics_step4.json") == {"size": 7, "loss": 2}
    assert folder.read("metrics.json") == {"size": 7, "loss": 2, "lr": 3}


def test_a_rewind_may_begin_with_a_new_name(folder):
    with stepwatch.init(folder.path) as run:
        for step in range(10):
            run.log({"loss": 1}, step)
        run.log({"loss": 2, "norm": 5}, 7)
        run.log({"loss": 2}, 8)
    assert [*folder.curves()["loss"].values()] == [1] * 7 + [2] * 2


def test_a_restart_is_one_too(folder):
    with stepwatch.init(folder.path) as run:
        for value, steps in ((1, 6), (2, 3)):
            for step in range(steps):
                run.log({"loss": value}, step)
                run.log({"lr": value}, step)
    assert folder.curves() == {"loss": {0: 2, 1: 2, 2: 2}, "lr": {0: 2, 1: 2, 2: 2}}


def test_a_metric_with_several_values_at_each_step_goes_by_position(folder):
    with stepwatch.init(folder.path) as run:
        for epoch in range(3):
            for batch in range(4):
                run.log({"loss": 4 * epoch + batch}, step=epoch)
            run.log({"acc": epoch}, step=epoch)
    metrics = exported(folder)
    assert (metrics["loss"]["value"], metrics["loss"]["indexed"]) == ([*range(12)], True)
    assert metrics["acc"]["step"] == [0, 1, 2]


@pytest.mark.parametrize("in_two_calls", [False, True])
def test_a_step_metric_that_moves_within_a_step_is_a_clock(folder, in_two_calls):
    with stepwatch.init(folder.path) as run:
        run.define_metric("*", step_metric="global_step")
        run.define_metric("val/*", step_metric="val_step")
        for epoch in range(3):
            run.log({"loss": 1, "global_step": 10 * epoch})
            for count in range(100 + 5 * epoch, 105 + 5 * epoch):
                if in_two_calls:
                    run.log({"val/loss": count}, commit=False)
                run.log({"val_step": count, **({} if in_two_calls else {"val/loss": count})})
    assert folder.curves()["val/loss"] == {count: count for count in range(100, 115)}
    assert folder.ask("ls", "--json")["runs"][0]["last_step"] == 20


@pytest.mark.parametrize(
    "name, steps", [("trainer/global_step", [49, 99]), ("train/global_step", [49, 99]), ("global_step", [1, 2])]
)
def test_a_trainers_step_needs_no_definition(folder, name, steps):
    with stepwatch.init(folder.path) as run:
        run.log({"size": 1})
        for step in (49, 99):
            run.log({"loss": 1, name: step})
    assert [*folder.curves()["loss"]] == steps


def test_lightnings_validation_count_is_no_resume(folder):
    with stepwatch.init(folder.path) as run:
        for epoch in range(2):
            for step in range(10 * epoch, 10 * epoch + 10):
                run.log({"train_loss": step, "trainer/global_step": step})
            for count in range(3 * epoch, 3 * epoch + 3):
                run.log({"val_loss_step": count, "trainer/global_step": count})
    assert {name: len(curve) for name, curve in folder.curves().items()} == {
        "train_loss": 20,
        "trainer/global_step": 20,
        "val_loss_step": 6,
    }
    assert folder.read("metrics.json") == {"train_loss": 19, "trainer/global_step": 19, "val_loss_step": 5}


@pytest.mark.parametrize("name", ["global_step", "trainer/global_step"])
def test_an_uncommitted_call_waits_for_its_step(folder, name):
    with stepwatch.init(folder.path) as run:
        if name == "global_step":
            run.define_metric("*", step_metric=name)
        for step in (10, 20):
            run.log({"loss": step}, commit=False)
            run.log({name: step})
        run.log({"last": 1}, commit=False)
    assert (folder.curves()["loss"], folder.curves()["last"]) == ({10: 10, 20: 20}, {20: 1})


def test_a_summary_writers_step_holds_beside_a_step_metric(folder):
    with stepwatch.init(folder.path) as run:
        for turn in range(1, 4):
            run.log({"loss": turn, "trainer/global_step": 10 * turn})
            run._log({"tag": turn}, turn, None, own_step=True)
    assert (folder.curves()["loss"], folder.curves()["tag"]) == ({10: 1, 20: 2, 30: 3}, {1: 1, 2: 2, 3: 3})


@pytest.mark.parametrize("step_sync, epochs", [(None, {0: 4, 1: 4}), (False, {0: 4})])
def test_step_sync_repeats_the_step_metric(folder, step_sync, epochs):
    with stepwatch.init(folder.path) as run:
        run.define_metric("acc", "epoch", step_sync)
        run.log({"epoch": 4})
        run.log({"acc": 1})
    assert folder.curves()["epoch"] == epochs


@pytest.mark.parametrize(
    "name, calls, better",
    [
        ("loss", [{"goal": "maximize"}], "higher"),
        ("loss", [{"summary": "max"}], "higher"),
        ("acc", [{"goal": "min"}, {"hidden": True}], "lower"),
        ("acc", [{"goal": "min"}, {"overwrite": True}], "higher"),
    ],
)
def test_rankings_follow_the_goal(tmp_path, name, calls, better):
    for value in (1, 2):
        with stepwatch.init(tmp_path / f"run{value}") as run:
            for options in calls:
                run.define_metric(name, **options)
            run.log({name: value})
    assert SaveFolder(tmp_path).ask("rank", "--json", "-m", name)["better"] == better


def test_definitions_add_up_unless_they_overwrite(folder):
    with stepwatch.init(folder.path) as run:
        for name, overwrite in (("a", None), ("b", True)):
            run.define_metric(name, step_metric="epoch", summary="min")
            metric = run.define_metric(name, summary="max", hidden=True, overwrite=overwrite)
        run.log({"a": 1, "b": 2, "epoch": 0})
    assert (metric.name, metric.step_metric, metric.summary, metric.hidden) == ("b", None, ("max",), True)
    assert set(folder.read("metrics.json")) == {"a", "b", "epoch", "a/min", "a/max", "b/max"}
    assert [exported(folder)[name].get("axis") for name in "ab"] == ["epoch", None]


def test_the_frozen_sample_opens_whole():
    sample = SaveFolder(Path(__file__).parents[1] / "data/record/version-1-counters")
    assert sample.curves() == {"loss": {5 * step: 9 - step for step in range(6)}, "val/score": {0: 3, 1: 2}}
    assert exported(sample)["val/score"]["own_clock"]
    assert sample.ask("rank", "--json", "-m", "val/score")["better"] == "lower"
