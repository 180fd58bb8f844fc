"""What a trainer lets others ask of it: actions, and knobs with their bounds."""

import collections
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any

from ._command import items_of
from ._recorder import warn
from ._values import as_number

KnobRanges = Mapping[str, Sequence[float]]
"""By name: the value to start with, the least and the most."""

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_./-]{0,63}")
_MOST_NAMES = 64


class Knobs(MutableMapping[str, float]):
    """The knobs' present values. Assign those that a checkpoint has kept: each is held within its bounds, and a name
    that is no longer declared is passed over with a warning."""

    def __init__(self, ranges: KnobRanges | None = None, on_change: Callable[[], None] | None = None) -> None:
        if not isinstance(ranges, Mapping | None):
            raise TypeError(f"knobs: use a dict such as {{'lr_scale': (1.0, 0.0, 2.0)}}, not {type(ranges).__name__}")
        self._values: dict[str, float] = {}
        self._bounds: dict[str, tuple[float, float]] = {}
        self._on_change = on_change
        for name, given in (ranges or {}).items():
            numbers = [_finite(number) for number in given] if isinstance(given, Iterable) else []
            if len(numbers) != 3 or not numbers[1] <= numbers[0] <= numbers[2]:
                raise ValueError(f"knobs: {name!r} needs (start, least, most), with its start between finite bounds")
            self._values[name], self._bounds[name] = numbers[0], (numbers[1], numbers[2])

    def __getitem__(self, name: str) -> float:
        return self._values[name]

    def __setitem__(self, name: str, value: float) -> None:
        number = _finite(value)
        if name not in self._bounds or math.isnan(number):
            warn(f"{name!r} is not set to {value!r}: it must be a declared knob, with a finite number")
            return
        least, most = self._bounds[name]
        self._values[name] = min(max(number, least), most)
        if self._values[name] != number:
            warn(f"{name!r} is set to {self._values[name]}, since {number} is out of its bounds")
        if self._on_change:
            self._on_change()

    def __delitem__(self, name: str) -> None:
        raise TypeError("a knob cannot be removed")

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy, as in a checkpoint, is apart from the run and must load without this package.
        # torch.load takes this class by default, and not `dict`.
        return collections.OrderedDict, (), None, None, iter(self._values.items())

    def _ranges(self) -> dict[str, tuple[float, float, float]]:
        return {name: (value, *self._bounds[name]) for name, value in self._values.items()}

    def _allows(self, name: str, value: float) -> bool:
        return name in self._bounds and self._bounds[name][0] <= value <= self._bounds[name][1]


def checked_actions(actions: Iterable[str] | None, knobs: Knobs) -> list[str]:
    names = [] if actions is None else items_of("actions", actions, '["checkpoint", "stop"]')
    every = [*names, *knobs]
    for place, name in enumerate(every):
        option = "actions" if place < len(names) else "knobs"
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise ValueError(f"{option}: {name!r} must be a letter and up to 63 more letters, digits or _ - . /")
        if name in every[:place]:
            raise ValueError(f"{option}: {name!r} is declared twice")
        if place == _MOST_NAMES:
            raise ValueError(f"actions and knobs: declare at most {_MOST_NAMES}")
    return names


def _finite(value: Any) -> float:
    """NaN for anything but a finite number."""
    number = as_number(value)
    return float(number) if number is not None and math.isfinite(number) else math.nan
