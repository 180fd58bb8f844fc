"""For OLMo-core: import these two callbacks from here in place of `olmo_core.train.callbacks`."""

import atexit
import math
import re
import threading
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, ClassVar, cast

from olmo_core.data import NumpyDataLoaderBase
from olmo_core.distributed.utils import get_rank, get_world_size
from olmo_core.io import is_url
from olmo_core.train import callbacks as stock

from ._controller import SteeringController
from ._endings import Ending, ending_of
from ._opening import TRIAL_RANK, init, local_folder, start_recording
from ._rank_monitor import follow
from ._recorder import warn
from ._run import Run
from ._uploads import Uploader
from ._values import plain_config

__all__ = ["ConfigSaverCallback", "MetricSaverCallback"]

_LOSS_NAME = "train/CE loss"
_BAD_LOSS = re.compile(r"(nan|-?inf) loss encountered at step (\d+)")
# Metrics and finished checkpoints arrive on the trainer's other threads. Not a field, since callbacks are copied.
_lock = threading.RLock()


@dataclass
class MetricSaverCallback(stock.MetricSaverCallback):
    """The stock callback's options and files, with a journal, and a policy that can be changed during the run."""

    # After a stock config saver, which refuses to write a file that the recorder has already written.
    priority: ClassVar[int] = -1

    history_interval: int | None = 1
    """Add to the journal every so many steps; `None` for never."""

    metrics_to_exclude: list[str] | None = None
    """Globs for the metrics to leave out, whatever `metrics_to_capture` says."""

    provenance: bool = True
    """Record the command, the code and the packages."""

    steer: bool = False
    """Take the commands `checkpoint`, `evaluate`, `stop` and `lr_scale`."""

    actions: list[str] | None = None
    knobs: dict[str, list[float]] | None = None
    """`actions` and `knobs` choose among those commands, or give `lr_scale` other bounds."""

    # Without annotations these are no fields, and so stay out of the trainer's saved config.
    _run = cast("Run | None", None)
    _uploader = cast("Uploader | None", None)
    _failure = cast("BaseException | None", None)
    _closed = False
    _controller = cast("SteeringController", None)
    _asked_checkpoint = cast("int | None", None)

    def __post_init__(self) -> None:
        init(".", **self._options(), rank=TRIAL_RANK)
        self._controller = SteeringController(self.steer, self.actions, self.knobs)

    def state_dict(self) -> dict[str, Any]:
        return {"knobs": knobs} if (knobs := self._controller.knobs) else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._controller.restore(state_dict.get("knobs"))

    def pre_train(self) -> None:
        self._closed = False
        self._failure = None
        if run := self._opened():
            run.update(total_steps=self.trainer.max_steps, **self._checkpoint_contents())
        elif not is_url(self.trainer.save_folder):
            folder = local_folder(self.trainer.save_folder)
            follow(None, lambda: folder)
        module = self.trainer.train_module
        # A pipeline has an optimizer for each of its stages.
        self._controller.begin(run, getattr(module, "optimizers", [getattr(module, "optim", None)]), get_world_size())

    def post_step(self) -> None:
        actions = self._controller.poll(self.step)
        if "checkpoint" in actions:
            self._save_checkpoint()
        if "evaluate" in actions:
            self._evaluate()
        if "stop" in actions:
            # On rank 0 alone, this would let the ranks leave at different steps.
            self.trainer.cancel_run("asked to stop through Stepwatch", no_sync=True)

    def post_train(self) -> None:
        # The checkpointer has saved the last step by now.
        self._controller.done("checkpoint")
        self._controller.end()

    def _callbacks_of(self, kind: Any) -> list[Any]:
        return [callback for callback in self.trainer.callbacks.values() if isinstance(callback, kind)]

    def _save_checkpoint(self) -> None:
        """Saves through the checkpointer, but outside its lists of checkpoints to rotate and remove."""
        savers = [saver for saver in self._callbacks_of(stock.CheckpointerCallback) if saver.enabled]
        if not savers:
            self._controller.done("checkpoint", "the trainer has no checkpointer")
            return
        saver = savers[0]
        self._asked_checkpoint = self.step
        if saver._latest_checkpoint_step != self.step:
            saver._save_checkpoint()
            return
        saver._await_last_checkpoint()
        if saver._latest_checkpoint_path in saver._ephemeral_checkpoints:
            saver._ephemeral_checkpoints.remove(saver._latest_checkpoint_path)
        self._controller.done("checkpoint")

    def _evaluate(self) -> None:
        evaluators = self._callbacks_of(stock.EvaluatorCallback)
        for each in evaluators:
            is_due = self.step % (each.eval_interval or math.inf) == 0 or self.step in (each.fixed_steps or ())
            if self.step <= 1 or not is_due:
                each.perform_eval()
        self._controller.done("evaluate", None if evaluators else "the trainer has no evaluator")

    def log_metrics(self, step: int, metrics: dict[str, float]) -> None:
        with _lock:
            run = self._opened()
            if run is None or step < self._metrics_step:
                return
            self._metrics_step: int = step
            run.log(metrics, step)
            if self.enabled:  # For the stock `metrics` property.
                kept = {name: value for name, value in metrics.items() if self._captures(name)}
                self._metrics: dict[str, float] | None = {**(self.metrics or {}), **kept}

    def _captures(self, name: str) -> bool:
        patterns = ["*"] if self.metrics_to_capture is None else self.metrics_to_capture
        excluded = self.metrics_to_exclude or ()
        return any(fnmatch(name, glob) for glob in patterns) and not any(fnmatch(name, glob) for glob in excluded)

    def post_checkpoint_saved(self, path: Any) -> None:
        if run := self._opened():
            # An asynchronous save ends some steps after the one that it holds.
            named = re.search(r"step(\d+)$", str(path))
            step = int(named[1]) if named else self.step
            run.update(**self._checkpoint_contents())
            run.log_checkpoint(step, None if is_url(path) else path)
            if step >= (self._asked_checkpoint or math.inf):
                self._controller.done("checkpoint")

    def on_error(self, exc: BaseException) -> None:
        self._failure = exc

    def close(self) -> None:
        with _lock:
            run = self._run
            if run is None:
                return
            # An error among the last steps' metrics comes after `on_error` has had its turn.
            error = self._failure or getattr(self.trainer, "_error", None) or run._uncaught_error()
            while type(error) is RuntimeError and error.__cause__:
                error = error.__cause__
            # The trainer raises for such a loss before any callback sees it.
            if bad := _BAD_LOSS.fullmatch(str(error)):
                run.log({_LOSS_NAME: float(bad[1])}, max(int(bad[2]), self._metrics_step))
            self._run, self._closed, self._metrics, self._metrics_step = None, True, None, 0
        atexit.unregister(self.close)
        if error is None and self._controller.has_stopped:
            run._end(Ending("stopped"))
        elif error is None and self.trainer.is_canceled:
            run._end(Ending("stopped", getattr(self.trainer, "_cancel_reason", None) or "canceled"))
        else:
            # A hard stop is intended, whereas an exit in the middle of training is not.
            run._end(ending_of(error)._replace(asked=error is None))
        if self._uploader:
            self._uploader.close()
            self._uploader = None

    def _options(self) -> dict[str, Any]:
        policy = ("metrics_to_capture", "metrics_to_exclude", "save_interval", "fixed_steps", "history_interval")
        names = (*policy, "enabled", "provenance", "step_metrics_fname", "final_metrics_fname")
        return {name: getattr(self, name) for name in names}

    def _config_saver(self) -> Any:
        return next(iter(self._callbacks_of(stock.ConfigSaverCallback)), None)

    def _checkpoint_contents(self) -> dict[str, Any]:
        saver, loader = self._config_saver(), self.trainer.data_loader
        if saver is None:
            return {}
        return {
            "config": None if saver.config is None else plain_config(saver.config, strict=False),
            "data_paths": loader.dataset.paths if isinstance(loader, NumpyDataLoaderBase) else None,
        }

    def _opened(self) -> Run | None:
        """The checkpointer's `pre_train` can save, and so call back, before ours has run."""
        with _lock:
            if self._run is not None or self._closed or get_rank() != 0:
                return self._run
            trainer, options = self.trainer, self._options()
            if saver := self._config_saver():
                options["config_fname"] = saver.fname
                options["data_paths_fname"] = saver.data_paths_fname or "data_paths.txt"
                options["save_data_paths"] = saver.save_data_paths
            folder = trainer.save_folder
            if is_url(folder):
                folder = Path(trainer.work_dir) / "stepwatch"
                warn(f"{trainer.save_folder} is not a local folder, so watch and steer this run in {folder}")
                self._uploader = Uploader(folder, self.step_metrics_fname, self.final_metrics_fname, trainer.write_file)
            self._metrics_step = self.step
            run = Run(local_folder(folder))
            run.update(**self._checkpoint_contents())
            start_recording(run, {**options, "continue_olmo_saver": True}, self.step or None, rank=0)
            self._run = run
            atexit.register(self.close)
            return self._run


@dataclass
class ConfigSaverCallback(stock.ConfigSaverCallback):
    """The stock callback, but a config is checked when it is set, and may hold paths and dataclasses."""

    @property
    def config(self) -> dict[str, Any] | None:
        return cast("dict[str, Any] | None", self._config)

    @config.setter
    def config(self, config: Any) -> None:
        # The stock setter hands it to the W&B, Comet and Beaker callbacks that have none.
        stock.ConfigSaverCallback.config.fset(self, None if config is None else plain_config(config))
        if run := self._recording():
            run.update(config=self.config)

    def post_checkpoint_saved(self, path: Any) -> None:
        if is_url(path) or self._recording() is None:
            super().post_checkpoint_saved(path)

    def _recording(self) -> Run | None:
        return next((c._run for c in self.trainer.callbacks.values() if isinstance(c, MetricSaverCallback)), None)
