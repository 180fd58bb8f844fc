"""`wandb.Settings`, and the four places that a setting can come from."""

import copy
import os
import re
from collections.abc import Mapping
from typing import Any

from ._errors import UsageError

_VARIABLES = {
    "root_dir": "WANDB_DIR",
    "run_name": "WANDB_NAME",
    "run_notes": "WANDB_NOTES",
    "run_tags": "WANDB_TAGS",
    "run_job_type": "WANDB_JOB_TYPE",
    "x_primary": "WANDB__PRIMARY",
    "disable_git": "WANDB_DISABLE_GIT",
    "disable_code": "WANDB_DISABLE_CODE",
    **{
        name: f"WANDB_{name.upper()}"
        for name in ("entity", "project", "run_id", "run_group", "mode", "reinit", "resume", "resume_from", "fork_from")
    },
}
_MODES = ("online", "offline", "shared", "disabled", "dryrun", "run")
_REINITS = ("default", "return_previous", "finish_previous", "create_new")
_RESUMES = ("allow", "must", "never", "auto")


class Settings:
    """Takes all of W&B's settings. Most concern only its servers and processes. One that is not set reads as None."""

    def __init__(self, **settings: Any) -> None:
        self.update(settings)

    def update(self, settings: "Settings | Mapping[str, Any] | None" = None, **more: Any) -> None:
        given = {**(vars(settings) if isinstance(settings, Settings) else settings or {}), **more}
        vars(self).update({name: value for name, value in given.items() if value is not None})

    update_from_dict = update_from_settings = update

    def model_dump(self, **_: Any) -> dict[str, Any]:
        return dict(vars(self))

    def model_copy(self, **_: Any) -> "Settings":
        return copy.copy(self)

    @property
    def _offline(self) -> bool:
        return bool(self.mode != "disabled")

    @property
    def _noop(self) -> bool:
        return bool(self.mode == "disabled")

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return None

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def combined(*layers: Settings | Mapping[str, Any] | None) -> Settings:
    """The WANDB_ variables, with each of `layers` laid over them in turn. Each value is checked, and has one form."""
    settings = Settings(**{name: os.environ.get(variable) or None for name, variable in _VARIABLES.items()})
    settings.run_tags = [tag for tag in (settings.run_tags or "").split(",") if tag]
    for layer in layers:
        settings.update(layer)
    if _as_switch(os.environ.get("WANDB_DISABLED")) is True:
        settings.mode = "disabled"
    settings.mode = _one_of("mode", settings.mode or "offline", _MODES)
    reinit = _as_switch(settings.reinit)
    reinit = {None: "default", True: "finish_previous", False: "return_previous"}.get(reinit, reinit)
    settings.reinit = _one_of("reinit", reinit, _REINITS)
    settings.x_primary = False not in (_as_switch(settings.x_primary), settings.x_primary_node)
    settings.disable_git, settings.disable_code = _as_switch(settings.disable_git), _as_switch(settings.disable_code)
    resume = _as_switch(settings.resume)
    settings.resume = "auto" if resume is True else resume or None
    if settings.resume not in (None, *_RESUMES):
        # Earlier versions of W&B took the id here.
        settings.run_id, settings.resume = settings.run_id or settings.resume, "allow"
    settings.run_id = str(settings.run_id) if settings.run_id not in (None, "") else None
    if sum(bool(value) for value in (settings.resume, settings.resume_from, settings.fork_from)) > 1:
        raise UsageError("resume, resume_from and fork_from: give at most one of them")
    return settings


def run_and_step(option: str, text: Any) -> tuple[str, int]:
    """Parses a place in a run, as `resume_from` and `fork_from` give it."""
    found = re.fullmatch(r"([^?]+)\?_step=(\d{1,18})(?:\.0*)?", str(text))
    if not found:
        raise UsageError(f"{option}: use a run's id and a step, as in 'abc123?_step=200', not {text!r}")
    return found[1], int(found[2])


def _as_switch(value: Any) -> Any:
    """True or False for the words that a variable spells them with, and any other value as it is."""
    return {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower(), value)


def _one_of(setting: str, value: Any, allowed: tuple[str, ...]) -> str:
    if value not in allowed:
        raise UsageError(f"{setting}: use one of {', '.join(allowed)}, not {value!r}")
    return str(value)
