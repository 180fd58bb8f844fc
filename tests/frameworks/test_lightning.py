import csv
import os
import pickle
import signal
import sys
from pathlib import Path

import pytest
import torch
from peers import assert_same_curves, curves_of, run_script, state_of
from save_folder import SaveFolder

lightning = pytest.importorskip("lightning")
from stepwatch.lightning import StepwatchLogger  # noqa: E402


class Model(lightning.LightningModule):
    def __init__(self, data=Path("/data"), before_step=None):
        super().__init__()
        self.save_hyperparameters(ignore="before_step")
        self.layer = torch.nn.Linear(2, 1)
        self.before_step = before_step or {}

    def training_step(self, batch, index):
        self.before_step.get(self.global_step, lambda: None)()
        loss = self.layer(batch).square().mean()
        self.log_dict({"train/loss": loss, "extra": 1.0})
        return loss

    def validation_step(self, batch, index):
        self.log("val/loss", self.layer(batch).square().mean(), on_step=True, on_epoch=True)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class EpochModel(Model):
    """Its evaluations log no batches, whose own counter the adapter and Lightning treat differently on purpose."""

    def validation_step(self, batch, index):
        self.log("val/loss", self.layer(batch).square().mean())

    def test_step(self, batch, index):
        self.log("test/loss", self.layer(batch).square().mean())

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.001)


class TwoOptimizers(EpochModel):
    def __init__(self):
        super().__init__()
        self.automatic_optimization = False

    def training_step(self, batch, index):
        self.manual_backward(super().training_step(batch, index))
        for optimizer in self.optimizers():
            optimizer.step()

    def configure_optimizers(self):
        return [torch.optim.SGD([parameter], lr=0.001) for parameter in self.parameters()]


def batches(count):
    return torch.utils.data.DataLoader(torch.ones(count, 2))


def trainer_for(logger, **options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(accelerator="cpu", logger=logger, log_every_n_steps=5, **quiet, **options)


def compared_trainer(folder, launch=0, **options):
    peer = lightning.pytorch.loggers.CSVLogger(folder.path.parent, "peer", launch, flush_logs_every_n_steps=1)
    saver = lightning.pytorch.callbacks.ModelCheckpoint(folder.path / "checkpoints", "{epoch}", save_top_k=-1)
    return trainer_for([StepwatchLogger(folder.path), peer], callbacks=[saver], **{"max_epochs": 3, **options})


def peer_rows(folder, launch=0):
    with open(folder.path.parent / f"peer/version_{launch}/metrics.csv") as table:
        rows = list(csv.DictReader(table))
    return [(int(row.pop("step")), {name: cell for name, cell in row.items() if cell}) for row in rows]


def without_epoch(curves):
    return {name: points for name, points in curves.items() if name != "epoch"}


@pytest.mark.parametrize("model", [EpochModel, TwoOptimizers])
def test_points_are_those_of_lightnings_own_logger(folder, model):
    trainer, module = compared_trainer(folder, max_epochs=2), model()
    trainer.fit(module, batches(20), batches(3))
    trainer.test(module, batches(3), verbose=False)
    trainer.logger.finish()
    assert_same_curves(folder.curves(), curves_of(peer_rows(folder)))
    assert (list(folder.curves()["test/loss"]), state_of(folder)) == ([40], "finished")
    assert [event["step"] for event in folder.events("checkpoint")] == [19, 39]


@pytest.mark.parametrize("validates_first", [False, True])
def test_a_resume_keeps_the_history_before_it(folder, validates_first):
    trainer = compared_trainer(folder, max_epochs=4)
    with pytest.raises(ZeroDivisionError):
        trainer.fit(EpochModel(before_step={67: lambda: 1 / 0}), batches(20), batches(3))
    assert_same_curves(folder.curves(), curves_of(peer_rows(folder)))
    assert state_of(folder) == "crashed"

    trainer, model = compared_trainer(folder, 1, max_epochs=4), EpochModel()
    checkpoint = {"ckpt_path": folder.path / "checkpoints/epoch=1.ckpt", "weights_only": False}
    if validates_first:
        trainer.validate(model, batches(3), verbose=False, **checkpoint)
    trainer.fit(model, batches(20), batches(3), **checkpoint)
    trainer.logger.finish()
    # Lightning has that validation at step 0, though the weights are those after step 39.
    second = [(step or 40, values) for step, values in peer_rows(folder, 1)]
    assert_same_curves(without_epoch(folder.curves()), without_epoch(curves_of(peer_rows(folder), second)))
    assert list(folder.curves()["val/loss"]) == [19, 39, *[40] * validates_first, 59, 79]
    assert state_of(folder) == "finished"


def test_sigterm_is_no_finish(folder):
    assert run_script(__file__, "terminated", folder.path) == 0
    assert_same_curves(folder.curves(), curves_of(peer_rows(folder)))
    assert (folder.ending(), folder.steps()[-1]) == (("stopped", "signal 15 (Terminated)"), 24)


def test_early_stopping_is_meant(folder):
    trainer = compared_trainer(folder)
    trainer.fit(EpochModel(before_step={25: lambda: setattr(trainer, "should_stop", True)}), batches(20))
    trainer.logger.finish()
    assert state_of(folder) == "finished"


def test_two_ranks_under_torchrun_log_as_lightning_does(folder):
    assert run_script(__file__, "two ranks", folder.path, ranks=2) == 0
    assert_same_curves(folder.curves(), curves_of(peer_rows(folder)))
    assert (folder.launches(), state_of(folder)) == (1, "finished")


def test_spawned_ranks_validate_after_their_fit(folder):
    trainer, model = compared_trainer(folder, devices=2, strategy="ddp_spawn"), EpochModel()
    trainer.fit(model, batches(20), batches(4))
    fitted = curves_of(peer_rows(folder))
    assert_same_curves(folder.curves(), fitted)
    (result,) = trainer.validate(model, batches(4), verbose=False)
    fitted["val/loss"][30] = result["val/loss"]
    assert_same_curves(without_epoch(folder.curves()), without_epoch(fitted))
    assert state_of(folder) == "finished" and "train/loss" in folder.read("metrics.json")


def test_fabric_counts_the_calls_that_have_no_step(folder):
    logger, peer = StepwatchLogger(folder.path), lightning.fabric.loggers.CSVLogger(folder.path.parent, "peer", 0)
    fabric = lightning.Fabric(accelerator="cpu", loggers=[logger, peer])
    for number in range(10):
        fabric.log("loss", number / 2)
    peer.finalize("success")
    logger.finish()
    assert_same_curves(folder.curves(), curves_of(peer_rows(folder)))
    assert len(folder.curves()["loss"]) == 10


def test_fit_then_validate_with_a_policy_change(folder):
    logger = StepwatchLogger(folder.path, save_interval=10)
    model = Model(before_step={25: lambda: folder.change_policy(24, metrics_to_capture=["*/loss*"], save_interval=35)})
    trainer = trainer_for(logger, max_epochs=2)
    # More batches than training steps, so that their own counter runs both behind and ahead.
    trainer.fit(model, batches(20), batches(50))
    trainer.validate(model, batches(3), verbose=False)
    assert pickle.loads(pickle.dumps(logger)).save_dir == str(folder.path)
    logger.finish()

    assert (folder.launches(), folder.ending()[0]) == (1, "finished")
    assert folder.steps() == sorted(folder.steps()) and set(folder.steps()) == {*range(4, 40, 5), 40}
    assert folder.saved_steps() == [14, 24, 39]
    assert "extra" in folder.read("metrics_step24.json")
    assert set(folder.read("metrics.json")) == {"train/loss", "val/loss_step", "val/loss_epoch"}
    assert folder.read("checkpoints/config.json") == {"data": "/data"}
    assert [event["step"] for event in folder.events("checkpoint")] == [19, 39]
    assert folder.declared("total_steps") == 40
    assert folder.ask("ls", "--json")["runs"][0]["metrics"]["train/loss"]["points"] == 8


def test_an_exception_marks_the_run_as_crashed(folder):
    with pytest.raises(ZeroDivisionError):
        trainer_for(StepwatchLogger(folder.path), max_steps=9).fit(Model(before_step={6: lambda: 1 / 0}), batches(9))
    assert (folder.steps(), folder.ending()) == ([4], ("crashed", "ZeroDivisionError: division by zero"))


def test_a_second_fit_from_the_start_is_not_piled_on_the_last_step(folder):
    logger = StepwatchLogger(folder.path)
    for _ in range(2):
        trainer_for(logger, max_steps=10, enable_checkpointing=False).fit(Model(), batches(10))
    logger.finish()
    assert folder.steps() == [4, 9, 4, 9]


def test_a_bad_option_is_refused_at_once(folder):
    with pytest.raises(ValueError, match="^save_interval"):
        StepwatchLogger(folder.path, save_interval=0)


def test_a_lone_task_of_a_slurm_job_is_recorded(folder, monkeypatch):
    monkeypatch.setattr("stepwatch.lightning.rank_zero_only.rank", 2)
    logger = StepwatchLogger(folder.path)
    trainer_for(logger, max_steps=6).fit(EpochModel(), batches(8))
    logger.finish()
    assert folder.steps()


if __name__ == "__main__":
    if sys.argv[1] == "terminated":
        faults = {25: lambda: os.kill(os.getpid(), signal.SIGTERM)}
        compared_trainer(SaveFolder(sys.argv[2])).fit(EpochModel(before_step=faults), batches(20), batches(3))
    else:
        compared_trainer(SaveFolder(sys.argv[2]), devices=2, strategy="ddp").fit(EpochModel(), batches(20), batches(4))
