"""Finds the run's step for values that were measured at an optimizer's update."""

import collections
import dataclasses
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ._steps import Numbers

_MOST_WAITING = 1000


@dataclasses.dataclass
class Measurement:
    update: int
    time: float = dataclasses.field(default_factory=time.time)
    step: int | None = None
    values: Numbers = dataclasses.field(default_factory=dict)
    complete: threading.Event = dataclasses.field(default_factory=threading.Event)
    """Set once `values` are final. Those of a sharded model wait for other ranks."""


class _Anchor(NamedTuple):
    """The script logged at `step` when the optimizer had made so many updates."""

    updates: int
    step: int


class UpdateClock:
    """Counts one optimizer's updates, and places a measurement between the rows that the script logged around it."""

    def __init__(self, early_rows: int, early_names: frozenset[str], early_step: int, start: int) -> None:
        """The early rows are those before the first update, and the last of them has `early_names` and `early_step`.
        `start` is the step at which the run stood before them."""
        self.updates = 0
        self.waiting: collections.deque[Measurement] = collections.deque(maxlen=_MOST_WAITING)
        self._early_rows, self._early_names = early_rows, early_names
        self._rows_after_first_update = 0
        self._previous = _Anchor(0, early_step) if early_rows else None
        self._start = _Anchor(0, start)

    def go_back(self, step: int) -> None:
        self.waiting.clear()
        self._previous, self._start = None, _Anchor(self.updates, step)

    def note_row(self, step: int, names: Iterable[str]) -> None:
        if self._early_names:
            # Other names than the training's are an evaluation or a set-up, whose step proves nothing.
            if self._early_names != frozenset(names):
                self._early_rows, self._previous = 0, None
            self._early_names = frozenset()
        self._rows_after_first_update += self.updates == 1
        now = _Anchor(self.updates, step)
        self.place(now)
        self._previous = now

    def place(self, now: _Anchor | None) -> None:
        """Gives a step to each measurement up to the row `now`, and drops those for which none can be known."""
        if not self.waiting or self.waiting[-1].step is not None:
            return
        # A loop that logs before it updates has logged a whole update's rows before the first one.
        logs_first = not self._early_names and self._early_rows >= max(self._rows_after_first_update, 1)
        for measurement in list(self.waiting):
            if measurement.step is None:
                measurement.step = self._step_of(measurement.update - logs_first, now)
            if measurement.step is None:
                self.waiting.remove(measurement)

    def _step_of(self, updates: int, now: _Anchor | None) -> int | None:
        before = self._previous
        if before and updates == before.updates:
            return before.step
        if now is None or updates == now.updates:
            return now.step if now else None
        if before:
            span = now.updates - before.updates
            return now.step - (now.updates - updates) * (now.step - before.step) // span
        # Before the first row, the step is known only if that row shows that steps count updates.
        counts_updates = abs((now.step - self._start.step) - (now.updates - self._start.updates)) <= 1
        return now.step - (now.updates - updates) if counts_updates else None


class UpdateClocks:
    """The clocks of one run. Use it under the run's lock."""

    def __init__(self, resume_step: int | None, next_step: int) -> None:
        self.rows = 0
        """How many rows have advanced the run's step."""
        self._clocks: list[UpdateClock] = []
        self._resume_step = self._step = resume_step
        self._start = next_step if resume_step is None else resume_step
        self._names: Iterable[str] = ()
        self._reached: dict[str, int] = {}
        self._prefixes: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._models = 0

    def prefix_for(self, model: Any) -> str:
        """Tells a run's models apart, as W&B does."""
        if model not in self._prefixes:
            self._prefixes[model] = f"graph_{self._models}." if self._models else ""
            self._models += 1
        return self._prefixes[model]

    def add(self, early_rows: int) -> UpdateClock:
        names = frozenset(self._names if early_rows else ())
        self._clocks.append(UpdateClock(early_rows, names, self._step or 0, self._start))
        return self._clocks[-1]

    def note_row(self, step: int, numbers: Numbers, order: str) -> None:
        if order == "rewound":
            self.go_back(step - 1, keeps_latest=True)
        if self._step is None or step > self._step:
            self.rows += 1
            self._step, self._names = step, numbers
            for clock in self._clocks:
                clock.note_row(step, numbers)

    def go_back(self, step: int, *, keeps_latest: bool = False) -> None:
        self._resume_step = self._step = self._start = step
        self._reached.clear()
        for clock in self._clocks:
            latest = [each for each in clock.waiting if keeps_latest and each.update == clock.updates]
            clock.go_back(step)
            clock.waiting.extend(each for each in latest if each.step is None)

    def end(self) -> list[Measurement]:
        """No more rows come. Returns the measurements that have a step, and are yet to be taken."""
        for clock in self._clocks:
            clock.place(None)
        return [measurement for clock in self._clocks for measurement in clock.waiting]

    def take_ready(self) -> Iterator[tuple[int, float, Numbers]]:
        """Yields a step, a time and values. No name's steps repeat or go back, which would read as a resume."""
        for clock in self._clocks:
            waiting = clock.waiting
            while waiting and (step := waiting[0].step) is not None and waiting[0].complete.is_set():
                first = waiting.popleft()
                if waiting and waiting[0].step == step:
                    continue
                floor = -1 if self._resume_step is None else self._resume_step
                if fresh := {n: value for n, value in first.values.items() if step > self._reached.get(n, floor)}:
                    self._reached.update(dict.fromkeys(fresh, step))
                    yield step, first.time, fresh
