"""Has the SummaryWriters of torch and tensorboardX captured, without importing either.

The start-up hook of `stepwatch run` loads this file by its path in every Python process, so it imports nothing of the
package until a writer is imported.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_PACKAGES = ("torch.utils.tensorboard", "tensorboardX")


def install() -> None:
    for name in _PACKAGES:
        if name in sys.modules:
            _capture(sys.modules[name])
    # This file may have been loaded twice, so the class does not identify the finder.
    if not any(getattr(finder, "captures", None) == _PACKAGES for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


def _capture(package: "ModuleType") -> None:
    from stepwatch._tensorboard import patch

    patch(package)


class _Finder:
    captures = _PACKAGES

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name not in _PACKAGES:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            loader: Any = _Loader(spec.loader)
            spec.loader = loader
        return spec


class _Loader:
    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._loader.exec_module(module)
        _capture(module)
