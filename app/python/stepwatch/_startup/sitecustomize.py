"""The start-up hook of `stepwatch run`, which puts this folder first on PYTHONPATH.

It serves `stepwatch` and `wandb`, has TensorBoard's writers captured once they are imported, starts the rank's monitor,
and then runs the `sitecustomize` that it hides. Every Python below the command runs it, so it imports next to nothing,
and its syntax is that of Python 3.5.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HOOK_FOLDER = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = os.path.dirname(_HOOK_FOLDER)
_OLDEST_PYTHON = (3, 10)


def _load(name: str, prefix: str = "_stepwatch") -> "Any":
    """Runs one file of the package, without importing the package."""
    module = type(sys)(prefix + name)
    module.__package__ = "stepwatch"
    SourceFileLoader(module.__name__, os.path.join(_PACKAGE, name + ".py")).exec_module(module)
    return module


def _start_rank_monitor() -> None:
    """Its modules get their real names, so that the package goes on with the same monitor once it is imported."""
    for name in ("_ranks", "_node_sampler", "_rank_dumps", "_rank_file", "_rank_monitor"):
        if "stepwatch." + name not in sys.modules:
            sys.modules["stepwatch." + name] = _load(name, "stepwatch.")
    sys.modules["stepwatch._rank_monitor"].start_under_wrapper()


class _PackageFinder:
    """Finds the package that came with the command, and nothing else that lies beside it."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        return PathFinder.find_spec(name, [os.path.dirname(_PACKAGE)]) if name == "stepwatch" else None


class _OldPythonNotice:
    """Warns once, and only a program that logs: the command may well use an old Python for other things."""

    has_warned = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> None:
        if name in ("wandb", "tensorboardX", "torch.utils.tensorboard") and not self.has_warned:
            self.has_warned = True
            version = sys.version.split()[0]
            sys.stderr.write("stepwatch: warning: recording " + name + " needs Python 3.10, and this is " + version)
            sys.stderr.write(", so only printed metrics are recorded\n")


def _run_hidden_sitecustomize() -> None:
    # A `stepwatch run` inside another one may have put a second hook on the path.
    sys.path[:] = [entry for entry in sys.path if not entry.endswith(os.path.join("stepwatch", "_startup"))]
    if PathFinder.find_spec("sitecustomize") is None:
        return
    hook = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", hook)


if __name__ == "sitecustomize":
    if sys.version_info < _OLDEST_PYTHON:
        sys.meta_path.insert(0, _OldPythonNotice())
    else:
        sys.meta_path.insert(0, _PackageFinder())
        _load("_wandb_finder").install()
        _load("_tensorboard_finder").install()
        _start_rank_monitor()
    _run_hidden_sitecustomize()
