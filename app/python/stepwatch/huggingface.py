"""For Hugging Face Transformers: `Trainer(..., callbacks=[StepwatchCallback(save_interval=100)])`."""

import os
from collections.abc import Mapping
from typing import Any

from transformers import TrainerCallback

from ._run import StrPath
from ._session import Session

__all__ = ["StepwatchCallback"]


class StepwatchCallback(TrainerCallback):
    """Records what the trainer logs into `folder`, by default its `output_dir`. Takes the options of `stepwatch.init`.

    It never touches `control`: logging gathers across ranks, so asking for it on one rank would hang them all.
    """

    def __init__(self, folder: StrPath | None = None, **policy: Any) -> None:
        # A checkpoint's config.json is the model's own.
        self._session = Session(folder, {"save_on_crossing": True, "config_fname": "training_config.json", **policy})

    def on_train_begin(self, args: Any, state: Any, control: Any, model: Any = None, **_: Any) -> None:
        if self._records(args, state):
            self._session.add_config(args.to_dict())  # This form hides access tokens.
            if hasattr(getattr(model, "config", None), "to_dict"):
                self._session.add_config({"model": model.config.to_dict()})
            self._session.begin_training(state.global_step, state.max_steps)

    def on_log(self, args: Any, state: Any, control: Any, logs: Mapping[str, Any] | None = None, **_: Any) -> None:
        if logs and self._records(args, state):
            self._session.log({_grouped(name): value for name, value in logs.items()}, state.global_step)

    def on_predict(self, args: Any, state: Any, control: Any, metrics: Mapping[str, Any], **_: Any) -> None:
        self.on_log(args, state, control, metrics)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        path = os.path.join(args.output_dir, f"checkpoint-{state.global_step}")
        if self._records(args, state) and os.path.isdir(path):
            self._session.run.log_checkpoint(state.global_step, path)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The run stays open, since `evaluate` and `predict` often follow.
        self._session.end_training()

    def finish(self) -> None:
        """Ends the run now, rather than when the program exits."""
        self._session.close()

    def _records(self, args: Any, state: Any) -> bool:
        self._session.folder = self._session.folder or os.path.abspath(args.output_dir)
        return bool(state.is_world_process_zero)


def _grouped(name: str) -> str:
    """The name that Transformers gives a metric in TensorBoard and W&B."""
    group, _, rest = name.partition("_")
    return f"{group}/{rest}" if group in ("eval", "test") and rest else f"train/{name}"
