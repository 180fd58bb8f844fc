"""Where values that were measured at an optimizer's update land, and how the recorder treats them."""

import math
import subprocess

import pytest
import stepwatch
from save_folder import wait_until
from stepwatch._command import find_command
from stepwatch._update_clock import Measurement
from stepwatch._values import control_line


class Trainer:
    """Measures the number of each `every`th update, under the name `update`."""

    def __init__(self, run, every):
        self.run, self.every, self.clock = run, every, None
        run._update_clocks()

    def update(self):
        clocks = self.run._update_clocks()
        self.clock = self.clock or clocks.add(clocks.rows)
        self.clock.updates += 1
        if self.clock.updates % self.every == 0:
            self.clock.waiting.append(Measurement(self.clock.updates, values={"update": self.clock.updates}))
            self.clock.waiting[-1].complete.set()


def after_each(run, update):
    for step in range(1, 13):
        update()
        run.log({"loss": 1}, step)


def after_each_and_an_evaluation(run, update):
    run.log({"val/loss": 1}, 0)
    after_each(run, update)


def before_each(run, update):
    for step in range(12):
        run.log({"loss": 1}, step)
        update()


def counted_calls(run, update):
    for _ in range(12):
        update()
        run.log({"loss": 1})


def each_micro_batch(run, update):
    for step in range(1, 37):
        if step % 3 == 0:
            update()
        run.log({"loss": 1}, step)


def seldom(step_of):
    def train(run, update):
        for count in range(1, 15):
            update()
            if count % 6 == 0:
                run.log({"loss": 1}, step_of(count))

    return train


def by_trainers_step(run, update):
    for count in range(1, 13):
        update()
        if count % 6 == 0:
            run.log({"loss": 1, "trainer/global_step": count - 1})
        if count > 6:
            run.log({"timing": 1})


def with_validation_by_epoch(run, update):
    for step in range(1, 13):
        update()
        if step % 4 == 0:
            run.log({"val/loss": 1}, step // 4 - 1)
        run.log({"loss": 1}, step)


@pytest.mark.parametrize(
    ("train", "expected"),
    [
        (after_each, {4: 4, 8: 8, 12: 12}),
        (after_each_and_an_evaluation, {4: 4, 8: 8, 12: 12}),
        (before_each, {3: 4, 7: 8, 11: 12}),
        (counted_calls, {3: 4, 7: 8, 11: 12}),
        (each_micro_batch, {12: 4, 24: 8, 36: 12}),
        (seldom(lambda count: count), {4: 4, 8: 8, 12: 12}),
        (seldom(lambda count: 1000 * count), {8000: 8, 12000: 12}),
        (seldom(lambda count: None), {1: 12}),
        (by_trainers_step, {3: 4, 7: 8, 11: 12}),
        (with_validation_by_epoch, {4: 4, 8: 8, 12: 12}),
    ],
)
def test_an_update_lands_at_the_scripts_step(folder, train, expected):
    with stepwatch.init(folder.path) as run:
        train(run, Trainer(run, 4).update)
    curves = folder.curves()
    assert curves["update"] == expected
    assert folder.status()["last_step"] == max(curves["loss"])
    assert folder.ask("export")["runs"][0]["abandoned_points"] == 0


@pytest.mark.parametrize("resume_step", [8, None])
def test_a_resume_abandons_only_what_was_trained_again(folder, resume_step):
    with stepwatch.init(folder.path) as run:
        after_each(run, Trainer(run, 2).update)
    with stepwatch.init(folder.path, resume_step=resume_step) as run:
        trainer = Trainer(run, 2)
        for step in range(9, 17):
            trainer.update()
            if step % 4 == 0 or resume_step is None:
                run.log({"loss": 1}, step)
    assert folder.curves()["update"] == {2: 2, 4: 4, 6: 6, 8: 8, 10: 2, 12: 4, 14: 6, 16: 8}


def test_it_follows_a_training_that_goes_back(folder):
    with stepwatch.init(folder.path) as run:
        trainer = Trainer(run, 2)
        for step in [*range(1, 11), *range(7, 13)]:
            trainer.update()
            run.log({"loss": step}, step)
    assert folder.curves()["update"] == {2: 2, 4: 4, 6: 6, 8: 12, 10: 14, 12: 16}


def test_the_history_interval_does_not_thin_it(folder):
    with stepwatch.init(folder.path, history_interval=5) as run:
        after_each(run, Trainer(run, 4).update)
    assert folder.curves() == {"loss": {5: 1, 10: 1}, "update": {4: 4, 8: 8, 12: 12}}


def test_offered_names_are_listed_once_and_the_policy_is_told(folder):
    with stepwatch.init(folder.path, metrics_to_exclude=["b"]) as run:
        run.log({"a": 1}, 1)
        run._send(control_line("offer", metrics=["a", "b", "c"]))
        wait_until(lambda: run._recorder.policy)
        assert run._recorder.policy["metrics_to_exclude"] == ["b"]
        folder.change_policy(1, enabled=False)
        wait_until(lambda: not run._recorder.policy["enabled"])
        run.log({"c": 1}, 2)
    assert folder.status()["metrics"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "value_at", "status"),
    [
        ("layers/grad_norm/adapter", lambda step: min(1e-3 * 1.2**step, 8), 0),
        ("layers/grad_norm/router", lambda step: 30 if step in (60, 61, 62) else 1, 0),
        ("layers/param_norm/hidden", lambda step: 1e-3 * step**2, 0),
        ("layers/update_ratio/loss_head", lambda step: step, 0),
        ("layers/grad_norm/exploding", lambda step: 1.3**step, 3),
        ("layers/grad_norm/broken", lambda step: 1 if step < 80 else math.nan, 3),
    ],
)
def test_only_a_layer_that_goes_wrong_is_a_major_incident(folder, name, value_at, status):
    with stepwatch.init(folder.path) as run:
        for step in range(1, 101):
            run.log({"train/loss": 1 + 1 / step, name: value_at(step)}, step)
    assert subprocess.run([find_command(), "check", folder.path], capture_output=True).returncode == status
