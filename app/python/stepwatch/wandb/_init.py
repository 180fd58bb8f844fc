"""`wandb.init`: decides which run a script means, and opens it."""

import inspect
import os
import sys
from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any

from .. import _opening, _tensorboard
from .._config_files import default_config
from .._journal import Past, read_past_with_guests
from .._ranks import is_first_rank
from .._recorder import warn
from .._run import StrPath
from .._settings import top_level
from ._errors import Error, UsageError
from ._folders import find_interrupted_run, find_run, new_run_folder, search_folder
from ._options import Settings, combined, run_and_step
from ._run import NO_PROJECT, Run, active_runs, module
from ._sweeps import current_trial
from ._unsupported import warn_unsupported

# The options of `stepwatch.init` that mean the same here.
_RECORDER_OPTIONS = {*inspect.signature(_opening.init).parameters} - {"folder", "data_paths", "resume_step"}
# These options concern only W&B's servers and processes, or ask for what provenance records anyway.
_IRRELEVANT_OPTIONS = {"anonymous", "force", "allow_val_change", "save_code"}

_session = SimpleNamespace(settings=Settings())


def setup(settings: Settings | Mapping[str, Any] | None = None) -> SimpleNamespace:
    """Gives settings to all the runs that this process starts from now on."""
    _session.settings.update(settings)
    return _session


def teardown(exit_code: int | None = None) -> None:
    """Finishes all runs, and forgets what `setup` was given."""
    _finish_all(exit_code)
    _session.settings = Settings()


def init(
    entity: str | None = None,
    project: str | None = None,
    dir: StrPath | None = None,
    id: str | None = None,
    name: str | None = None,
    notes: str | None = None,
    tags: Iterable[str] | None = None,
    config: Any = None,
    *,
    group: str | None = None,
    job_type: str | None = None,
    mode: str | None = None,
    reinit: bool | str | None = None,
    resume: bool | str | None = None,
    resume_from: str | None = None,
    fork_from: str | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
    **options: Any,
) -> Run:
    """Starts, resumes, forks or joins a run, as W&B does. It also takes the options of `stepwatch.init`."""
    arguments = Settings(entity=entity, project=project, root_dir=dir, mode=mode, reinit=reinit, run_id=id)
    arguments.update(run_name=name, run_notes=notes, run_tags=tags, run_group=group, run_job_type=job_type)
    arguments.update(resume=resume, resume_from=resume_from, fork_from=fork_from)
    chosen = combined(_session.settings, settings, arguments)
    if previous := _run_to_return(chosen):
        return previous
    if trial := current_trial():
        trial.settle(chosen)
    started = _make_run(chosen, options.get("rank"))
    if trial:
        trial.apply_to(started)
    given_config = _chosen(config, options.pop("config_include_keys", None), options.pop("config_exclude_keys", None))
    started.config.update({**default_config(), **module._early_config, **given_config})
    module._early_config.clear()
    if options.pop("sync_tensorboard", None) or options.pop("tensorboard", None) or chosen.sync_tensorboard:
        _tensorboard.sync(started)
    if chosen.disable_git or chosen.disable_code:
        options.setdefault("provenance", False)
    _start(started, options)
    if chosen.reinit != "create_new":
        vars(module).update(run=started, config=started.config, summary=started.summary)
    return started


def _chosen(config: Any, include: Iterable[str] | None, exclude: Iterable[str] | None) -> dict[str, Any]:
    """Applies `include` and `exclude` to the top-level keys of the config that `init` is given, as W&B does."""
    if include and exclude:
        raise ValueError("config_include_keys and config_exclude_keys: give at most one of them")
    named = include or exclude or ()
    keys = {named} if isinstance(named, str) else set(named)
    values = top_level(() if config is None else config)
    return {key: value for key, value in values.items() if (key in keys) == bool(include)}


def _finish_all(exit_code: int | None = None) -> None:
    for run in list(active_runs):
        run.finish(exit_code)
    module.finish(exit_code)


def _run_to_return(settings: Settings) -> Run | None:
    """Applies `reinit` to the runs that are still active."""
    if not active_runs or settings.reinit == "create_new" or settings.mode == "disabled":
        return None
    is_in_notebook = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)() is not None
    if settings.reinit == "finish_previous" or (settings.reinit == "default" and is_in_notebook):
        _finish_all()
        return None
    if settings.resume == "must":
        raise Error("cannot resume a run while another is active: finish that one, or pass reinit='create_new'")
    if settings.reinit == "default":
        warn("wandb.init returns the run that is still active. For a new run, finish that one or pass reinit=True.")
    return active_runs[-1]


def _make_run(settings: Settings, rank: int | None) -> Run:
    """Finds or chooses the run's id and folder, and takes up what the run had logged before."""
    if settings.project == NO_PROJECT and not os.path.isdir(search_folder(settings)):
        settings.project = None
    rewind = run_and_step("resume_from", settings.resume_from) if settings.resume_from else None
    fork = run_and_step("fork_from", settings.fork_from) if settings.fork_from else None
    if rewind and settings.run_id not in (None, rewind[0]):
        raise UsageError(f"id: {settings.run_id!r} is not the run that resume_from names")
    if fork and settings.run_id == fork[0]:
        raise UsageError("id: a fork needs an id of its own. To go back in the same run, use resume_from.")
    settings.run_id = rewind[0] if rewind else settings.run_id
    earlier = None if settings.mode == "disabled" else _earlier_folder(settings, rank)
    # A higher rank that names an id is likely to mean the run of rank 0.
    is_main = is_first_rank() or settings.run_id is not None
    settings.run_id = settings.run_id or module.util.generate_id()
    if any(run.folder == earlier for run in active_runs):
        raise UsageError(f"id: the run {settings.run_id!r} is active in this process already")

    run = Run(earlier or new_run_folder(settings, is_main=is_main), settings)
    if fork:
        run._identity["forked_from"] = {"id": fork[0], "step": fork[1]}
        run._steps.current = run.starting_step = fork[1] + 1
    if earlier and (settings.resume or rewind):
        _take_up(run, read_past_with_guests(earlier, until=rewind and rewind[1]))
    if earlier and rewind:
        run._resume(rewind[1])
        run.starting_step = run.step
    given = {
        "name": settings.run_name,
        "group": settings.run_group,
        "tags": settings.run_tags,
        "notes": settings.run_notes,
    }
    run._describe(**{field: value for field, value in given.items() if value})
    if not run.name:
        # Scripts use the name in paths. It is not recorded, since a run without a name goes by its folder's.
        run._description["name"] = run.id
    return run


def _earlier_folder(settings: Settings, rank: int | None) -> str | None:
    """The folder of the run that the settings mean, if it exists. For `resume="auto"`, it also sets their id."""
    # A higher rank may find the run just after rank 0 has opened it.
    follows = not settings.x_primary or not _is_first(rank)
    if settings.run_id is None and settings.resume == "auto":
        settings.run_id, folder = find_interrupted_run(settings, may_be_live=follows) or (None, None)
        return folder
    found = None if settings.run_id is None else find_run(settings, settings.run_id)
    must_exist = settings.resume == "must" or settings.resume_from
    if (must_exist and not found) or (settings.resume == "never" and found and not follows):
        option = "resume_from" if settings.resume_from else "resume"
        has = f"has {'a' if found else 'no'} run with the id {settings.run_id!r}"
        raise UsageError(f"{option}: {getattr(settings, option)!r}, but {search_folder(settings)} {has}")
    return found


def _is_first(rank: int | None) -> bool:
    return is_first_rank() if rank is None or rank < 0 else rank == 0


def _take_up(run: Run, past: Past) -> None:
    """Resumes after the last step, with the earlier settings and summary."""
    run.resumed = True
    if past.last_step is not None:
        run._steps.current = run.starting_step = past.last_step + 1
    run.config.update({key: value for key, value in past.config.items() if value != "[redacted]"})
    run.summary._values.update(past.summary)
    run._describe(**past.description)


def _start(run: Run, options: Mapping[str, Any]) -> None:
    for option, value in options.items():
        if value and option not in _RECORDER_OPTIONS and option not in _IRRELEVANT_OPTIONS:
            warn_unsupported(f"init's {option}")
    own = {option: value for option, value in options.items() if option in _RECORDER_OPTIONS}
    run.update(total_steps=own.pop("total_steps", None))
    run._offer(own.pop("actions", None), own.pop("knobs", None))
    rank = own.pop("rank", None)
    if run.disabled:
        return
    # Otherwise, of the ranks that share an id only the lowest records.
    is_guest = not run.settings.x_primary or (run.settings.mode == "shared" and not _is_first(rank))
    _opening.start_recording(run, {**own, "join": "always" if is_guest else "if_live"}, None, 0 if is_guest else rank)
    run._activate(own)
