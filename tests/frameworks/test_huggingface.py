import pytest
import torch

transformers = pytest.importorskip("transformers")
from stepwatch.huggingface import StepwatchCallback  # noqa: E402


def trainer_for(folder, *callbacks):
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
    )
    data = [{"input_ids": torch.arange(4), "labels": torch.arange(4)}] * 8
    model = transformers.GPT2LMHeadModel(config)
    return transformers.Trainer(model, arguments, train_dataset=data, eval_dataset=data, callbacks=list(callbacks))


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
