"""What libraries reach for below `wandb`: its submodules, errors and helpers."""

import contextlib
import functools
import importlib
import os
import sys
from types import ModuleType
from typing import Any

from .. import _tensorboard
from .._recorder import warn
from .._wandb_finder import install
from ._errors import Error, UsageError
from ._integrations import INTEGRATIONS
from ._logged_values import record_assigned
from ._plots import PLOTS
from ._run import module
from ._unsupported import CommError, Nothing

_said: set[str] = set()


class _StandIn(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        """Records what is assigned to `wandb.config`. As in W&B, the name then means the script's own object."""
        super().__setattr__(name, value)
        if name == "config":
            record_assigned(value, module.run.config if module.run else module._early_config)

    def __reduce__(self) -> tuple[Any, ...]:
        """Ray and joblib pickle the modules that a function uses, but know only the plain module type."""
        return importlib.import_module, (self.__name__,)


def serve_libraries() -> None:
    module.__class__ = _StandIn
    if not install():
        warn("the real wandb was imported first, so libraries report to it. Import stepwatch.wandb before them.")
        return
    # accelerate looks for trackers once, when it is imported, and silently skips those that it did not find.
    tracking = sys.modules.get("accelerate.tracking")
    with contextlib.suppress(AttributeError):
        if tracking and tracking.LoggerType.WANDB not in tracking._available_trackers:
            tracking._available_trackers.append(tracking.LoggerType.WANDB)


def module_for(empty: ModuleType) -> Any:
    """What the import of `wandb`, or of a module below it, gives. `empty` is a new module of that name."""
    if empty.__name__ == "wandb":
        return module
    vars(empty)["__getattr__"] = functools.partial(look_up, empty.__name__)
    return empty


class _Path(Nothing):
    """A name below `wandb` that may be a module, such as `wandb.sdk`, reached without an import."""

    def __getattr__(self, name: str) -> Any:
        return look_up(self._name, name)


def look_up(parent: str, name: str) -> Any:
    """W&B offers one class under several paths, and moves it between releases, so only the last name counts."""
    if name.startswith("_"):
        raise AttributeError(name)
    if make := INTEGRATIONS.get((parent.split(".callbacks")[0].rpartition(".")[2], name)):
        return make()
    if name in PLOTS and (name == "plot_table" or parent.startswith("wandb.plot")):
        return PLOTS[name]
    if name == "patch" and parent.endswith(".tensorboard"):
        return lambda *_, **__: _tensorboard.sync(None)
    if name in _RUN_METHODS and parent == "wandb":
        return lambda *arguments, **options: getattr(module._current(name), name)(*arguments, **options)
    if name in _HELPERS:
        return _HELPERS[name]
    name_here = _OTHER_NAMES.get(name, name)
    if isinstance(found := vars(module).get(name_here), type):
        return found
    return _error_named(name) if name.endswith("Error") else _Path(f"{parent}.{name}")


@functools.cache
def _error_named(name: str) -> type[Exception]:
    return type(name, ({"AuthenticationError": CommError, "UnsupportedError": UsageError}.get(name, Error),), {})


def generate_id(length: int = 8) -> str:
    return os.urandom(length).hex()[:length]


class Util(_Path):
    generate_id = staticmethod(generate_id)


def _say(string: str = "", newline: bool = True, repeat: bool = True, prefix: bool = True) -> None:
    if repeat or string not in _said:
        warn(str(string))
    if not repeat:
        _said.add(string)


def _needless(*_: Any, **__: Any) -> None:
    """For calls that concern only W&B's own servers and processes."""


def _setter(variable: str) -> Any:
    return lambda value, env=None: (os.environ if env is None else env).update({variable: value or ""})


_RUN_METHODS = {"log_code", "restore", "save", "use_artifact", "use_model"}
_OTHER_NAMES = {"LocalRun": "Run"}
_HELPERS: dict[str, Any] = {
    "CommError": CommError,
    # As in W&B, no run is of this class, not even a disabled one.
    "RunDisabled": type("RunDisabled", (), {}),
    "generate_id": generate_id,
    "set_project": _setter("WANDB_PROJECT"),
    "set_entity": _setter("WANDB_ENTITY"),
    **dict.fromkeys(("termlog", "termwarn", "termerror"), _say),
    **dict.fromkeys(("require", "unwatch", "ensure_configured"), _needless),
}
