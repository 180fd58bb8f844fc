"""For Composer: `Trainer(..., loggers=[StepwatchLogger("runs/a", save_interval=100)])`."""

from collections.abc import Mapping, Sequence
from typing import Any

from composer.callbacks import CheckpointSaver
from composer.core import Event
from composer.loggers import LoggerDestination
from composer.utils import dist

from ._media import Image, Table
from ._run import StrPath
from ._session import Session

__all__ = ["StepwatchLogger"]


class StepwatchLogger(LoggerDestination):
    """Records into `folder` until the trainer is closed. Takes the options of `stepwatch.init`, and `steer=True`."""

    def __init__(self, folder: StrPath, **policy: Any) -> None:
        super().__init__()
        self._session = Session(folder, policy)
        self._loaded = False
        self._early: dict[str, Any] = {}
        self._set_aside: list[tuple[Any, str, Any]] = []
        """The settings that are overridden for one batch: their owner, the attribute, and its original value."""

    def state_dict(self) -> dict[str, Any]:
        return {"knobs": knobs} if (knobs := self._session.controller.knobs) else {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._session.controller.restore(state.get("knobs"))

    def log_hyperparameters(self, hyperparameters: Mapping[str, Any]) -> None:
        self._session.add_config(hyperparameters)

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        if not _is_first_rank():
            return
        if self._loaded:
            self._session.log(metrics, step or 0, evaluating=True)
        else:
            # Until the checkpoint is loaded the step reads 0.
            self._early.update(metrics)

    def log_images(
        self,
        images: Any,
        name: str = "Images",
        channels_last: bool = False,
        step: int | None = None,
        *_: Any,
        **__: Any,
    ) -> None:
        """Logs pictures. Masks are ignored, and the channel order is inferred from the shape."""
        if _is_first_rank():
            is_one = not isinstance(images, Sequence) and images.ndim < 4
            self._session.log_media(name, [Image(image) for image in ([images] if is_one else images)], step)

    def log_table(self, columns: Any, rows: Any, name: str = "Table", step: int | None = None) -> None:
        if _is_first_rank():
            self._session.log_media(name, Table(columns, rows), step)

    def after_load(self, state: Any, logger: Any) -> None:
        self._loaded = True
        # No resume yet: a checkpoint may be loaded only to be evaluated.
        if early := self._early:
            self._early = {}
            self.log_metrics(early, int(state.timestamp.batch))

    def fit_start(self, state: Any, logger: Any) -> None:
        if _is_first_rank():
            self._session.begin_training(int(state.timestamp.batch), _total_batches(state))
        else:
            self._session.monitor_other_rank()
        self._session.controller.begin(self._session.open_run, state.optimizers, dist.get_world_size())

    def batch_end(self, state: Any, logger: Any) -> None:
        actions = self._session.controller.poll(int(state.timestamp.batch))
        if "checkpoint" in actions:
            savers = [callback for callback in state.callbacks if isinstance(callback, CheckpointSaver)]
            for saver in savers:
                self._keep_out_of_rotation(saver, state)
            self._make_due("checkpoint", savers, "save_interval", "the trainer has no save_folder")
        if "evaluate" in actions:
            self._make_due("evaluate", state.evaluators, "eval_interval", "the trainer has no eval_dataloader")
        if "stop" in actions:
            state.stop_training()

    # Savers run after loggers, so only the event after theirs shows that the work is done.
    def before_dataloader(self, state: Any, logger: Any) -> None:
        self._report_work()

    def epoch_end(self, state: Any, logger: Any) -> None:
        self._report_work()

    def fit_end(self, state: Any, logger: Any) -> None:
        self._report_work()
        self._session.end_training()

    def _make_due(self, action: str, owners: Sequence[Any], interval: str, lack: str) -> None:
        if not owners:
            self._session.controller.done(action, lack)
        for owner in owners:
            self._replace(owner, interval, lambda state, event: True)

    def _keep_out_of_rotation(self, saver: Any, state: Any) -> None:
        """Gives the saver a separate list to rotate, unless its schedule saves at this batch anyway."""
        if saver.num_checkpoints_to_keep > 0 and not saver.save_interval(state, Event.BATCH_CHECKPOINT):
            self._replace(saver, "saved_checkpoints", [])

    def _replace(self, owner: Any, name: str, value: Any) -> None:
        self._set_aside.append((owner, name, getattr(owner, name)))
        setattr(owner, name, value)

    def _report_work(self) -> None:
        while self._set_aside:
            setattr(*self._set_aside.pop())
        for action in ("evaluate", "checkpoint"):
            self._session.controller.done(action)

    def post_close(self) -> None:
        # This is not done in `close`, where other callbacks may still log.
        self._session.close()
        self._loaded = False


def _is_first_rank() -> bool:
    # Composer trusts RANK even without a distributed job, as when the variable holds a LoRA rank.
    return bool(dist.get_world_size() == 1 or dist.get_global_rank() == 0)


def _total_batches(state: Any) -> int | None:
    duration = state.max_duration
    if duration is not None and duration.unit.value == "ba":
        return int(duration.value)
    if duration is not None and duration.unit.value == "ep" and state.dataloader_len is not None:
        return int(duration.value) * int(state.dataloader_len)
    return None
