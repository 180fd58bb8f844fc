"""Transformers and Lightning call `wandb.watch`, and know nothing of Stepwatch."""

import os

import lightning
import torch
import transformers
import wandb
from lightning.pytorch.loggers import WandbLogger
from reporting_to_wandb import language_model, trainer_options


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)

    def training_step(self, batch, index):
        self.log("loss", loss := self.layer(batch).square().mean())
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)


os.environ["WANDB_WATCH"] = "all"
arguments = transformers.TrainingArguments(**trainer_options() | {"max_steps": 120, "logging_steps": 60})
data = [{"input_ids": torch.arange(4), "labels": torch.arange(4)}] * 8
transformers.Trainer(language_model(), arguments, train_dataset=data).train()
wandb.finish()

logger, model = WandbLogger(name="light"), Model()
logger.watch(model, log_freq=4)
trainer = lightning.Trainer(logger=logger, max_steps=10, log_every_n_steps=5, enable_progress_bar=False)
trainer.fit(model, torch.utils.data.DataLoader(torch.ones(6, 2)))
