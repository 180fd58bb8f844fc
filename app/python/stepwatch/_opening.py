"""Opens runs, and ends those that are still open when the program does."""

import atexit
import functools
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from ._command import checked_command, flags_for
from ._endings import exit_of_child, watch_child, watch_exits
from ._provenance import launch_variables
from ._rank_monitor import follow
from ._ranks import is_first_rank, job_variables, multiprocessing_parent, rank_variables
from ._recorder import Recorder
from ._run import Run, StrPath
from ._steering import KnobRanges
from ._values import whole_number
from ._wrapper import wrapper

TRIAL_RANK = 2**31 - 1
"""With this rank, `init` only checks its options."""

_open_runs: dict[str, Run] = {}


class WriterRun(Run):
    """The run that `stepwatch run` opens for a SummaryWriter. A run that the script opens later takes its place."""


def local_folder(folder: Any) -> str:
    path = os.fspath(folder) if isinstance(folder, os.PathLike) else folder
    if not isinstance(path, str) or not path or "\0" in path or "://" in path:
        raise ValueError(f"folder: use the path of a local or mounted folder, not {folder!r}")
    return os.path.abspath(os.path.expanduser(path))


def init(
    folder: StrPath,
    config: Any = None,
    *,
    name: str | None = None,
    group: str | None = None,
    tags: Iterable[str] | None = None,
    notes: str | None = None,
    metrics_to_capture: Iterable[str] | None = None,
    metrics_to_exclude: Iterable[str] | None = None,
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
    actions: Iterable[str] | None = None,
    knobs: KnobRanges | None = None,
    provenance: bool = True,
) -> Run:
    """Starts recording into `folder`. A bad option raises a ValueError or TypeError that names it.

    `metrics_to_capture` to `enabled` are the launch policy, which the window and `stepwatch policy` can change during
    the run. `actions` and `knobs` are what anyone who can write the folder may ask for; see `Run.poll`.
    `provenance` records the command, the code and the packages.
    """
    run = Run(local_folder(folder))
    run._offer(actions, knobs)
    run.update(config=config, data_paths=data_paths, total_steps=total_steps)
    run._describe(name=name, group=group, tags=tags, notes=notes)
    options = {
        "metrics_to_capture": metrics_to_capture,
        "metrics_to_exclude": metrics_to_exclude,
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
        "provenance": provenance,
    }
    start_recording(run, options, resume_step, rank)
    return run


def runs_in_use() -> list[Run]:
    """This process's open runs, oldest first."""
    return [run for run in list(_open_runs.values()) if not run._why_ignored]


def folder_under_wrapper(key: str, name: str, *, may_claim: bool = True) -> str | None:
    """Under `stepwatch run`, the folder of a new run: the wrapper's own if `key` is the first to claim it, and
    otherwise its sibling `name`."""
    if wrapper is None:
        return None
    if is_first_rank() and (held := next((run for run in runs_in_use() if isinstance(run, WriterRun)), None)):
        return held.folder
    return wrapper.folder if may_claim and wrapper.claim(key) else os.path.join(wrapper.parent, name)


def open_for_writers(earlier_folder: str | None) -> Run:
    """Under `stepwatch run`, opens a new run for SummaryWriters, or a finished one again."""
    assert wrapper
    run = Run(earlier_folder) if earlier_folder else WriterRun("")
    if not earlier_folder and is_first_rank():
        run._folder = folder_under_wrapper(run.id, f"{os.path.basename(wrapper.folder)}-{run.id[-6:]}") or ""
    elif not earlier_folder:
        run._folder = wrapper.folder_of_first_rank()
    start_recording(run, {}, None, None)
    # The recorder starts now on every rank, so that the run counts as open.
    run._listener_for_log()
    return run


def start_recording(run: Run, options: Mapping[str, Any], resume_step: int | None, rank: int | None) -> None:
    if wrapper:
        options = {**options, **wrapper.options}
    if resume_step is not None:
        run._resume(whole_number("resume_step", resume_step))
    # Every rank checks, or the others would wait for a rank 0 that has raised.
    command = checked_command(run.folder, flags_for(options))
    # Scripts give -1 to say that there are no ranks.
    rank = None if rank is None or whole_number("rank", rank) < 0 else rank
    if rank is not None:
        command.append(f"--rank={int(rank)}")
    if is_first_rank() if rank is None else rank == 0:
        _start_recorder(run, command, os.getpid())
    else:
        # Most such ranks never log, or soon learn that a lower one records.
        run._start_on_first_log = functools.partial(_start_recorder, run, command, os.getpid())
    # A guest is no rank of the run that it joins.
    if rank != TRIAL_RANK and options.get("join") != "always":
        follow(run, lambda: run.folder, rank)


def _start_recorder(run: Run, command: list[str], opened_in: int) -> None:
    if os.getpid() != opened_in:
        return
    earlier = _open_runs.pop(run.folder, None)
    # The wrapper's name is that of its first run, wherever that goes.
    if wrapper and wrapper.name and (run.folder == wrapper.folder or (is_first_rank() and wrapper.claim(run.folder))):
        run._describe(name=wrapper.name)
    if isinstance(earlier, WriterRun) and not earlier._why_ignored:
        _open_runs[run.folder] = run
        return _take_recorder(run, earlier)
    # A notebook's cell that is run again must not leave two recorders in one folder.
    if earlier:
        earlier._end_unasked()
    if wrapper:
        wrapper.note_opening(run.folder)
    for folder in [folder for folder, other in list(_open_runs.items()) if other._why_ignored]:
        _open_runs.pop(folder, None)
    _open_runs[run.folder] = run
    variables = rank_variables() | job_variables() | launch_variables(run.folder)
    run._recorder = Recorder(command, run.folder, run._opening(run._resume_step), run._opening, variables)
    # A child of multiprocessing leaves without running the exit handlers.
    if multiprocessing_parent():
        from multiprocessing.util import Finalize

        watch_child()
        Finalize(None, _end_open_runs, kwargs={"at_exit": False}, exitpriority=0)


def _take_recorder(run: Run, earlier: WriterRun) -> None:
    """Has `run` go on with the launch that a SummaryWriter began."""
    with earlier._lock:
        earlier._why_ignored = "another run has taken this one's place"
        run.config.update({**earlier.config.as_dict(), **run.config.as_dict()})
        run._recorder, run._media = earlier._recorder, earlier._media
    if recorder := run._recorder:
        recorder._reopening = run._opening
        recorder.send(run._opening(run._resume_step), vital=True)


def _end_open_runs(at_exit: bool = True) -> None:
    for run in list(_open_runs.values()):
        if wrapper and at_exit and not run._why_ignored:
            wrapper.note_exit(run.folder)
        run._end_unasked(sys.exc_info()[1] or exit_of_child(), at_exit=at_exit)


def _disown_after_fork() -> None:
    for run in _open_runs.values():
        run._disown()
    _open_runs.clear()


watch_exits()
atexit.register(_end_open_runs)
os.register_at_fork(after_in_child=_disown_after_fork)
