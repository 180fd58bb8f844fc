"""`wandb.init`: decides which run a script means, and opens it."""

import glob
import inspect
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .. import _opening
from .._journal import Past, read_past
from .._run import StrPath
from .._settings import top_level
from ._run import Run, module
from ._unsupported import warn_unsupported

# The options of `stepwatch.init` that mean the same here.
_RECORDER_OPTIONS = {*inspect.signature(_opening.init).parameters} - {"folder", "data_paths", "resume_step"}
# These options concern only W&B's servers and processes.
_IRRELEVANT_OPTIONS = {"entity", "settings", "anonymous", "force", "reinit", "allow_val_change", "job_type"}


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
    mode: str | None = None,
    resume: bool | str | None = None,
    **options: Any,
) -> Run:
    """Finishes any previous run, and starts a new one. It also takes the options of `stepwatch.init`."""
    if options.get("reinit") != "create_new":
        module.finish()
    project = project or os.environ.get("WANDB_PROJECT")
    name = name or os.environ.get("WANDB_NAME")
    parent = os.path.join(
        _opening.local_folder(dir or os.environ.get("WANDB_DIR") or "."), "runs", _safe(project or "")
    )
    id, earlier = _find_run(parent, id or os.environ.get("WANDB_RUN_ID"), resume or os.environ.get("WANDB_RESUME"))
    started = Run(earlier or os.path.join(parent, _safe(id) if name is None else f"{_safe(name)}-{_safe(id)}"))
    vars(started).update(id=id, project=project, entity=entity, job_type=options.get("job_type"))
    if earlier:
        _take_up(started, read_past(earlier))
    given = {
        "name": name,
        "group": group or os.environ.get("WANDB_RUN_GROUP"),
        "tags": tags or [tag for tag in os.environ.get("WANDB_TAGS", "").split(",") if tag],
        "notes": notes or os.environ.get("WANDB_NOTES"),
    }
    started._describe(**{field: value for field, value in given.items() if value})
    if not started.name:
        # Scripts use the name in paths. It is not recorded, since the folder's name has it.
        started._description["name"] = id
    if isinstance(config, str | os.PathLike):
        warn_unsupported("a file as init's config")
        config = None
    given_config = _chosen(config, options.pop("config_include_keys", None), options.pop("config_exclude_keys", None))
    started.config.update({**module._early_config, **given_config})
    module._early_config.clear()
    _start(started, mode or os.environ.get("WANDB_MODE"), options)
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


def _start(started: Run, mode: str | None, options: Mapping[str, Any]) -> None:
    for option, value in options.items():
        if value and option not in _RECORDER_OPTIONS and option not in _IRRELEVANT_OPTIONS:
            warn_unsupported(f"init's {option}")
    own = {option: value for option, value in options.items() if option in _RECORDER_OPTIONS}
    started.update(total_steps=own.pop("total_steps", None))
    started._offer(own.pop("actions", None), own.pop("knobs", None))
    started.disabled = mode == "disabled" or os.environ.get("WANDB_DISABLED", "").lower() in ("true", "1")
    rank = own.pop("rank", None)
    if not started.disabled:
        _opening.start_recording(started, own, None, rank)


def _safe(name: str) -> str:
    """Makes a name safe as one part of a path, and as a folder that the viewer searches."""
    return re.sub(r"[^\w.=+@,-]+", "_", str(name)).lstrip(".").encode()[:100].decode(errors="ignore")


def _find_run(parent: str, id: str | None, resume: bool | str | None) -> tuple[str, str | None]:
    """The run's id, and its folder if it has one already."""
    if id is None and isinstance(resume, str) and resume not in ("allow", "must", "never", "auto"):
        id = resume
    if id is None and resume in (True, "auto"):
        newest = max(_folders_named(parent, "*"), key=_last_written, default=None)
        if newest and not read_past(newest).finished:
            return _id_of(newest) or os.path.basename(newest).rpartition("-")[2], newest
    found = [] if id is None else _folders_with_id(parent, _safe(id))
    if resume == ("never" if found else "must"):
        raise ValueError(f"resume: {resume!r}, but {parent} has {'a' if found else 'no'} run with the id {id!r}")
    return str(id or module.util.generate_id()), next(iter(found), None)


def _folders_with_id(parent: str, id: str) -> list[str]:
    named = [folder for folder in _folders_named(parent, f"*-{id}") if _id_of(folder) in (id, None)]
    return _folders_named(parent, id) + named


def _id_of(folder: str) -> str | None:
    """The folder's run id; None if the journal does not give it. The folder's name is ambiguous, since both a name and
    an id may hold hyphens."""
    past, whole = read_past(folder), os.path.basename(folder)
    # A run that was given no name goes by its id.
    if past.first_name is None or _safe(past.first_name) == whole:
        return whole if past.last_opened else None
    prefix = f"{_safe(past.first_name)}-"
    return whole.removeprefix(prefix) if whole.startswith(prefix) else None


def _folders_named(parent: str, pattern: str) -> list[str]:
    statuses = glob.glob(os.path.join(glob.escape(parent), pattern, ".stepwatch", "status.json"))
    return sorted(os.path.dirname(os.path.dirname(status)) for status in statuses)


def _last_written(folder: str) -> float:
    return os.path.getmtime(os.path.join(folder, ".stepwatch", "status.json"))


def _take_up(started: Run, past: Past) -> None:
    """Resumes after the last step, with the earlier settings and summary."""
    started.resumed = True
    if past.last_step is not None:
        started._steps.current = started.starting_step = past.last_step + 1
    started.config.update({key: value for key, value in past.config.items() if value != "[redacted]"})
    started.summary._values.update(past.summary)
    started._describe(**past.description)
