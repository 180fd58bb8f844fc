import json
import signal
import sys

import pytest
import torch
from peers import ask, assert_same_curves, curves_of, run_script, state_of
from save_folder import SaveFolder

transformers = pytest.importorskip("transformers")
from stepwatch.huggingface import StepwatchCallback  # noqa: E402
from transformers.integrations.integration_utils import rewrite_logs  # noqa: E402


class Peer(transformers.TrainerCallback):
    """Is given what the callbacks for TensorBoard and W&B are, and names it as they do."""

    def __init__(self, fails_at=None):
        self.rows = []
        self.fails_at = fails_at

    def on_log(self, args, state, control, logs, **_):
        self.rows.append((state.global_step, rewrite_logs(logs)))

    def on_step_end(self, args, state, control, **_):
        if state.global_step == self.fails_at:
            raise KeyboardInterrupt


def trainer_for(folder, *callbacks, **options):
    config = transformers.GPT2Config(
        vocab_size=8, n_positions=4, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0
    )
    arguments = transformers.TrainingArguments(
        output_dir=str(folder.path),
        max_steps=12,
        logging_steps=2,
        eval_strategy="steps",
        eval_steps=4,
        save_steps=8,
        use_cpu=True,
        report_to="none",
        disable_tqdm=True,
        hub_token="not-for-the-journal",
        **options,
    )
    data = [{"input_ids": torch.arange(4), "labels": torch.arange(4)}] * 8
    return transformers.Trainer(
        args=arguments,
        model_init=lambda: transformers.GPT2LMHeadModel(config),
        train_dataset=data,
        eval_dataset=data,
        callbacks=list(callbacks),
    )


@pytest.mark.parametrize("limit, scheduled", [(1, [8]), (2, [4, 8])])
def test_asked_checkpoints_cost_no_scheduled_one(folder, limit, scheduled):
    class Sender(transformers.TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            if state.global_step in (8, 9, 10):
                ask(folder, "checkpoint")
            if state.global_step == 11:
                seen.extend(sorted(int(path.name.split("-")[1]) for path in folder.path.glob("checkpoint-*")))

    seen = []
    trainer = trainer_for(folder, StepwatchCallback(steer=True), Sender(), save_total_limit=limit)
    trainer.args.save_steps = 4
    trainer.train()
    assert seen == [*scheduled, 9, 10, 11]
    assert trainer.args.save_total_limit == limit and not (folder.path / f"checkpoint-{scheduled[0]}").exists()


def test_train_predict_and_resume_with_a_policy_change(folder):
    class Editor(transformers.TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            if state.global_step == 6:
                folder.change_policy(6, metrics_to_capture=["*/loss"], save_interval=5)

    callback = StepwatchCallback(save_interval=4)
    trainer = trainer_for(folder, callback, Editor())
    trainer.train()
    trainer.predict(trainer.eval_dataset)
    callback.finish()

    assert (folder.launches(), folder.ending()[0], folder.saved_steps()) == (1, "finished", [4, 10])
    assert {"train/loss", "train/learning_rate", "eval/loss"} <= set(folder.read("metrics_step4.json"))
    assert set(folder.read("metrics.json")) == {"train/loss", "eval/loss", "test/loss"}
    logged = [(row["step"], row["loss"]) for row in trainer.state.log_history if "loss" in row]
    assert [(step, row["train/loss"]) for step, row in folder.rows() if "train/loss" in row] == logged
    assert folder.read("checkpoint-8/config.json")["model_type"] == "gpt2"
    assert folder.read("checkpoint-8/training_config.json")["model"]["n_embd"] == 4
    assert "not-for-the-journal" not in str(folder.journal())

    callback = StepwatchCallback(save_interval=4)
    trainer_for(folder, callback).train(resume_from_checkpoint=str(folder.path / "checkpoint-8"))
    callback.finish()
    assert (folder.declared("resume_step", 2), folder.declared("total_steps", 2), folder.steps(2)[0]) == (8, 12, 10)


def test_points_are_those_of_the_trainers_own_callbacks(folder):
    callback, peer = StepwatchCallback(), Peer()
    trainer = trainer_for(folder, callback, peer)
    trainer.evaluate()
    trainer.train()
    trainer.save_state()
    callback.finish()
    assert_same_curves(folder.curves(), curves_of(peer.rows))
    assert state_of(folder) == "finished"


def test_a_preempted_run_is_stopped(folder):
    class Scheduler(transformers.TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            for each in trainer.callback_handler.callbacks:
                if state.global_step == 4 and hasattr(each, "jit_manager"):
                    each.jit_manager.is_checkpoint_requested = True  # As its handler of SIGTERM does.

    if not hasattr(transformers.TrainingArguments, "enable_jit_checkpoint"):
        pytest.skip("this version of Transformers does not handle SIGTERM")
    callback, handler = StepwatchCallback(), signal.getsignal(signal.SIGTERM)
    trainer = trainer_for(folder, callback, Scheduler(), enable_jit_checkpoint=True)
    signal.signal(signal.SIGTERM, handler)
    trainer.train()
    callback.finish()
    assert state_of(folder) == "stopped" and "pre-empted" in folder.ending()[1]


def test_early_stopping_is_part_of_the_plan(folder):
    callback, stopper = StepwatchCallback(), transformers.EarlyStoppingCallback(1, early_stopping_threshold=9)
    trainer = trainer_for(folder, callback, stopper, metric_for_best_model="loss")
    trainer.train()
    callback.finish()
    assert (trainer.state.global_step, state_of(folder)) == (8, "finished")


def test_the_trainers_state_brings_back_nothing_that_is_filtered(folder):
    callback = StepwatchCallback(metrics_to_capture=["eval/loss"])
    trainer_for(folder, callback).train()
    callback.finish()
    assert {name: list(points) for name, points in folder.curves().items()} == {"eval/loss": [4, 8, 12]}


def test_the_trainers_state_supplies_the_steps_from_before_the_adapter(folder):
    first, second, callback = Peer(fails_at=9), Peer(), StepwatchCallback()
    with pytest.raises(KeyboardInterrupt):
        trainer_for(folder, first).train()
    trainer_for(folder, callback, second).train(resume_from_checkpoint=True)
    callback.finish()
    assert_same_curves(folder.curves(), curves_of(first.rows, second.rows))


@pytest.mark.parametrize("evaluates_first", [False, True])
def test_a_resume_keeps_the_history_before_it(folder, evaluates_first):
    callback, first = StepwatchCallback(), Peer(fails_at=11)
    with pytest.raises(KeyboardInterrupt):
        trainer_for(folder, callback, first).train()
    callback.finish()
    assert_same_curves(folder.curves(), curves_of(first.rows))
    assert state_of(folder) == "stopped"

    callback, second = StepwatchCallback(), Peer()
    trainer = trainer_for(folder, callback, second)
    if evaluates_first:
        trainer.evaluate()
    trainer.train(resume_from_checkpoint=True)
    callback.finish()
    before, after = second.rows[:evaluates_first], second.rows[evaluates_first:]
    assert_same_curves(folder.curves(), curves_of(before, first.rows, after))
    assert list(folder.curves()["eval/loss"]) == [*[0] * evaluates_first, 4, 8, 12]
    assert state_of(folder) == "finished"


def test_a_callback_that_is_used_again_follows_the_output_folder(folder):
    callback = StepwatchCallback()
    peers = {SaveFolder(folder.path / str(seed)): Peer() for seed in (1, 2)}
    for each, peer in peers.items():
        trainer_for(each, callback, peer, seed=int(each.path.name)).train()
    callback.finish()
    for each, peer in peers.items():
        assert_same_curves(each.curves(), curves_of(peer.rows))
        assert (state_of(each), each.declared("config")["seed"]) == ("finished", int(each.path.name))


@pytest.mark.parametrize("naming", [None, lambda trial: f"try{trial.number}"])
def test_each_trial_of_a_search_is_a_run(folder, naming):
    pytest.importorskip("optuna")
    callback, peer = StepwatchCallback(), Peer()
    trainer_for(folder, callback, peer).hyperparameter_search(
        lambda trial: {"learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-1)},
        n_trials=3,
        backend="optuna",
        hp_name=naming,
    )
    callback.finish()
    names = [run["name"] for run in folder.ask("ls", "--json")["runs"]]
    assert names == [f"try{number}" if naming else f"run-{number}" for number in range(3)]
    length = len(peer.rows) // 3
    for number, name in enumerate(names):
        trial = SaveFolder(folder.path / name)
        assert_same_curves(trial.curves(), curves_of(peer.rows[number * length :][:length]))
        assert state_of(trial) == "finished" and "learning_rate" in trial.declared("config")["trial"]
        assert (trial.path / "checkpoint-8/training_config.json").exists()


def test_two_ranks_log_as_the_trainer_does(folder):
    assert run_script(__file__, folder.path, ranks=2) == 0
    assert_same_curves(folder.curves(), curves_of(json.loads((folder.path.parent / "peer").read_text())))
    assert (folder.launches(), state_of(folder)) == (1, "finished")


if __name__ == "__main__":
    folder, peer = SaveFolder(sys.argv[1]), Peer()
    trainer = trainer_for(folder, StepwatchCallback(), peer, ddp_backend="gloo")
    trainer.train()
    assert trainer.args.world_size == 2
    if trainer.is_world_process_zero():
        (folder.path.parent / "peer").write_text(json.dumps(peer.rows))
