"""For Hugging Face Transformers: `Trainer(..., callbacks=[StepwatchCallback(save_interval=100)])`."""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from ._run import StrPath
from ._session import Session

__all__ = ["StepwatchCallback"]

_KNOBS_KEY = "stepwatch_knobs"
_ASKED_MARK = "asked_through_stepwatch"


class StepwatchCallback(TrainerCallback):
    """Records what the trainer logs into `folder`, by default its `output_dir`. Takes the options of `stepwatch.init`.

    With `steer=True` it takes commands. It sets `control` only after a broadcast: logging, saving and evaluating gather
    across ranks, so asking for one on a single rank would hang them all.
    """

    def __init__(self, folder: StrPath | None = None, **policy: Any) -> None:
        # A checkpoint's config.json is the model's own.
        self._session = Session(folder, {"save_on_crossing": True, "config_fname": "training_config.json", **policy})
        self._folder = self._session.folder
        self._trial = ""
        self._limit: _SaveLimit | None = None

    def on_train_begin(
        self, args: Any, state: Any, control: Any, model: Any = None, optimizer: Any = None, **_: Any
    ) -> None:
        self._trial = _trial_folder(self._folder or args.output_dir) if state.is_hyper_param_search else ""
        if self._records(args, state):
            self._session.add_config(args.to_dict())  # This form hides access tokens.
            if hasattr(getattr(model, "config", None), "to_dict"):
                self._session.add_config({"model": model.config.to_dict()})
            if state.trial_params:
                self._session.add_config({"trial": state.trial_params})
            self._session.begin_training(state.global_step, state.max_steps)
        else:
            self._session.monitor_other_rank()
        if self._limit:
            self._limit.restore()
        self._limit = _SaveLimit(args, os.path.join(args.output_dir, self._trial))
        controller = self._session.controller
        controller.restore(getattr(state, "stateful_callbacks", {}).get(_KNOBS_KEY))
        controller.begin(self._session.open_run, [optimizer], getattr(args, "world_size", 1))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        controller = self._session.controller
        if not controller.is_on:
            return
        actions = controller.poll(state.global_step)
        # The trainer writes this into each checkpoint's trainer_state.json.
        state.stateful_callbacks[_KNOBS_KEY] = controller.knobs
        if "evaluate" in actions and not _can_evaluate():
            controller.done("evaluate", "the trainer has no eval_dataset")
        control.should_evaluate |= controller.owes("evaluate")
        control.should_training_stop |= "stop" in actions
        self._ask_for_checkpoint(state, control)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Under `save_strategy="best"` an evaluation clears the request to save, so it is repeated until it is met.
        self._ask_for_checkpoint(state, control)

    def _ask_for_checkpoint(self, state: Any, control: Any) -> None:
        if self._session.controller.owes("checkpoint") and self._limit and not control.should_save:
            self._limit.expect_asked(state.global_step)
            control.should_save = True

    def on_evaluate(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._session.controller.done("evaluate")

    def on_log(self, args: Any, state: Any, control: Any, logs: Mapping[str, Any] | None = None, **_: Any) -> None:
        if logs and self._records(args, state):
            named = {_grouped(name): value for name, value in logs.items()}
            self._session.log(named, state.global_step, evaluating=True)

    def on_predict(self, args: Any, state: Any, control: Any, metrics: Mapping[str, Any], **_: Any) -> None:
        self.on_log(args, state, control, metrics)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        path = os.path.join(args.output_dir, self._trial, f"checkpoint-{state.global_step}")
        if self._records(args, state) and os.path.isdir(path):
            self._session.run.log_checkpoint(state.global_step, path)
        if self._limit:
            self._limit.note_saved(state.global_step)
        self._session.controller.done("checkpoint")

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._limit:
            self._limit.restore()
        # The run stays open, since `evaluate` and `predict` often follow.
        self._session.end_training(_why_stopped(args, state))

    def finish(self) -> None:
        """Ends the run now, rather than when the program exits."""
        self._session.close()

    def _records(self, args: Any, state: Any) -> bool:
        trial = self._trial if state.is_hyper_param_search else ""
        self._session.move_to(os.path.abspath(os.path.join(self._folder or args.output_dir, trial)))
        return bool(state.is_world_process_zero)


class _SaveLimit:
    """Raises `save_total_limit` by the number of requested checkpoints, so that none of them evicts a scheduled one.
    They keep the trainer's naming, so that a resume finds them, and are deleted when they are the oldest."""

    def __init__(self, args: Any, folder: str) -> None:
        self._args = args
        self._folder = folder
        self._given: int | None = args.save_total_limit
        self._expected: int | None = None
        self._raise()

    def expect_asked(self, step: int) -> None:
        self._expected = step
        self._raise()

    def note_saved(self, step: int) -> None:
        if step == self._expected and self._args.should_save:
            with contextlib.suppress(OSError):  # The next scheduled one then takes its place.
                Path(self._folder, f"checkpoint-{step}", _ASKED_MARK).touch()
        self._expected = None
        self._raise()

    def restore(self) -> None:
        self._args.save_total_limit = self._given

    def _raise(self) -> None:
        if not self._given or self._given < 0 or not self._args.should_save:
            return
        asked = len(list(Path(self._folder).glob(f"checkpoint-*/{_ASKED_MARK}"))) + (self._expected is not None)
        # With a limit of 1, the trainer keeps the best one as well as the newest.
        least = 2 if asked and self._args.metric_for_best_model else 1
        self._args.save_total_limit = max(self._given, least) + asked


def _callers() -> Iterator[tuple[Any, Any]]:
    """Yields the trainer and the local variables of each of its calls on the stack, since it tells callbacks too
    little."""
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        if hasattr(trainer := frame.f_locals.get("self"), "_get_output_dir"):
            yield trainer, frame.f_locals


def _why_stopped(args: Any, state: Any) -> str:
    """Empty if training reached its last step or its last epoch, or if early stopping ended it."""
    if state.global_step >= state.max_steps or (state.epoch or 0) >= state.num_train_epochs:
        return ""
    callbacks = [callback for trainer, _ in _callers() for callback in trainer.callback_handler.callbacks]
    stoppers = [callback for callback in callbacks if hasattr(callback, "early_stopping_patience_counter")]
    if any(each.early_stopping_patience_counter >= each.early_stopping_patience for each in stoppers):
        return ""
    place = f"after step {state.global_step:,} of {state.max_steps:,}"
    # On SIGTERM, `enable_jit_checkpoint` makes the trainer save a checkpoint, finish its step and leave its loop.
    steps = (state.global_step - 1, state.global_step)
    has_saved = any(Path(args.output_dir, f"checkpoint-{step}").is_dir() for step in steps)
    if has_saved and getattr(args, "enable_jit_checkpoint", False):
        return f"it was pre-empted {place}"
    return f"a callback asked it to stop {place}"


def _can_evaluate() -> bool:
    return any(trainer.eval_dataset is not None for trainer, _ in _callers())


def _trial_folder(parent: str) -> str:
    """The folder in which the trainer saves this trial's checkpoints."""
    for trainer, variables in _callers():
        if variables.get("trial") is not None:
            return str(os.path.relpath(trainer._get_output_dir(variables["trial"]), trainer.args.output_dir))
    names = (f"run-{number}" for number in itertools.count())
    return next(name for name in names if not os.path.exists(os.path.join(parent, name, ".stepwatch")))


def _grouped(name: str) -> str:
    """The name that Transformers gives a metric in TensorBoard and W&B."""
    group, _, rest = name.partition("_")
    return f"{group}/{rest}" if group in ("eval", "test") and rest else f"train/{name}"
