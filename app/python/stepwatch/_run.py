"""A run: its calls become lines for the recorder."""

import atexit
import os
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any

from ._command import checked_command, flags_for, items_of, rank_from_environment
from ._recorder import STOP_SIGNALS, Recorder, warn
from ._values import control_line, flatten, plain_config, whole_number

StrPath = str | os.PathLike[str]

_MOST_WARNINGS = 20
_STOP_STATUSES = [128 + number for number in STOP_SIGNALS]
_open_runs: dict[str, "Run"] = {}


class Run:
    """What `init` returns. Thread-safe. No fault of the disk or the recorder raises or blocks.

    On ranks other than 0, and in a forked or unpickled copy, it records nothing.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.id = f"{time.strftime('%Y%m%d_%H%M%S')}_{os.urandom(3).hex()}"
        self._recorder: Recorder | None = None
        self._why_ignored = ""
        self._declared: dict[str, Any] = {}
        self._step = 0
        self._warned: set[str] = set()
        self._ending = threading.RLock()
        self._outcome_at_exit = "finished"
        self._earlier_error = getattr(sys, "last_value", None)

    @property
    def dropped(self) -> int:
        """How many records never reached the recorder."""
        return self._recorder.dropped if self._recorder else 0

    def log(self, metrics: Mapping[str, Any], step: int | None = None, commit: bool | None = None) -> None:
        """Records the numbers in `metrics`. Without a step they go to the current one, which then advances unless
        `commit` is false, as in W&B."""
        if not hasattr(metrics, "items"):
            raise TypeError(f"metrics: use a dict of names and numbers, not {type(metrics).__name__}")
        advances = step is None if commit is None else commit
        step = self._step if step is None else whole_number("step", step)
        self._step = step + bool(advances)
        if recorder := self._listener():
            numbers: dict[str, float] = {}
            others: list[str] = []
            flatten(metrics, numbers, others)
            for name in others:
                self._warn_once(f"{name!r} is not a single number, so it is not recorded")
            if numbers:
                recorder.send(control_line("log", step=step, time=time.time(), metrics=numbers))

    def log_artifact(self, artifact: Any, *_: Any, type: str | None = None, **__: Any) -> None:
        """Notes a path, or the name of a W&B artifact, in the journal. Nothing is copied."""
        is_path = isinstance(artifact, str | bytes | os.PathLike)
        path = os.fsdecode(artifact) if is_path else str(getattr(artifact, "name", artifact))
        self._send("artifact", path=path, kind=type or "artifact")

    def log_model(self, path: StrPath, *_: Any, **__: Any) -> None:
        self.log_artifact(path, type="model")

    def log_checkpoint(self, step: int, path: StrPath | None = None) -> None:
        """Has the config and the data paths written into a checkpoint's folder, by default `step<N>` in the run's."""
        self._send("checkpoint", step=whole_number("step", step), path=None if path is None else os.path.abspath(path))

    def update(
        self, *, config: Any = None, data_paths: Iterable[StrPath] | None = None, total_steps: int | None = None
    ) -> None:
        """Gives what was not known at `init`. Each value replaces the earlier one."""
        declared = _declarations(config, data_paths, total_steps)
        self._declared = {**self._declared, **declared}
        self._send("config", **declared)

    def finish(self, exit_code: int | None = None) -> None:
        """Waits for the files. An exit code other than 0 marks the run as crashed. Later calls do nothing."""
        self._end(*outcome_of(SystemExit(exit_code)))

    def __enter__(self) -> "Run":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._end(*outcome_of(error))

    def __getstate__(self) -> dict[str, Any]:
        why = self._why_ignored or ("a copy of a run records nothing" if self._recorder else "")
        return {**vars(self), "_recorder": None, "_earlier_error": None, "_ending": None, "_why_ignored": why}

    def _listener(self) -> Recorder | None:
        if not self._why_ignored:
            return self._recorder
        self._warn_once(self._why_ignored)
        return None

    def _send(self, kind: str, /, **fields: Any) -> None:
        if recorder := self._listener():
            recorder.send(control_line(kind, **fields), vital=True)

    def _warn_once(self, message: str) -> None:
        if message not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(message)
            warn(message)

    def _end(self, how: str, reason: str = "") -> None:
        if self._recorder is None:
            return
        with self._ending:
            if self._why_ignored:
                return
            self._why_ignored = "the run has finished, so nothing more is recorded"
            try:
                self._recorder.close(control_line("finish", how=how, reason=reason))
            finally:
                _open_runs.pop(self.folder, None)

    def _uncaught_error(self) -> BaseException | None:
        # An error at a prompt or in a notebook does not end the program.
        if hasattr(sys, "ps1") or "ipykernel" in sys.modules:
            return None
        last: BaseException | None = getattr(sys, "last_value", None)
        return None if last is self._earlier_error else last

    def _end_unasked(self, error: BaseException | None = None) -> None:
        error = error or self._uncaught_error()
        self._end(*(outcome_of(error) if error else (self._outcome_at_exit, "")))


def outcome_of(error: BaseException | None) -> tuple[str, str]:
    """How a run ends, and why, when `error` ends its trainer."""
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return "finished", ""
    if isinstance(error, SystemExit):
        return "stopped" if error.code in _STOP_STATUSES else "crashed", f"exit status {error.code}"
    if isinstance(error, KeyboardInterrupt):
        return "stopped", "interrupted"
    return "crashed", f"{type(error).__name__}: {error}".removesuffix(": ")[:1000]


def _declarations(config: Any, data_paths: Any, total_steps: Any) -> dict[str, Any]:
    declared: dict[str, Any] = {}
    if config is not None:
        declared["config"] = plain_config(config)
    if data_paths is not None:
        declared["data_paths"] = [str(path) for path in items_of("data_paths", data_paths, '["part-0.npy"]')]
    if total_steps is not None:
        declared["total_steps"] = whole_number("total_steps", total_steps)
    return declared


def local_folder(folder: Any) -> str:
    path = os.fspath(folder) if isinstance(folder, os.PathLike) else folder
    if not isinstance(path, str) or not path or "\0" in path or "://" in path:
        raise ValueError(f"folder: use the path of a local or mounted folder, not {folder!r}")
    return os.path.abspath(os.path.expanduser(path))


def init(
    folder: StrPath,
    config: Any = None,
    *,
    metrics_to_capture: Iterable[str] | None = None,
    save_interval: int | None = None,
    fixed_steps: Iterable[int] | None = None,
    history_interval: int | None = 1,
    enabled: bool = True,
    save_on_crossing: bool = False,
    step_metrics_fname: str = "metrics_step{step}.json",
    final_metrics_fname: str = "metrics.json",
    config_fname: str = "config.json",
    data_paths: Iterable[StrPath] | None = None,
    data_paths_fname: str = "data_paths.txt",
    save_data_paths: bool | None = None,
    resume_step: int | None = None,
    total_steps: int | None = None,
    rank: int | None = None,
) -> Run:
    """Starts recording into `folder`. A bad option raises a ValueError or TypeError that names it.

    The first five options are the launch policy, which the window and `stepwatch policy` can change during the run.
    """
    run = Run(local_folder(folder))
    flags = flags_for(
        {
            "metrics_to_capture": metrics_to_capture,
            "save_interval": save_interval,
            "fixed_steps": fixed_steps,
            "history_interval": history_interval,
            "enabled": enabled,
            "save_on_crossing": save_on_crossing,
            "step_metrics_fname": step_metrics_fname,
            "final_metrics_fname": final_metrics_fname,
            "config_fname": config_fname,
            "data_paths_fname": data_paths_fname,
            "save_data_paths": save_data_paths,
        }
    )
    run._declared = _declarations(config, data_paths, total_steps)
    if resume_step is not None:
        resume_step = whole_number("resume_step", resume_step)
        run._step = resume_step + 1
    # Every rank checks, or the others would wait for a rank 0 that has raised.
    command = checked_command(run.folder, flags)
    if (rank_from_environment() if rank is None else whole_number("rank", rank)) != 0:
        return run
    # A notebook's cell that is run again must not leave two recorders in one folder.
    if earlier := _open_runs.get(run.folder):
        earlier._end_unasked()
    first_line = control_line("start", resume_step=resume_step, **run._declared)
    run._recorder = Recorder(command, first_line, lambda: control_line("start", **run._declared))
    _open_runs[run.folder] = run
    # A child of multiprocessing leaves without running the exit handlers.
    if (multiprocessing := sys.modules.get("multiprocessing")) and multiprocessing.parent_process():
        from multiprocessing.util import Finalize

        Finalize(None, _end_open_runs, exitpriority=0)
    return run


def _end_open_runs() -> None:
    for run in list(_open_runs.values()):
        run._end_unasked(sys.exc_info()[1])


def _disown_after_fork() -> None:
    for run in _open_runs.values():
        run._recorder = None
        run._why_ignored = "a forked process cannot log to its parent's run"
    _open_runs.clear()


atexit.register(_end_open_runs)
os.register_at_fork(after_in_child=_disown_after_fork)
