"""The run that `wandb.init` returns."""

import enum
import functools
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from types import MappingProxyType, SimpleNamespace
from typing import Any

from .. import _opening
from .._endings import Ending
from .._values import control_line
from ._errors import UsageError
from ._logged_values import RunWithValues, record_assigned
from ._options import Settings
from ._shared_step import HAS_WORKERS, STEP, SharedStep
from ._unsupported import Nothing

NO_PROJECT = "uncategorized"
# The kinds of control lines that `define_metric` sends, which hold for a guest's points too.
_DEFINITIONS = ("axis", "goal")

module: Any = sys.modules[__name__.rpartition(".")[0]]
"""The stand-in itself, whose `run`, `config` and `summary` follow the current run."""

active_runs: list["Run"] = []
"""The runs that this process has started and not finished, oldest first."""

# By their keys, the active runs and the copies of other processes' runs.
_runs_by_key: dict[str, "Run"] = {}


class AlertLevel(enum.Enum):
    INFO = "INFO"
    WARN = "WARN"
    ERROR = "ERROR"


class Run(RunWithValues):
    """A Stepwatch run that also has the rest of a W&B run's names.

    A forked or unpickled copy joins the run as a guest, when it first has something to record.
    """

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
        self._is_copy = False
        self._key = os.urandom(8).hex()
        self._shared_step = SharedStep()
        self._alerted_at: dict[str, float] = {}
        # The options for the recorder of a copy; None if copies are to record nothing.
        self._guest_options: dict[str, Any] | None = None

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
        shared = self._shared_step.cells
        if not self._is_copy and not shared[HAS_WORKERS]:
            self._log(data, step, commit)
            shared[STEP] = self._steps.current
            return
        # Starting a recorder takes a while, and must not keep the other processes waiting.
        self._listener_for_log()
        with self._lock, self._shared_step.turn(self._steps):
            self._log(data, step, commit)
        # A pool kills its workers as soon as they have returned their results.
        if self._is_copy and self._media:
            self._media.wait()

    def alert(self, title: str, text: str = "", level: Any = None, wait_duration: Any = None) -> None:
        """Notes an alert on the run's charts, unless one with that title came less than `wait_duration` ago."""
        seconds = wait_duration.total_seconds() if hasattr(wait_duration, "total_seconds") else wait_duration or 60
        title, now = str(title)[:1000] or "alert", time.monotonic()
        if now - self._alerted_at.get(title, -float("inf")) >= seconds and self._listener_for_log():
            self._alerted_at[title] = now
            self._send(control_line("alert", step=self.step, title=title, text=str(text)[:4096]))

    def watch(
        self,
        models: Any,
        criterion: Any = None,
        log: str | None = "gradients",
        log_freq: int = 100,
        idx: int | None = None,
        log_graph: bool = False,
    ) -> None:
        """Logs the norms of each layer, as `stepwatch.torch.watch` does, unless `log` is None."""
        if log not in ("gradients", "parameters", "all", None):
            raise UsageError(f"log: use 'gradients', 'parameters', 'all' or None, not {log!r}")
        torch = sys.modules.get("torch")
        for model in _listed(models):
            if torch is None or not isinstance(model, torch.nn.Module):
                self._warn_once(f"watch takes torch modules, so it does nothing for this {type(model).__name__}")
            elif log is not None and log_freq > 0:
                from ..torch import watch

                self.unwatch(model)
                watch(self, model, every=log_freq)

    def unwatch(self, models: Any = None) -> None:
        if watching := sys.modules.get("stepwatch._layer_watch"):
            watching.unwatch(self, None if models is None else _listed(models))

    def __reduce__(self) -> tuple[Any, ...]:
        state = {**self.__getstate__(), "_guest_options": self._options_for_copy(), "_why_ignored": self._why_ignored}
        return _attach, (state, self._definitions_declared())

    def _activate(self, options: Mapping[str, Any]) -> None:
        self._guest_options = {**options, "join": "always", "provenance": False}
        _runs_by_key[self._key] = self
        active_runs.append(self)

    def _options_for_copy(self) -> dict[str, Any] | None:
        return None if self._recorder and self._recorder.is_left_out else self._guest_options

    def _definitions_declared(self) -> dict[str, bytes]:
        return {kind: line for kind, line in list(self._declared.items()) if kind.startswith(_DEFINITIONS)}

    def _disown(self) -> None:
        self._guest_options, why_ignored = self._options_for_copy(), self._why_ignored
        super()._disown()
        self._why_ignored = why_ignored
        self._become_copy()

    def _become_copy(self) -> None:
        """Forgets what the run's own process records, so that a guest records only what it is told."""
        self._is_copy, self._media, self._resume_step = True, None, None
        self._declared, self._steps._held = self._definitions_declared(), None
        vars(self._summary).update(_set={}, _wanted={}, _tallies={})
        self._start_on_first_log = None
        if self._guest_options is not None and not self._why_ignored:
            self._start_on_first_log = functools.partial(_opening.start_recording, self, self._guest_options, None, 0)

    def _declare(self, kind: str, lines: bytes) -> None:
        super()._declare(kind, lines)
        if self._is_copy and not kind.startswith(_DEFINITIONS):
            self._listener_for_log()

    def _label(self, *_: Any, **__: Any) -> None:
        """Transformers and torchtune call this, for W&B's telemetry."""

    def _end(self, ending: Ending) -> None:
        if module.run is self:
            record_assigned(module.config, self.config)
        super()._end(Ending("stopped", "preempted") if self._is_preempting else ending)
        _runs_by_key.pop(self._key, None)
        if self in active_runs:
            active_runs.remove(self)
        if module.run is self:
            module.run = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Nothing(f"run.{name}")


def _listed(models: Any) -> list[Any]:
    return list(models) if isinstance(models, list | tuple) else [models]


def _attach(state: dict[str, Any], definitions: dict[str, bytes]) -> Run:
    """Unpickles a run. A process has one copy of it, however many tasks bring it."""
    if (run := _runs_by_key.get(state["_key"])) is None:
        run = _runs_by_key[state["_key"]] = Run.__new__(Run)
        run.__setstate__(state)
        run._declared = definitions
        run._become_copy()
    return run


def _become_copies() -> None:
    active_runs.clear()
    for run in _runs_by_key.values():
        run._disown()


os.register_at_fork(after_in_child=_become_copies)
