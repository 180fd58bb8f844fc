import dataclasses
import json
import math
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest
import torch
from peers import ask, assert_same_curves, curves_of, run_script, state_of
from save_folder import SaveFolder

pytest.importorskip("olmo_core.train")
from olmo_core.data import NumpyDataLoaderConfig, NumpyFSLDatasetConfig, TokenizerConfig  # noqa: E402
from olmo_core.nn.transformer import TransformerConfig  # noqa: E402
from olmo_core.optim import AdamWConfig  # noqa: E402
from olmo_core.train import Duration, TrainerConfig, prepare_training_environment  # noqa: E402
from olmo_core.train import callbacks as stock  # noqa: E402
from olmo_core.train.train_module import TransformerDataParallelConfig, TransformerTrainModuleConfig  # noqa: E402
from stepwatch.olmo import ConfigSaverCallback, MetricSaverCallback  # noqa: E402


@dataclasses.dataclass
class BeforeStep(stock.Callback):
    number: int
    action = None

    def pre_step(self, batch):
        if self.step == self.number:
            self.action()


@dataclasses.dataclass
class Sender(stock.Callback):
    send = None

    def pre_step(self, batch):
        self.send(self.step)


@dataclasses.dataclass
class Peer(stock.Callback):
    """Is given what the callbacks for W&B and Comet are."""

    rows: list = dataclasses.field(default_factory=list)

    def log_metrics(self, step, metrics):
        self.rows.append((step, dict(metrics)))


def write_tokens(path):
    (numpy.arange(2048, dtype=numpy.uint16) % 60).tofile(path)


def trainer_for(folder, steps=10, **callbacks):
    tokens = folder.path.parent / "tokens.npy"
    if not tokens.exists():
        write_tokens(tokens)
    tokenizer = TokenizerConfig(vocab_size=64, eos_token_id=62, pad_token_id=63)
    work = str(folder.path.parent / "work")
    dataset = NumpyFSLDatasetConfig(paths=[str(tokens)], sequence_length=8, tokenizer=tokenizer, work_dir=work)
    model = TransformerConfig.llama_like(d_model=16, vocab_size=64, n_layers=1, n_heads=2).build()
    parallel = TransformerDataParallelConfig(name="ddp") if torch.distributed.is_initialized() else None
    module = TransformerTrainModuleConfig(
        rank_microbatch_size=8, max_sequence_length=8, optim=AdamWConfig(), dp_config=parallel
    )
    config = TrainerConfig(
        save_folder=str(folder.path), work_dir=work, max_duration=Duration.steps(steps), metrics_collect_interval=5
    ).with_callbacks(
        {
            "checkpointer": stock.CheckpointerCallback(save_interval=5, save_async=False),
            "config_saver": ConfigSaverCallback(),
            **callbacks,
        }
    )
    json.dumps(config.as_config_dict())
    loader = NumpyDataLoaderConfig(global_batch_size=16, seed=0).build(dataset.build())
    trainer = config.build(module.build(model, device=torch.device("cpu")), loader)
    trainer.callbacks["config_saver"].config = {"lr": 0.1}
    return trainer


def test_fit_and_resume_with_a_policy_change(folder):
    trainer = trainer_for(folder, saver=MetricSaverCallback(save_interval=4), editor=BeforeStep(6))
    trainer.callbacks["editor"].action = lambda: folder.change_policy(5, metrics_to_capture=["*loss"], save_interval=3)
    trainer.fit()
    assert (folder.ending()[0], folder.declared("total_steps")) == ("finished", 10)
    assert [step for step in folder.saved_steps() if step] == [4, 6, 9]
    assert "train/PPL" in folder.read("metrics_step4.json")
    assert list(folder.read("metrics_step6.json")) == ["train/CE loss"]
    assert [event["step"] for event in folder.events("checkpoint")] == [0, 5, 10]
    assert folder.read("step0/config.json") == folder.read("step10/config.json") == {"lr": 0.1}
    assert (folder.path / "step5/data_paths.txt").read_text() == str(folder.path.parent / "tokens.npy")

    trainer_for(folder, steps=12, saver=MetricSaverCallback(save_interval=4)).fit()
    assert (folder.declared("resume_step", 2), folder.saved_steps()[-1]) == (10, 12)


def test_points_are_those_of_the_trainers_own_callbacks_through_a_resume(folder):
    first = trainer_for(folder, 12, saver=MetricSaverCallback(), peer=Peer(), fault=BeforeStep(9))
    first.callbacks["fault"].action = sys.exit
    with pytest.raises(SystemExit):
        first.fit()
    first.callbacks["saver"].close()
    assert_same_curves(folder.curves(), curves_of(first.callbacks["peer"].rows))
    assert state_of(folder) == "stopped"
    second = trainer_for(folder, 12, saver=MetricSaverCallback(), peer=Peer())
    second.fit()
    assert_same_curves(folder.curves(), curves_of(first.callbacks["peer"].rows, second.callbacks["peer"].rows))
    assert state_of(folder) == "finished"


def test_asked_checkpoints_cost_no_scheduled_one(folder):
    trainer = trainer_for(folder, 15, saver=MetricSaverCallback(steer=True), sender=Sender())
    trainer.callbacks["sender"].send = lambda step: step in (10, 11, 12, 13) and ask(folder, "checkpoint")
    trainer.fit()
    kept = sorted(int(path.parent.name.removeprefix("step")) for path in folder.path.glob("step*/.metadata.json"))
    # Step 0 goes by the trainer's own rule, since 5, 10 and 15 are its three newest.
    assert [step for step in kept if step] == [5, 10, 11, 12, 13, 15]
    assert [command["state"] for command in folder.commands()] == ["done"] * 4


def test_it_takes_over_the_stock_savers_files(folder):
    first = trainer_for(folder, 5, saver=stock.MetricSaverCallback(save_interval=5))
    first.save_overwrite = first.checkpointer.save_overwrite = True
    first.fit()
    before = folder.read("metrics.json")
    trainer_for(folder, 10, saver=MetricSaverCallback(save_interval=5, metrics_to_exclude=["optim/*"])).fit()
    assert folder.read("metrics.json") != before and not list(folder.path.rglob("*.recorder.*"))
    assert not any(name.startswith("optim/") for name in folder.read("metrics.json"))


def test_two_ranks_log_as_the_trainer_does(folder):
    write_tokens(folder.path.parent / "tokens.npy")
    assert run_script(__file__, folder.path, ranks=2) == 0
    assert_same_curves(folder.curves(), curves_of(json.loads((folder.path.parent / "peer").read_text())))
    assert (folder.launches(), state_of(folder)) == (1, "finished")


@pytest.mark.parametrize("config_saver", [ConfigSaverCallback, stock.ConfigSaverCallback])
def test_files_are_the_stock_callbacks_own(folder, config_saver):
    names = {"step_metrics_fname": "stock{step}.json", "final_metrics_fname": "stock.json"}
    ours = MetricSaverCallback(fixed_steps=[3])
    theirs = stock.MetricSaverCallback(fixed_steps=[3], **names)
    trainer_for(folder, steps=4, ours=ours, theirs=theirs, config_saver=config_saver(fname="c.json")).fit()
    assert (folder.path / "metrics_step3.json").read_bytes() == (folder.path / "stock3.json").read_bytes()
    assert (folder.path / "metrics.json").read_bytes() == (folder.path / "stock.json").read_bytes()
    assert (folder.path / "step4/c.json").read_text() == '{"lr": 0.1}'


def test_a_non_finite_loss_is_recorded(folder):
    trainer = trainer_for(folder, saver=MetricSaverCallback(), fault=BeforeStep(3))
    trainer.callbacks["fault"].action = lambda: next(trainer.train_module.model.parameters()).data.fill_(math.nan)
    with pytest.raises(RuntimeError):
        trainer.fit()
    step, row = folder.rows()[-1]
    assert step == 3 and math.isnan(row["train/CE loss"])
    assert folder.ending() == ("crashed", "RuntimeError: nan loss encountered at step 3")


def test_a_canceled_run_is_stopped(folder):
    trainer = trainer_for(folder, saver=MetricSaverCallback(), cancel=BeforeStep(2))
    trainer.cancel_check_interval = 1
    trainer.callbacks["cancel"].action = lambda: trainer.cancel_run("preempted")
    trainer.fit()
    assert folder.ending() == ("stopped", "preempted")


def test_the_config_is_handed_to_a_tracker_that_has_none(folder):
    trainer = trainer_for(folder, wandb=stock.WandBCallback(enabled=False))
    assert trainer.callbacks["wandb"].config == {"lr": 0.1}
    with pytest.raises(TypeError, match="^config.x"):
        trainer.callbacks["config_saver"].config = {"x": object()}


def test_a_url_is_recorded_in_the_work_folder_and_uploaded(folder, caplog):
    uploads = {}
    metrics, config = MetricSaverCallback(save_interval=2), ConfigSaverCallback()
    metrics.trainer = config.trainer = SimpleNamespace(
        save_folder="s3://bucket/run",
        work_dir=folder.path,
        callbacks={"metrics": metrics, "config": config},
        global_step=0,
        max_steps=3,
        data_loader=None,
        train_module=None,
        is_canceled=False,
        write_file=lambda name, contents, dir="": uploads.update({Path(dir).name + name: json.loads(contents)}),
    )
    config.config = {"lr": 1}
    metrics.pre_train()
    for step in (1, 2, 3, 1):
        metrics.log_metrics(step, {"a": step})
    for callback in (config, metrics):
        callback.post_checkpoint_saved("s3://bucket/run/step2")
    metrics.close()
    assert uploads == {"metrics_step2.json": {"a": 2}, "metrics.json": {"a": 3}, "step2config.json": {"lr": 1}}
    assert SaveFolder(folder.path / "stepwatch").steps() == [1, 2, 3]
    assert "not a local folder" in caplog.text


if __name__ == "__main__":
    prepare_training_environment(backend="gloo")
    folder = SaveFolder(sys.argv[1])
    trainer = trainer_for(folder, saver=MetricSaverCallback(), peer=Peer())
    trainer.fit()
    if torch.distributed.get_rank() == 0:
        (folder.path.parent / "peer").write_text(json.dumps(trainer.callbacks["peer"].rows))
