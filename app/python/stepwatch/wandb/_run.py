"""The run that `wandb.init` returns."""

import os
import sys
import tempfile
import time
from collections.abc import Mapping
from types import MappingProxyType, SimpleNamespace
from typing import Any

from .._endings import Ending
from ._logged_values import RunWithValues, record_assigned
from ._options import Settings
from ._unsupported import Nothing

NO_PROJECT = "uncategorized"

module: Any = sys.modules[__name__.rpartition(".")[0]]
"""The stand-in itself, whose `run`, `config` and `summary` follow the current run."""

active_runs: list["Run"] = []
"""The runs that this process has started and not finished, oldest first."""


class Run(RunWithValues):
    """A Stepwatch run that also has the rest of a W&B run's names."""

    resumed = False
    sweep_id: str | None = None
    starting_step = 0

    def __init__(self, folder: str, settings: Settings) -> None:
        super().__init__(folder)
        self.settings = self._settings = settings
        self.id = settings.run_id
        self.project: str = settings.project or NO_PROJECT
        self.entity: str = settings.entity or ""
        self.job_type: str = settings.run_job_type or ""
        self.disabled: bool = settings.mode == "disabled"
        self.offline = not self.disabled
        self.start_time = time.time()
        self._identity = {"id": self.id, "project": settings.project}
        self._is_preempting = False

    @property
    def path(self) -> str:
        return "/".join(part for part in (self.entity, self.project, self.id) if part)

    @property
    def config_static(self) -> Mapping[str, Any]:
        return MappingProxyType(self.config.as_dict())

    @property
    def dir(self) -> str:
        """A folder for the run's own files, made when it is asked for. That of a disabled run is temporary."""
        if self.disabled:
            self.settings.files_dir = self.settings.files_dir or tempfile.mkdtemp(prefix="stepwatch-")
            return str(self.settings.files_dir)
        path = os.path.join(self.folder, "files")
        os.makedirs(path, exist_ok=True)
        return path

    @property
    def url(self) -> str:
        return self.folder

    def get_url(self) -> str:
        return self.url

    def project_name(self) -> str:
        return self.project

    def status(self) -> SimpleNamespace:
        """Nothing is ever waiting to be uploaded."""
        return SimpleNamespace(sync_items_total=0, sync_items_pending=0, sync_time=None)

    def mark_preempting(self) -> None:
        """Says that the scheduler is about to end the job. The run then ends as pre-empted, and can be resumed."""
        self._is_preempting = True

    def log(
        self, data: Mapping[str, Any], step: int | None = None, commit: bool | None = None, sync: bool | None = None
    ) -> None:
        super().log(data, step, commit)

    def _label(self, *_: Any, **__: Any) -> None:
        """Transformers and torchtune call this, for W&B's telemetry."""

    def _end(self, ending: Ending) -> None:
        if module.run is self:
            record_assigned(module.config, self.config)
        super()._end(Ending("stopped", "preempted") if self._is_preempting else ending)
        if self in active_runs:
            active_runs.remove(self)
        if module.run is self:
            module.run = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Nothing(f"run.{name}")


os.register_at_fork(after_in_child=active_runs.clear)
