"""W&B's callbacks for Keras and Stable-Baselines3. Each class is made when it is asked for, since its base class is the
framework's."""

import functools
import glob
import importlib
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from .._values import as_number
from ._run import module


@functools.cache
def _keras_metrics_logger() -> type:
    base: Any = importlib.import_module("keras").callbacks.Callback

    class WandbMetricsLogger(base):  # type: ignore[misc]
        def __init__(self, log_freq: int | str = "epoch", initial_global_step: int = 0) -> None:
            super().__init__()
            self._run = module._current("keras.WandbMetricsLogger")
            self._every = 1 if log_freq == "batch" else log_freq if isinstance(log_freq, int) else 0
            self._batches = 0
            self._run.define_metric("epoch/*", step_metric="epoch/epoch")
            if self._every:
                self._run.define_metric("batch/*", step_metric="batch/batch_step")

        def on_epoch_end(self, epoch: int, logs: Mapping[str, Any] | None = None) -> None:
            self._report("epoch", {**(logs or {}), "epoch": epoch})

        def on_train_batch_end(self, batch: int, logs: Mapping[str, Any] | None = None) -> None:
            if self._every and batch % self._every == 0:
                self._report("batch", {**(logs or {}), "batch_step": self._batches})
                self._batches += self._every

        def _report(self, prefix: str, values: Mapping[str, Any]) -> None:
            optimizer = self.model.optimizer
            rate = getattr(optimizer, "learning_rate", None)
            rate = as_number(rate(optimizer.iterations) if callable(rate) else rate)
            self._run.log({f"{prefix}/{name}": value for name, value in {**values, "learning_rate": rate}.items()})

    return WandbMetricsLogger


@functools.cache
def _keras_callback() -> type:
    base: Any = importlib.import_module("keras").callbacks.Callback

    class WandbCallback(base):  # type: ignore[misc]
        """The older callback, which logs each epoch's metrics under their own names."""

        def __init__(self, *_: Any, **__: Any) -> None:
            super().__init__()
            self._run = module._current("keras.WandbCallback")

        def on_epoch_end(self, epoch: int, logs: Mapping[str, Any] | None = None) -> None:
            self._run.log({**(logs or {}), "epoch": epoch})

    return WandbCallback


@functools.cache
def _keras_checkpoint() -> type:
    base: Any = importlib.import_module("keras").callbacks.ModelCheckpoint

    class WandbModelCheckpoint(base):  # type: ignore[misc]
        def on_train_end(self, logs: Any = None) -> None:
            super().on_train_end(logs)
            # Keras fills in the epoch and the metrics where the path has braces.
            for path in glob.glob(re.sub(r"{.*?}", "*", glob.escape(str(self.filepath)))):
                module.log_model(path)

    return WandbModelCheckpoint


@functools.cache
def _sb3_callback() -> type:
    base: Any = importlib.import_module("stable_baselines3.common.callbacks").BaseCallback

    class WandbCallback(base):  # type: ignore[misc]
        """Records the config and saves the model. As in W&B, the metrics come by way of `sync_tensorboard`."""

        def __init__(
            self,
            verbose: int = 0,
            model_save_path: str | None = None,
            model_save_freq: int = 0,
            gradient_save_freq: int = 0,
            log: str | None = "all",
        ) -> None:
            super().__init__(verbose)
            self._run = module._current("integration.sb3.WandbCallback")
            self.model_save_path, self.model_save_freq = model_save_path, model_save_freq
            self.gradient_save_freq, self.log = gradient_save_freq, log
            self.path = None if model_save_path is None else os.path.join(model_save_path, "model.zip")

        def _init_callback(self) -> None:
            settings = {key: v if type(v) in (float, int, str) else str(v) for key, v in vars(self.model).items()}
            self._run.config.setdefaults({"algo": type(self.model).__name__, **settings})
            if self.gradient_save_freq > 0:
                module.watch(self.model.policy, log_freq=self.gradient_save_freq, log=self.log)

        def _on_step(self) -> bool:
            if self.model_save_freq > 0 and self.n_calls % self.model_save_freq == 0:
                self.save_model()
            return True

        def _on_training_end(self) -> None:
            self.save_model()

        def save_model(self) -> None:
            if self.path is not None:
                os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
                self.model.save(self.path)
                self._run.save(self.path, base_path=self.model_save_path)

    return WandbCallback


INTEGRATIONS: dict[tuple[str, str], Callable[[], type]] = {
    ("keras", "WandbMetricsLogger"): _keras_metrics_logger,
    ("keras", "WandbCallback"): _keras_callback,
    ("keras", "WandbModelCheckpoint"): _keras_checkpoint,
    ("sb3", "WandbCallback"): _sb3_callback,
}
