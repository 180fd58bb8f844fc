"""The run that `wandb.init` returns."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from .._endings import Ending
from .._run import Run as BaseRun
from ._unsupported import Nothing

module: Any = sys.modules[__name__.rpartition(".")[0]]
"""The stand-in itself, whose `run`, `config` and `summary` follow the current run."""


class Run(BaseRun):
    """A Stepwatch run that also has the rest of a W&B run's names."""

    project: str | None = None
    entity: str | None = None
    job_type: str | None = None
    resumed = False
    disabled = False
    offline = True
    sweep_id: str | None = None
    starting_step = 0

    @property
    def dir(self) -> str:
        """A folder for the run's own files, made when it is asked for."""
        path = os.path.join(self.folder, "files")
        os.makedirs(path, exist_ok=True)
        return path

    @property
    def url(self) -> str:
        return self.folder

    def get_url(self) -> str:
        return self.url

    def log(
        self, data: Mapping[str, Any], step: int | None = None, commit: bool | None = None, sync: bool | None = None
    ) -> None:
        super().log(data, step, commit)

    def _label(self, *_: Any, **__: Any) -> None:
        """Transformers and torchtune call this, for W&B's telemetry."""

    def _end(self, ending: Ending) -> None:
        super()._end(ending)
        if module.run is self:
            module.run = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Nothing(f"run.{name}")
