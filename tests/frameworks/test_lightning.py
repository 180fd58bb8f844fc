import pickle
from pathlib import Path

import pytest
import torch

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


def batches(count):
    return torch.utils.data.DataLoader(torch.ones(count, 2))


def trainer_for(logger, **options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(accelerator="cpu", logger=logger, log_every_n_steps=5, **quiet, **options)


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


def test_two_spawned_ranks_make_one_launch(folder):
    trainer = trainer_for(StepwatchLogger(folder.path), max_steps=10, devices=2, strategy="ddp_spawn")
    trainer.fit(Model(), batches(20))
    assert (folder.launches(), folder.steps(), folder.ending()[0]) == (1, [4, 9], "finished")
