"""A stand-in for Weights & Biases: `import stepwatch.wandb as wandb`. Runs go to `runs/<project>/<name>-<id>`.

What it cannot do warns once and does nothing.
"""

from collections.abc import Mapping
from typing import Any

from .._settings import Config, Summary
from .._wandb_finder import VERSION
from ._artifacts import Api, Artifact
from ._data_types import Histogram, Image, Table
from ._errors import Error, UsageError
from ._file_types import Audio, Html, Object3D, Plotly, Video
from ._init import init, setup, teardown
from ._libraries import Util, look_up, serve_libraries
from ._options import Settings
from ._run import AlertLevel, Run
from ._sweeps import agent, sweep

__all__ = [
    "AlertLevel",
    "Api",
    "Artifact",
    "Audio",
    "Error",
    "Histogram",
    "Html",
    "Image",
    "Object3D",
    "Plotly",
    "Run",
    "Settings",
    "Table",
    "UsageError",
    "Video",
    "agent",
    "alert",
    "config",
    "define_metric",
    "finish",
    "init",
    "log",
    "log_artifact",
    "log_model",
    "login",
    "mark_preempting",
    "run",
    "setup",
    "summary",
    "sweep",
    "teardown",
    "unwatch",
    "watch",
]

run: Run | None = None
# These two stand in until `init`, which takes over what was set in the config.
config: Config = Config(lambda: None)
summary: Summary = Summary(lambda: None)
_early_config = config
util = Util("wandb.util")
__version__ = VERSION


def _current(call: str) -> Run:
    if run is None:
        raise Error(f"call wandb.init before wandb.{call}")
    return run


def log(data: Mapping[str, Any], step: int | None = None, commit: bool | None = None, sync: bool | None = None) -> None:
    _current("log").log(data, step, commit)


def define_metric(*arguments: Any, **options: Any) -> str:
    return _current("define_metric").define_metric(*arguments, **options)


def log_artifact(*arguments: Any, **options: Any) -> Artifact:
    return _current("log_artifact").log_artifact(*arguments, **options)


def log_model(*arguments: Any, **options: Any) -> None:
    _current("log_model").log_model(*arguments, **options)


def alert(*arguments: Any, **options: Any) -> None:
    _current("alert").alert(*arguments, **options)


def watch(*arguments: Any, **options: Any) -> None:
    _current("watch").watch(*arguments, **options)


def unwatch(models: Any = None) -> None:
    if run is not None:
        run.unwatch(models)


def mark_preempting() -> None:
    _current("mark_preempting").mark_preempting()


def finish(exit_code: int | None = None, quiet: bool | None = None) -> None:
    if run is not None:
        run.finish(exit_code)


def login(*_: Any, **__: Any) -> bool:
    return True


def __getattr__(name: str) -> Any:
    return look_up("wandb", name)


serve_libraries()
