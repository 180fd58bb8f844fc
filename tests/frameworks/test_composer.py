import pytest
import torch

composer = pytest.importorskip("composer")
from stepwatch.composer import StepwatchLogger  # noqa: E402


class Model(composer.ComposerModel):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)

    def forward(self, batch):
        return self.layer(batch)

    def loss(self, outputs, batch):
        return outputs.square().mean()


def trainer_for(folder, *callbacks, **options):
    model = Model()
    return composer.Trainer(
        model=model,
        optimizers=torch.optim.SGD(model.parameters(), lr=0.1),
        train_dataloader=torch.utils.data.DataLoader(torch.ones(10, 2)),
        max_duration="1ep",
        device="cpu",
        progress_bar=False,
        loggers=[StepwatchLogger(folder.path, save_interval=4)],
        callbacks=list(callbacks),
        **options,
    )


def test_fit_and_resume_with_a_policy_change(folder, tmp_path):
    class Editor(composer.Callback):
        def init(self, state, logger):
            logger.log_hyperparameters({"lr": 0.1})
            logger.log_metrics({"parameters": 3})

        def batch_end(self, state, logger):
            logger.log_metrics({"tensor": torch.tensor(2.0), "text": "hello"})
            if state.timestamp.batch == 5:
                folder.change_policy(5, metrics_to_capture=["loss/*"], save_interval=3)

    trainer = trainer_for(
        folder, Editor(), save_folder=str(tmp_path / "saved"), save_interval="8ba", save_filename="{batch}.pt"
    )
    trainer.fit()
    trainer.close()
    assert (folder.ending()[0], folder.saved_steps(), folder.declared("total_steps")) == ("finished", [0, 4, 6, 9], 10)
    assert folder.read("metrics_step4.json")["tensor"] == 2
    assert list(folder.read("metrics_step6.json")) == ["loss/train/total"]
    assert {"lr", "composer_version", "rank_zero_seed"} <= set(folder.declared("config"))

    trainer = trainer_for(folder, Editor(), load_path=str(tmp_path / "saved/8.pt"))
    trainer.fit()
    trainer.close()
    assert (folder.declared("resume_step", 2), min(folder.steps(2))) == (8, 8)


def test_a_fit_that_does_not_reach_its_end_is_not_finished(folder):
    class Fault(composer.Callback):
        def batch_end(self, state, logger):
            raise ZeroDivisionError

    trainer = trainer_for(folder, Fault())
    with pytest.raises(ZeroDivisionError):
        trainer.fit()
    trainer.close()
    assert folder.ending()[0] == "stopped"
