"""What the stand-in cannot do: it warns once, and does nothing."""

import inspect
from collections.abc import Iterator
from typing import Any

from .._recorder import warn
from .._values import NotRecorded
from ._errors import Error

_warned: set[str] = set()


class CommError(Error):
    """Raised where only W&B's servers could answer, and going on without them would give a wrong result."""


def warn_unsupported(name: str) -> None:
    if name not in _warned:
        _warned.add(name)
        warn(f"{name} is not supported, and does nothing")


class Nothing(NotRecorded):
    """Stands for all that is not supported, and for whatever comes of it."""

    def __init__(self, name: str, /, *, has_warned: bool = False) -> None:
        self._name = name
        self._has_warned = has_warned

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if not self._has_warned:
            warn_unsupported(self._name)
        # As a decorator, it leaves the function or the class as it is.
        if len(arguments) == 1 and not options and (inspect.isfunction(arguments[0]) or inspect.isclass(arguments[0])):
            return arguments[0]
        return Nothing(self._name, has_warned=True)

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type, ...]:
        def construct(instance: Any, *_: Any, **__: Any) -> None:
            warn_unsupported(self._name)

        return (type(self._name.rpartition(".")[2], (WithRestOfWandb,), {"__init__": construct}),)

    def __or__(self, other: Any) -> Any:
        """For annotations such as `wandb.Graph | None`."""
        return self

    __ror__ = __or__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Nothing(f"{self._name}.{name}", has_warned=self._has_warned)

    def __getitem__(self, key: Any) -> "Nothing":
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __bool__(self) -> bool:
        return False

    def __enter__(self) -> "Nothing":
        return self

    def __exit__(self, *_: Any) -> None:
        pass

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, Nothing) and instance._name == self._name

    def __subclasscheck__(self, subclass: type) -> bool:
        return False

    def __repr__(self) -> str:
        return f"<{self._name}, not supported>"


class WithRestOfWandb:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("shape", "detach", "tolist", "item"):
            raise AttributeError(name)
        return Nothing(f"wandb.{type(self).__name__}.{name}")
