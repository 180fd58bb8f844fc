"""For Composer: `Trainer(..., loggers=[StepwatchLogger("runs/a", save_interval=100)])`."""

from collections.abc import Mapping, Sequence
from typing import Any

from composer.loggers import LoggerDestination
from composer.utils import dist

from ._media import Image, Table
from ._run import StrPath
from ._session import Session

__all__ = ["StepwatchLogger"]


class StepwatchLogger(LoggerDestination):
    """Records into `folder` until the trainer is closed. Takes the options of `stepwatch.init`."""

    def __init__(self, folder: StrPath, **policy: Any) -> None:
        super().__init__()
        self._session = Session(folder, policy)
        self._loaded = False
        self._early: dict[str, Any] = {}

    def log_hyperparameters(self, hyperparameters: Mapping[str, Any]) -> None:
        self._session.add_config(hyperparameters)

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        if dist.get_global_rank() != 0:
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
        """Masks are left out. The channels are told by the shape."""
        if dist.get_global_rank() == 0:
            is_one = not isinstance(images, Sequence) and images.ndim < 4
            self._session.log_media(name, [Image(image) for image in ([images] if is_one else images)], step)

    def log_table(self, columns: Any, rows: Any, name: str = "Table", step: int | None = None) -> None:
        if dist.get_global_rank() == 0:
            self._session.log_media(name, Table(columns, rows), step)

    def after_load(self, state: Any, logger: Any) -> None:
        self._loaded = True
        # No resume yet: a checkpoint may be loaded only to be evaluated.
        if early := self._early:
            self._early = {}
            self.log_metrics(early, int(state.timestamp.batch))

    def fit_start(self, state: Any, logger: Any) -> None:
        if dist.get_global_rank() == 0:
            self._session.begin_training(int(state.timestamp.batch), _total_batches(state))

    def fit_end(self, state: Any, logger: Any) -> None:
        self._session.end_training()

    def post_close(self) -> None:
        # Not in `close`, where other callbacks may still log.
        self._session.close()
        self._loaded = False


def _total_batches(state: Any) -> int | None:
    duration = state.max_duration
    if duration is not None and duration.unit.value == "ba":
        return int(duration.value)
    if duration is not None and duration.unit.value == "ep" and state.dataloader_len is not None:
        return int(duration.value) * int(state.dataloader_len)
    return None
