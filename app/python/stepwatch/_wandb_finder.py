"""Makes `import wandb` give the stand-in, whether or not W&B is installed.

The start-up hook of `stepwatch run` loads this file by its path in every Python process, so it imports nothing of the
package, and nothing slow, until `wandb` is asked for.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from importlib.metadata import Distribution
    from types import ModuleType
    from typing import Any

VERSION = "0.25.1"
"""The release of W&B whose behaviour the stand-in follows. Libraries check it."""
_STAND_IN = "stepwatch.wandb"


def install() -> bool:
    """Serves `wandb` and its submodules in this process. Returns False, and changes nothing, if the real one has been
    imported already."""
    imported = sys.modules.get("wandb")
    if imported is not None and imported.__name__ != _STAND_IN:
        if getattr(imported, "__file__", None):
            return False
        # This is W&B's folder of runs, which Python takes for a namespace package.
        del sys.modules["wandb"]
    # This file may have been loaded twice, so the class does not identify the finder.
    if not any(getattr(finder, "serves", None) == _STAND_IN for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
    return True


class _Finder:
    """A finder of modules and of distributions, and a loader."""

    serves = _STAND_IN

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "wandb" and not name.startswith("wandb."):
            return None
        from importlib.machinery import ModuleSpec

        loader: Any = self
        return ModuleSpec(name, loader, origin=_STAND_IN, is_package=True)

    def create_module(self, spec: ModuleSpec) -> None:
        # The stand-in calls `install`, which must not find a half-made `wandb` among the modules.
        __import__(_STAND_IN)

    def exec_module(self, module: ModuleType) -> None:
        # An import gives whatever is in `sys.modules` after this call.
        sys.modules[module.__name__] = sys.modules[f"{_STAND_IN}._libraries"].module_for(module)

    def find_distributions(self, context: Any = None) -> list[Distribution]:
        """Answers only a question by name: a list of all installed packages stays true."""
        if str(getattr(context, "name", None)).lower() != "wandb":
            return []
        import pathlib
        from importlib.metadata import Distribution

        class StandIn(Distribution):
            def read_text(self, filename: str) -> str | None:
                return f"Metadata-Version: 2.1\nName: wandb\nVersion: {VERSION}\n" if filename == "METADATA" else None

            def locate_file(self, path: Any) -> Any:
                return pathlib.Path(__file__).parent / path

        return [StandIn()]

    def invalidate_caches(self) -> None:
        pass
