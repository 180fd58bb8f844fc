"""A run's config and summary: dicts that also take attributes, and that pass each change on."""

import dataclasses
import fnmatch
import math
import os
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from types import ModuleType
from typing import Any

from ._config_files import read_config_file
from ._values import flatten, without_omegaconf

STATISTICS = ("min", "max", "mean", "first", "last")
_CARRIED = ("min", "max", "first")


class _Watched(MutableMapping[str, Any]):
    def __init__(self, on_change: Callable[[], None]) -> None:
        vars(self).update(_values={}, _on_change=on_change)

    _values: dict[str, Any]
    _on_change: Callable[[], None]

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def __delitem__(self, key: str) -> None:
        del self._values[key]
        self._on_change()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._values))

    def __len__(self) -> int:
        return len(self._values)

    def __getattr__(self, key: str) -> Any:
        if key.startswith("__") or key not in vars(self).get("_values", ()):
            raise AttributeError(f"{type(self).__name__.lower()} has no {key!r}")
        return self._values[key]

    def __setattr__(self, key: str, value: Any) -> None:
        self[key] = value

    def __delattr__(self, key: str) -> None:
        del self[key]

    def __repr__(self) -> str:
        return repr(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy, as in a checkpoint, is apart from the run and must load without this package.
        return dict, (self.as_dict(),)

    def as_dict(self) -> dict[str, Any]:
        return dict(self._values)

    # Scripts use this private name of W&B's.
    _as_dict = as_dict

    def update(self, other: Any = (), /, allow_val_change: bool | None = None, **more: Any) -> None:
        self._store({**top_level(other), **more})
        self._on_change()

    def _store(self, values: dict[str, Any]) -> None:
        self._values.update(values)


class Config(_Watched):
    """Holds values as they were given. A change inside one of them is recorded with the next change of the config."""

    _pinned: Mapping[str, Any] = {}

    def _pin(self, values: Mapping[str, Any]) -> None:
        """Sets values that no later change replaces, as those of a sweep's trial."""
        vars(self)["_pinned"] = values
        self.update()

    def _store(self, values: dict[str, Any]) -> None:
        super()._store(values)
        if self._pinned:
            self._values.update(_laid_over(self._values, self._pinned))

    def setdefaults(self, defaults: Any) -> None:
        self.update({key: value for key, value in top_level(defaults).items() if key not in self})


class Summary(_Watched):
    """The last value logged under each name, unless one was set since, or statistics of it were asked for."""

    _set: dict[str, Any]
    _wanted: dict[str, list[str]]
    _tallies: dict[str, "_Tally | None"]

    def __init__(self, on_change: Callable[[], None]) -> None:
        super().__init__(on_change)
        vars(self).update(_set={}, _wanted={}, _tallies={})

    def __delitem__(self, key: str) -> None:
        self._set.pop(key, None)
        super().__delitem__(key)

    def _store(self, values: dict[str, Any]) -> None:
        super()._store(values)
        self._set.update(values)

    def _ask_for(self, pattern: str, statistics: list[str]) -> None:
        self._wanted.pop(pattern, None)  # Of the patterns that match a name, the last one holds.
        self._wanted[pattern] = statistics
        for name in [name for name in self._tallies if _matches(pattern, name)]:
            if statistics and (tally := self._tallies[name]):
                tally.wanted = statistics
            else:
                del self._tallies[name]

    def _note(self, numbers: Mapping[str, float]) -> bool:
        """Takes a log's numbers. Returns whether `_recorded` has changed."""
        self._values.update(numbers)
        if not self._set and not self._wanted:
            return False
        changed = False
        for name, value in numbers.items():
            before = self._set.pop(name, None)
            if tally := self._tally_of(name):
                self._set[name] = self._values[name] = tally.add(value)
            changed = changed or (before is not None if tally is None else before != self._set[name])
        return changed

    def _tally_of(self, name: str) -> "_Tally | None":
        if name not in self._tallies:
            wanted = [asked for pattern, asked in self._wanted.items() if _matches(pattern, name)]
            # A resumed run's summary holds what the earlier launches reached.
            earlier = {kind: self._values[key] for kind in _CARRIED if (key := f"{name}/{kind}") in self._values}
            self._tallies[name] = _Tally(wanted[-1], earlier) if wanted and wanted[-1] else None
        return self._tallies[name]

    def _recorded(self) -> tuple[dict[str, float], list[str]]:
        """The numbers that differ from a curve's last point, and the names of what is no number."""
        numbers: dict[str, float] = {}
        others: dict[str, Any] = {}
        flatten(self._set, numbers, others)
        return numbers, list(others)


@dataclasses.dataclass
class _Tally:
    wanted: list[str]
    known: dict[str, float]
    count: int = 0
    total: float = 0

    def add(self, value: float) -> dict[str, float]:
        known = self.known
        known["last"] = value
        known.setdefault("first", value)
        if not math.isnan(value):
            self.count += 1
            self.total += value
            known["min"] = min(known.get("min", value), value)
            known["max"] = max(known.get("max", value), value)
            known["mean"] = self.total / self.count
        return {name: known[name] for name in self.wanted if name in known}


def _laid_over(below: Any, above: Any) -> Any:
    if not isinstance(below, Mapping) or not isinstance(above, Mapping):
        return above
    return {**below, **{key: _laid_over(below.get(key), value) for key, value in above.items()}}


def _matches(pattern: str, name: str) -> bool:
    return fnmatch.fnmatchcase(name, as_glob(pattern))


def as_glob(pattern: str) -> str:
    """In W&B's patterns only the star is special."""
    return pattern.replace("[", "[[]").replace("?", "[?]")


def top_level(settings: Any) -> dict[str, Any]:
    """The names and values of a dict, a list of pairs, a dataclass, a namespace, absl's flags, a plain object, or a
    YAML or JSON file."""
    if isinstance(settings, str | os.PathLike):
        return read_config_file(settings)
    if isinstance(settings, ModuleType) and settings.__name__ == "absl.flags":
        settings = settings.FLAGS
    if hasattr(type(settings), "flag_values_dict"):
        return dict(settings.flag_values_dict())
    settings = without_omegaconf(settings)
    if dataclasses.is_dataclass(settings):
        return {field.name: getattr(settings, field.name, None) for field in dataclasses.fields(settings)}
    if hasattr(settings, "keys") or isinstance(settings, list | tuple):
        return dict(settings)
    names = [name for name in dir(settings) if not name.startswith("_")] if hasattr(settings, "__dict__") else None
    if names is None:
        raise TypeError(f"config: use a dict, a dataclass or a namespace, not {type(settings).__name__}")
    values = {name: getattr(settings, name, None) for name in dict.fromkeys([*vars(settings), *names]) if name in names}
    return {name: value for name, value in values.items() if name in vars(settings) or not callable(value)}
