"""For Lightning: `Trainer(logger=StepwatchLogger("runs/a", save_interval=100))`."""

import math
import sys
import weakref
from collections.abc import Mapping
from typing import Any

# It is published under two names, whose classes do not mix.
if "pytorch_lightning" in sys.modules and "lightning" not in sys.modules:
    from pytorch_lightning.loggers import Logger
    from pytorch_lightning.utilities import rank_zero_only
else:
    try:
        from lightning.pytorch.loggers import Logger
        from lightning.pytorch.utilities import rank_zero_only
    except ImportError:
        from pytorch_lightning.loggers import Logger
        from pytorch_lightning.utilities import rank_zero_only

from ._run import Run, StrPath
from ._session import Session

__all__ = ["StepwatchLogger"]


class StepwatchLogger(Logger):
    """Records into `folder`, which also gets the default `checkpoints/`. Takes the options of `stepwatch.init`."""

    def __init__(self, folder: StrPath, **policy: Any) -> None:
        super().__init__()
        # Lightning logs steps 49, 99 and so on, which no round interval divides.
        self._session = Session(folder, {"save_on_crossing": True, **policy})
        self._trainer: weakref.ref[Any] | None = None
        self._fit_is_new = False

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_trainer": None}

    @property
    def name(self) -> str:
        return ""

    @property
    def version(self) -> str:
        return ""

    @property
    def save_dir(self) -> str | None:
        return self._session.folder

    @property
    def log_dir(self) -> str | None:
        return self._session.folder

    @property
    def experiment(self) -> Run:
        return self._session.run if rank_zero_only.rank == 0 else Run(self.save_dir or "")

    def log_hyperparams(self, params: Any, *_: Any, **__: Any) -> None:
        self._session.add_config(params)

    def log_graph(self, model: Any, input_array: Any = None) -> None:
        """The one call that leads a logger to its trainer. It opens every fit, validate and test."""
        try:
            trainer = model.trainer
        except (AttributeError, RuntimeError):
            return
        self._trainer = weakref.ref(trainer)
        self._fit_is_new = trainer.state.fn == "fit"
        if self._fit_is_new and rank_zero_only.rank == 0:
            self._session.begin_training()

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        if rank_zero_only.rank != 0:
            return
        step = step or 0
        if trainer := self._trainer and self._trainer():
            if trainer.evaluating:
                # Each batch of an evaluation is logged under a counter of its own, which is no training step.
                step = int(getattr(trainer.fit_loop.epoch_loop, "_batches_that_stepped", 0))
            if trainer.state.fn != "fit":
                step = max(step, int(trainer.global_step) - 1)
            elif self._fit_is_new:
                self._fit_is_new = False
                self._session.begin_training(total_steps=_total_steps(trainer))
                if step < self._session.highest_step:
                    self._session.resume(max(step - 1, 0))
        self._session.log(metrics, step)

    def after_save_checkpoint(self, checkpoint_callback: Any) -> None:
        folder = str(checkpoint_callback.dirpath)
        trainer = self._trainer and self._trainer()
        if rank_zero_only.rank == 0 and "://" not in folder:
            step = trainer.global_step - 1 if trainer else self._session.highest_step
            self._session.run.log_checkpoint(max(step, 0), folder)

    def finalize(self, status: str) -> None:
        if status == "success":
            # The run stays open, since this comes after each of fit, validate and test.
            self._session.end_training()
        else:
            # "finished" is what a Slurm job says as it is requeued.
            self._session.close((sys.exc_info()[1] or RuntimeError("failed")) if status == "failed" else None)

    def finish(self) -> None:
        """Ends the run now, rather than when the program exits."""
        self._session.close()


def _total_steps(trainer: Any) -> int | None:
    limits = [trainer.max_steps]
    if trainer.max_epochs and math.isfinite(trainer.num_training_batches):
        limits.append(trainer.max_epochs * math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches))
    return min((int(limit) for limit in limits if limit > 0), default=None)
