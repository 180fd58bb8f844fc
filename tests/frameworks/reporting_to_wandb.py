"""Tiny trainings that report to "wandb" and know nothing of Stepwatch: `reporting_to_wandb.py FRAMEWORK`.

The first rank writes the rows that the framework gave its loggers to `logged.txt`, as JSON.
"""

import json
import os
import sys
from pathlib import Path

import torch

STEPS, RATE = 4, 0.01
rows = []


def language_model():
    import transformers

    config = transformers.GPT2Config(
        vocab_size=8, n_positions=8, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0
    )
    return transformers.GPT2LMHeadModel(config)


def trainer_options():
    return {
        "output_dir": "out",
        "run_name": "tiny",
        "report_to": "wandb",
        "max_steps": STEPS,
        "learning_rate": RATE,
        "logging_steps": 1,
        "save_strategy": "no",
        "per_device_train_batch_size": 2,
        "use_cpu": True,
        "disable_tqdm": True,
    }


def train_with(trainer):
    from transformers.integrations.integration_utils import rewrite_logs

    trainer.train()
    # The last entry holds the totals, which go to the summary.
    for entry in trainer.state.log_history[:-1]:
        rows.append((entry.pop("step"), rewrite_logs(entry)))


def with_transformers():
    import transformers

    data = [{"input_ids": torch.arange(4), "labels": torch.arange(4)}] * 8
    arguments = transformers.TrainingArguments(**trainer_options(), eval_strategy="steps", eval_steps=2)
    train_with(transformers.Trainer(language_model(), arguments, train_dataset=data, eval_dataset=data))


def with_trl():
    import datasets
    import tokenizers
    import transformers
    import trl

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: id for id, word in enumerate("_abcdefg")}, "_"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="_", eos_token="_")
    options = {"num_generations": 2, "max_completion_length": 3, "log_completions": True, "bf16": False}

    def length(completions, **_):
        return [float(len(completion)) for completion in completions]

    arguments = trl.GRPOConfig(**trainer_options(), **options, gradient_checkpointing=False)
    prompts = datasets.Dataset.from_dict({"prompt": ["a b"] * 8})
    train_with(trl.GRPOTrainer(language_model(), length, arguments, prompts, processing_class=tokenizer))


def with_lightning():
    import lightning
    from lightning.pytorch.loggers import CSVLogger, WandbLogger

    class Peer(CSVLogger):
        def log_metrics(self, metrics, step=None):
            rows.append((step, dict(metrics)))

    class Model(lightning.LightningModule):
        def __init__(self, learning_rate):
            super().__init__()
            self.save_hyperparameters()
            self.layer = torch.nn.Linear(2, 1)

        def training_step(self, batch, index):
            loss = self.layer(batch).square().mean()
            self.log("train/loss", loss)
            return loss

        def validation_step(self, batch, index):
            self.log("val/loss", self.layer(batch).square().mean(), sync_dist=True)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=self.hparams.learning_rate)

    trainer = lightning.Trainer(
        logger=[WandbLogger(name="tiny", log_model=True), Peer("out")],
        devices=int(os.environ.get("WORLD_SIZE", "1")),
        max_steps=STEPS,
        val_check_interval=2,
        log_every_n_steps=1,
        enable_progress_bar=False,
    )
    data = torch.utils.data.DataLoader(torch.ones(8, 2))
    trainer.fit(Model(RATE), data, data)


def with_accelerate():
    import accelerate

    accelerator = accelerate.Accelerator(cpu=True, log_with="wandb")
    accelerator.init_trackers("toy", {"learning_rate": RATE}, {"wandb": {"name": "tiny"}})
    model = torch.nn.Linear(2, 1)
    model, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=RATE))
    for step in range(1, STEPS + 1):
        loss = model(torch.ones(2)).square().mean()
        accelerator.backward(loss)
        optimizer.step()
        rows.append((10 * step, {"train/loss": loss.item()}))
        accelerator.log({"train/loss": loss}, step=10 * step)
    accelerator.end_training()


if __name__ == "__main__":
    globals()[f"with_{sys.argv[1]}"]()
    if os.environ.get("RANK", "0") == "0":
        Path("logged.txt").write_text(json.dumps(rows))
    if torch.distributed.is_initialized():
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
