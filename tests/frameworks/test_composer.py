import json
import os
import sys

import pytest
import torch
from peers import ask, assert_same_curves, curves_of, run_script, state_of
from save_folder import SaveFolder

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


def trainer_for(folder, *callbacks, peers=(), steer=False, **options):
    model = Model()
    data = torch.ones(10 * composer.utils.dist.get_world_size(), 2)
    return composer.Trainer(
        model=model,
        optimizers=torch.optim.SGD(model.parameters(), lr=0.1),
        train_dataloader=torch.utils.data.DataLoader(data, sampler=composer.utils.dist.get_sampler(data)),
        max_duration="1ep",
        device="cpu",
        progress_bar=False,
        loggers=[StepwatchLogger(folder.path, save_interval=4, steer=steer), *peers],
        callbacks=list(callbacks),
        **options,
    )


class Peer(composer.loggers.LoggerDestination):
    """Is given what Composer's loggers for TensorBoard and W&B are."""

    def __init__(self):
        super().__init__()
        self.rows = []

    def log_metrics(self, metrics, step=None):
        self.rows.append((step, {name: float(value) for name, value in metrics.items()}))


def test_asked_checkpoints_cost_no_scheduled_one(folder, tmp_path):
    class Sender(composer.Callback):
        def batch_start(self, state, logger):
            if int(state.timestamp.batch) in (5, 6, 7):
                ask(folder, "checkpoint")

    saving = {"save_folder": str(tmp_path / "saved"), "save_interval": "4ba", "save_filename": "{batch}.pt"}
    trainer = trainer_for(folder, Sender(), steer=True, save_num_checkpoints_to_keep=3, **saving)
    trainer.fit()
    trainer.close()
    assert sorted(int(path.stem) for path in tmp_path.glob("saved/[0-9]*.pt")) == [4, 6, 7, 8, 10]


def test_points_are_those_of_composers_own_loggers_through_a_resume(folder, tmp_path):
    class Fault(composer.Callback):
        def batch_end(self, state, logger):
            if state.timestamp.batch == 7:
                raise KeyboardInterrupt

    first, second = Peer(), Peer()
    saving = {"save_folder": str(tmp_path / "saved"), "save_interval": "4ba", "save_filename": "{batch}.pt"}
    trainer = trainer_for(folder, Fault(), peers=[first], **saving)
    with pytest.raises(KeyboardInterrupt):
        trainer.fit()
    trainer.close()
    assert_same_curves(folder.curves(), curves_of(first.rows))
    assert state_of(folder) == "stopped"

    # Loading a checkpoint without training on abandons nothing.
    trainer_for(folder, load_path=str(tmp_path / "saved/4.pt")).close()
    assert_same_curves(folder.curves(), curves_of(first.rows))

    trainer = trainer_for(folder, peers=[second], load_path=str(tmp_path / "saved/4.pt"))
    trainer.fit()
    trainer.close()
    assert_same_curves(folder.curves(), curves_of(first.rows, second.rows))
    assert state_of(folder) == "finished"


def test_two_ranks_log_as_composer_does(folder):
    assert run_script(__file__, folder.path, ranks=2) == 0
    assert_same_curves(folder.curves(), curves_of(json.loads((folder.path.parent / "peer").read_text())))
    assert (folder.launches(), state_of(folder)) == (1, "finished")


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


if __name__ == "__main__":
    os.environ["NODE_RANK"] = "0"
    folder, peer = SaveFolder(sys.argv[1]), Peer()
    composer.utils.dist.initialize_dist("cpu")
    trainer = trainer_for(folder, peers=[peer])
    trainer.fit()
    trainer.close()
    if composer.utils.dist.get_global_rank() == 0:
        (folder.path.parent / "peer").write_text(json.dumps(peer.rows))
