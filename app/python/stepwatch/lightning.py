"""For Lightning: `Trainer(logger=StepwatchLogger("runs/a", save_interval=100))`."""

import math
import sys
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

# Lightning is published under two names, whose classes do not mix.
if "pytorch_lightning" in sys.modules and "lightning" not in sys.modules:
    from pytorch_lightning.callbacks import Callback
    from pytorch_lightning.loggers import Logger
    from pytorch_lightning.utilities import rank_zero_only
else:
    try:
        from lightning.pytorch.callbacks import Callback
        from lightning.pytorch.loggers import Logger
        from lightning.pytorch.utilities import rank_zero_only
    except ImportError:
        from pytorch_lightning.callbacks import Callback
        from pytorch_lightning.loggers import Logger
        from pytorch_lightning.utilities import rank_zero_only

from ._media import Image, table_of
from ._ranks import distributed_rank
from ._run import Run, StrPath
from ._session import Session

__all__ = ["StepwatchLogger"]

_KNOBS_KEY = "stepwatch_knobs"
_NEEDS_TRAINER = "steering needs a Trainer with enable_autolog_hparams on; with Fabric, use stepwatch.torch.Steering"


class StepwatchLogger(Logger):
    """Records into `folder`, which also gets the default `checkpoints/`. Takes the options of `stepwatch.init`, and
    `steer=True`."""

    def __init__(self, folder: StrPath, **policy: Any) -> None:
        super().__init__()
        # Lightning logs steps 49, 99 and so on, which no round interval divides.
        self._session = Session(folder, {"save_on_crossing": True, **policy})
        self._trainer: weakref.ref[Any] | None = None
        self._fit_is_new = False
        self._loaded_step: int | None = None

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
        return self._session.run if self._may_record() else Run(self.save_dir or "")

    def _may_record(self) -> bool:
        if trainer := self._trainer and self._trainer():
            return bool(trainer.is_global_zero)
        if joined := distributed_rank():
            return joined[0] == 0
        # Until then Lightning goes by variables, and takes a lone task of a Slurm job for one of its ranks.
        self._session.rank = 0 if rank_zero_only.rank == 0 else None
        return True

    def log_hyperparams(self, params: Any, *_: Any, **__: Any) -> None:
        self._session.add_config(params)

    def log_graph(self, model: Any, input_array: Any = None) -> None:
        """Finds the trainer. This is the only hook that leads a logger to it, and runs before each fit, validate and
        test."""
        try:
            trainer = model.trainer
        except (AttributeError, RuntimeError):
            return
        self._trainer = weakref.ref(trainer)
        self._fit_is_new = trainer.state.fn == "fit"
        self._loaded_step = _step_of_loaded_checkpoint(trainer)
        if self._fit_is_new and self._may_record():
            self._session.begin_training(self._loaded_step)
        elif self._fit_is_new:
            self._session.monitor_other_rank()
        if self._fit_is_new:
            self._begin_steering(trainer)

    def _begin_steering(self, trainer: Any) -> None:
        controller = self._session.controller
        if checkpoint := getattr(getattr(trainer, "_checkpoint_connector", None), "_loaded_checkpoint", None):
            controller.restore(checkpoint.get(_KNOBS_KEY))
        controller.begin(self._session.open_run, trainer.optimizers, trainer.world_size)
        if controller.is_on:
            others = [callback for callback in trainer.callbacks if not isinstance(callback, _Obeying)]
            # First, so that a checkpoint which another saves at this step has the new knobs.
            trainer.callbacks[:] = [_Obeying(self._session), *others]

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        if not self._may_record():
            return
        trainer = self._trainer and self._trainer()
        if not trainer:
            if self._session.controller.is_on:
                self._session.run._warn_once(_NEEDS_TRAINER)
            self._session.log(metrics, step)
        elif trainer.state.fn != "fit":
            self._session.log(metrics, self._step_outside_fit(trainer), evaluating=True)
        else:
            # Each batch of an evaluation is logged under a counter of its own, which is no training step.
            step = _training_step(trainer) if trainer.evaluating or step is None else step
            if self._fit_is_new:
                self._fit_is_new = False
                self._session.begin_training(total_steps=_total_steps(trainer))
                if step < self._session.highest_step:
                    self._session.resume(max(step - 1, 0))
            self._session.log(metrics, step)

    def log_image(self, key: str, images: Iterable[Any], step: int | None = None, **options: Any) -> None:
        """Logs pictures as `WandbLogger` does, with a list of captions under `caption`."""
        if self._may_record():
            captions = dict(enumerate(options.get("caption") or ()))
            self._log_media(key, [Image(image, captions.get(i)) for i, image in enumerate(images)], step)

    def log_table(
        self, key: str, columns: Any = None, data: Any = None, dataframe: Any = None, step: int | None = None
    ) -> None:
        if self._may_record():
            self._log_media(key, table_of(columns, data, dataframe), step)

    log_text = log_table

    def _log_media(self, key: str, media: Any, step: int | None) -> None:
        # A step that is passed is often `global_step` or the epoch, which the curves do not use.
        if trainer := self._trainer and self._trainer():
            step = _training_step(trainer) if trainer.state.fn == "fit" else self._step_outside_fit(trainer)
        self._session.log_media(key, media, step)

    def _step_outside_fit(self, trainer: Any) -> int:
        if self._loaded_step is not None:
            return max(_training_step(trainer), self._loaded_step)
        # Each phase of a spawned strategy has new processes, whose trainer has forgotten the fit.
        return _training_step(trainer) or self._session.step_after_other_process()

    def after_save_checkpoint(self, checkpoint_callback: Any) -> None:
        folder = str(checkpoint_callback.dirpath)
        trainer = self._trainer and self._trainer()
        if self._may_record() and "://" not in folder:
            step = _last_finished_step(trainer) if trainer else self._session.highest_step
            self._session.run.log_checkpoint(max(step, 0), folder)

    def finalize(self, status: str) -> None:
        if status == "success":
            # The run stays open, since this comes after each of fit, validate and test.
            self._session.end_training()
        elif status != "failed":
            # "finished" is what a Slurm job says as it is requeued.
            self._session.close()
        elif type(error := sys.exc_info()[1]).__name__ == "SIGTERMException":
            # It is a SystemExit with no status, which elsewhere means success.
            self._session.stop("signal 15 (Terminated)")
        else:
            self._session.close(error or RuntimeError("failed"))

    def finish(self) -> None:
        """Ends the run now, rather than when the program exits."""
        self._session.close()


class _Obeying(Callback):
    """Carries out commands, on every rank."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._controller = session.controller
        self._schedule: dict[str, Any] = {}
        """The validation schedule, while it is overridden for one batch."""

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        if trainer.fit_loop._should_accumulate():
            return
        actions = self._controller.poll(_training_step(trainer))
        if "checkpoint" in actions:
            self._save(trainer)
        if "evaluate" in actions and not trainer.enable_validation:
            self._controller.done("evaluate", "the trainer has nothing to validate with")
        elif "evaluate" in actions and not self._schedule:
            now = {"val_check_batch": 1, "check_val_every_n_epoch": None, "_val_check_time_interval": None}
            self._schedule = {name: getattr(trainer, name, None) for name in now}
            vars(trainer).update(now)
        if "stop" in actions:
            # A minimum length is meant to hold back early stopping, not a person.
            trainer.fit_loop.min_epochs = trainer.fit_loop.epoch_loop.min_steps = None
            trainer.should_stop = True

    def on_validation_end(self, trainer: Any, *_: Any) -> None:
        self._restore_schedule(trainer)
        self._controller.done("evaluate")

    def on_train_batch_start(self, trainer: Any, *_: Any) -> None:
        if self._restore_schedule(trainer):
            self._controller.done("evaluate", "the trainer has no batches to validate with")

    def on_save_checkpoint(self, trainer: Any, module: Any, checkpoint: dict[str, Any]) -> None:
        checkpoint[_KNOBS_KEY] = self._controller.knobs

    def on_load_checkpoint(self, trainer: Any, module: Any, checkpoint: dict[str, Any]) -> None:
        # Some strategies load the checkpoint only after the logger has found its trainer.
        self._controller.restore(checkpoint.get(_KNOBS_KEY))

    def _restore_schedule(self, trainer: Any) -> bool:
        schedule, self._schedule = self._schedule, {}
        vars(trainer).update(schedule)
        return bool(schedule)

    def _save(self, trainer: Any) -> None:
        folder = getattr(trainer.checkpoint_callback, "dirpath", None) or f"{self._session.folder}/checkpoints"
        try:
            trainer.save_checkpoint(f"{folder}/asked-step={trainer.global_step}.ckpt")
        except OSError as error:
            # The ranks that had nothing to write wait there.
            trainer.strategy.barrier()
            self._controller.done("checkpoint", error)
            return
        if (run := self._session.open_run) and "://" not in str(folder):
            run.log_checkpoint(_training_step(trainer), folder)
        self._controller.done("checkpoint")


def _training_step(trainer: Any) -> int:
    """The step that Lightning gives its loggers. `global_step` counts each optimizer's steps, and may be a multiple of
    it."""
    return int(trainer.fit_loop.epoch_loop._batches_that_stepped)


def _last_finished_step(trainer: Any) -> int:
    # The count rises after a batch's hooks, and so after a checkpoint that one of them saves.
    progress = trainer.fit_loop.epoch_loop.batch_progress
    is_within_batch = progress.total.completed < progress.total.ready or trainer.validating
    return _training_step(trainer) - (0 if is_within_batch else 1)


def _step_of_loaded_checkpoint(trainer: Any) -> int | None:
    try:
        loops = trainer._checkpoint_connector._loaded_checkpoint["loops"]
        return int(loops["fit_loop"]["epoch_loop.state_dict"]["_batches_that_stepped"])
    except (AttributeError, KeyError):
        return None


def _total_steps(trainer: Any) -> int | None:
    # `max_steps` limits `global_step`, so with several optimizers it is in another unit.
    if trainer.max_steps > 0 and len(trainer.optimizers) > 1 and not trainer.lightning_module.automatic_optimization:
        return None
    limits = [trainer.max_steps]
    if trainer.max_epochs and math.isfinite(trainer.num_training_batches):
        limits.append(trainer.max_epochs * math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches))
    return min((int(limit) for limit in limits if limit > 0), default=None)
