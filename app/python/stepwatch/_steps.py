"""Decides the step of each call of `log`."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._definitions import Definitions

Numbers = dict[str, float]
Media = Sequence[Any]
Row = tuple[int, Numbers, Media, str]
"""A step, what to record at it, and the `order` of the `log` control line: empty, `behind` or `rewound`."""

# Lightning and Transformers log their step under these names, and do not always declare it.
_TRAINER_STEPS = ("trainer/global_step", "train/global_step")
_is_held_out = re.compile(r"(?<![a-z])(val|valid|validation|eval|evaluation|test|dev)(?![a-z])", re.I).search
_is_epoch = re.compile(r"(^|/)epoch$", re.I).search


class _Lap(NamedTuple):
    """How a counter that has started again is kept rising."""

    offset: int = 0
    first_step: int | None = None
    earlier_offset: int = 0


class StepCounter:
    """Counts as W&B does, but keeps the calls that W&B ignores for their lower step. Not thread-safe."""

    def __init__(self) -> None:
        self.current = 0
        self.definitions = Definitions()
        self.step_metric: str | None = None
        """The logged name whose value is the step. It is given up if it turns out not to count steps."""
        self.refused_step_metric: str | None = None
        self._candidates: tuple[str, ...] = _TRAINER_STEPS
        self._held: tuple[Numbers, Media, int | None] | None = None
        self._names_at_current: set[str] = set()
        # The highest step since the launch or the last rewind, and the latest step of each name.
        self._highest = -(2**63)
        self._reached: dict[str, int] = {}
        self._strays: dict[str, int] = {}
        # The names of the loops whose counters are far behind the run's step.
        self._counted_apart: set[str] = set()
        self._laps: dict[str, _Lap] = {}

    def resume_after(self, step: int) -> None:
        self.current = step + 1
        self._highest = step
        self._strays.clear()
        self._laps.clear()

    def count_by(self, metric: str | None) -> None:
        """Makes a logged value the step. If there are points already, it must first show that it goes on from them."""
        if metric is None or not self._reached:
            self.step_metric, self._candidates = metric, ()
        elif metric != self.step_metric:
            self._candidates = (metric,)

    def place(
        self, numbers: Numbers, media: Media, step: int | None, commit: bool | None, own_step: bool = False
    ) -> list[Row]:
        """Returns what is to be recorded now. With `own_step`, a given step holds even if there is a step metric."""
        commits = step is None if commit is None else commit
        if own_step and step is not None:
            return self._place_at(step, numbers, media, commits)
        for name in self._candidates:
            if name in numbers:
                self._consider(name, numbers, step)
                break
        if commit is False and self._candidates and step is None and not self._reached and self._held is None:
            # The rest of the first row may bring a trainer's step.
            self._held = numbers, media, step
            return []
        if self.step_metric is None and not self.definitions.counters and self._held is None:
            return self._place_by_call(numbers, media, step, commits)
        rows: list[Row] = []
        if self._held:
            held, held_media, held_step = self._held
            if step in (None, held_step) and held.keys().isdisjoint(numbers):
                numbers, media, step, self._held = {**held, **numbers}, [*held_media, *media], held_step, None
            else:
                rows = self.release()
        counters = self.definitions.counters_of(numbers) if self.definitions.counters else {}
        # A later call may add the row's step metric, as long as the row is not committed.
        if not commits and (numbers or media) and not all(name in numbers for name in (*counters, *self._run_keys())):
            if self.step_metric is None and step is not None and step < self.current:
                return rows + self._place_row(numbers, media, step, commits, counters)
            if self.step_metric is None and step is not None:
                self.current = step
            self._held = numbers, media, step
            return rows
        return rows + self._place_row(numbers, media, step, commits, counters)

    def release(self) -> list[Row]:
        """Returns the row that waits for its step metric, if there is one."""
        if self._held is None:
            return []
        (numbers, media, step), self._held = self._held, None
        return self._place_row(numbers, media, step, False, self.definitions.counters_of(numbers))

    def _run_keys(self) -> tuple[str, ...]:
        return () if self.step_metric is None else (self.step_metric,)

    def _consider(self, metric: str, numbers: Numbers, step: int | None) -> None:
        self._candidates = ()
        if metric in _TRAINER_STEPS and step is not None and self.step_metric is None:
            return
        if any(self._reached[name] > numbers[metric] for name in numbers if name in self._reached):
            self.refused_step_metric = metric
        else:
            self.step_metric = metric

    def _place_row(
        self, numbers: Numbers, media: Media, step: int | None, commits: bool, counters: dict[str, bool]
    ) -> list[Row]:
        latest = self.definitions.counters
        for name in latest:
            if name in numbers:
                latest[name] = numbers[name]
            elif counters.get(name) and name != self.step_metric and (value := latest[name]) is not None:
                numbers = {**numbers, name: value}
        metric = self.step_metric
        if metric is None or not self._follow_step_metric(metric, numbers):
            return self._place_by_call(numbers, media, step, commits)
        if self.current < self._reached.get(metric, self.current):
            # Lightning's validation batches give this name a count of their own, which is no resume.
            numbers = {name: value for name, value in numbers.items() if name != metric}
        return self._rows(self.current, numbers, media)

    def _follow_step_metric(self, metric: str, numbers: Numbers) -> bool:
        value = numbers.get(metric, self.current)
        is_step = abs(value) < 2**63 and value == int(value)
        if "step" not in metric.lower():
            # Several points an epoch would replace one another, whereas a step that comes again is a correction.
            names = numbers.keys() - {metric}
            if value != self.current:
                self._names_at_current = set()
            elif metric in numbers and not all(map(self.definitions.with_counter, names & self._names_at_current)):
                is_step = False
            self._names_at_current |= names
        if is_step:
            self.current = int(value)
        else:
            self.step_metric, self.refused_step_metric = None, metric
            self.current = max(self.current, self._highest + 1)
        return is_step

    def _place_by_call(self, numbers: Numbers, media: Media, step: int | None, commits: bool) -> list[Row]:
        if step is not None:
            if self._candidates is _TRAINER_STEPS and step != self.current:
                self._candidates = ()
            return self._place_at(step, numbers, media, commits)
        step = self.current
        self.current += bool(commits)
        return self._rows(step, numbers, media)

    def _place_at(self, step: int, numbers: Numbers, media: Media, commits: bool) -> list[Row]:
        if self._counted_apart:
            step = self._kept_rising(step, numbers)
        if step >= self.current and self.step_metric is None:
            self.current = step + bool(commits)
        if step >= self._highest:
            return self._rows(step, numbers, media)
        # A loop with a counter of its own may log a name of the training too, which stays with the training's steps.
        passed = [name for name in numbers if self._reached.get(name, step) > step]
        shared = {name: numbers[name] for name in passed if not _is_held_out(name)}
        own = [name for name in numbers if name not in passed and not _is_epoch(name)]
        # The first row of a rewind may have names that were not logged lately, but it seldom goes back so far.
        is_other_loop = 2 * step < self._highest or any(map(_is_held_out, own))
        if shared and own and is_other_loop and sum(not _is_epoch(name) for name in shared) <= len(own):
            rest = {name: value for name, value in numbers.items() if name not in shared}
            return self._rows(self._highest, shared, ()) + self._rows(step, rest, media)
        rows = self._rows(step, numbers, media)
        if rows[0][3] == "rewound" and self.step_metric is None:
            self.current = step + bool(commits)
        return rows

    def _kept_rising(self, step: int, numbers: Numbers) -> int:
        """In a run with several counters, one that starts again counts batches or episodes, and is no restart."""
        names = [name for name in numbers if name in self._counted_apart]
        names = names or [name for name in numbers if name in self._reached and not _is_epoch(name)]
        if not names:
            return step
        lap = self._laps.get(names[0], _Lap())
        reached = max(map(self._reached.__getitem__, names))
        if reached == lap.first_step and step + lap.earlier_offset >= reached:
            # The counter goes on where it was, so that was a single call with a lower step.
            lap = _Lap(lap.earlier_offset)
        elif 0 <= step <= 1 and step + lap.offset < reached < 2**62:
            lap = _Lap(reached + 1 - step, reached + 1, lap.offset)
        if lap.offset or names[0] in self._laps:
            self._laps.update(dict.fromkeys(names, lap))
        return min(step + lap.offset, 2**63 - 1)

    def _rows(self, step: int, numbers: Numbers, media: Media) -> list[Row]:
        order = ""
        if step < self._highest:
            order = self._order_behind(step, numbers)
        elif numbers:
            self._highest = step
        reached = self._reached
        for name in numbers:
            reached[name] = step
        return [(step, numbers, media, order)]

    def _order_behind(self, step: int, numbers: Numbers) -> str:
        """Training has gone back once one of its metrics logs two rising steps that it had passed."""
        for name in numbers:
            reached = self._reached.get(name, step)
            if _is_epoch(name):
                continue
            if reached < step and self._strays.get(name) == reached:
                self._highest = step
                self._strays.clear()
                return "rewound"
            if reached > step and name not in self._counted_apart and not _is_held_out(name):
                self._strays[name] = step
            elif reached <= step and 2 * step < self._highest and self._strays.get(name) != step:
                self._counted_apart.add(name)
        return "behind"
