"""What `define_metric` has said about a run's metrics."""

import fnmatch
from collections.abc import Iterable

from ._settings import STATISTICS, as_glob


class Metric(str):
    """A name or a pattern that was given to `define_metric`, with what the calls for it have said so far."""

    step_metric: str | None = None
    step_sync = False
    hidden = False
    summary: tuple[str, ...] | None = None
    goal: str | None = None

    @property
    def name(self) -> str:
        return str(self)

    def statistics(self) -> list[str]:
        best = "max" if self.goal == "maximize" else "min"
        asked = dict.fromkeys(best if word == "best" else word for word in self.summary or ())
        return [] if "none" in asked else [word for word in asked if word in STATISTICS]

    def better(self) -> str | None:
        """Which way is better. Without a goal, a summary that keeps only one extreme tells."""
        extremes = {self.goal[:3]} if self.goal else {"min", "max"}.intersection(self.summary or ())
        return None if len(extremes) != 1 else "higher" if "max" in extremes else "lower"


class Definitions:
    """Not thread-safe."""

    def __init__(self) -> None:
        self.counters: dict[str, float | None] = {}
        """The latest value of each step metric that only some metrics have."""
        self._metrics: dict[str, Metric] = {}
        self._counted: dict[str, Metric | None] = {}

    def define(
        self,
        name: str,
        step_metric: str | None,
        step_sync: bool | None,
        hidden: bool | None,
        summary: str | None,
        goal: str | None,
        overwrite: bool | None,
    ) -> Metric:
        """Adds to the earlier definition of `name`, or with `overwrite` replaces it."""
        earlier = self._metrics.pop(name, None)
        metric = self._metrics[name] = Metric(name)
        if earlier is not None and not overwrite:
            vars(metric).update(vars(earlier))
        if step_metric is not None:
            metric.step_metric = step_metric
            if name != "*":
                self.counters.setdefault(step_metric, None)
        metric.step_sync |= step_metric is not None if step_sync is None else bool(step_sync)
        metric.hidden |= bool(hidden)
        if summary:
            kept = [word for word in metric.summary or () if word != "none"]
            metric.summary = tuple(dict.fromkeys([*kept, *(word.strip() for word in summary.lower().split(","))]))
        if goal:
            metric.goal = {"min": "minimize", "max": "maximize"}.get(goal[:3].lower(), metric.goal)
        self._counted.clear()
        return metric

    def with_counter(self, name: str) -> Metric | None:
        """The latest definition, other than that of `*`, which gives the metric a step metric."""
        if name not in self._counted:
            matching = [
                metric
                for metric in self._metrics.values()
                if metric != "*" and metric.step_metric and fnmatch.fnmatchcase(name, as_glob(metric))
            ]
            self._counted[name] = matching[-1] if matching else None
        return self._counted[name]

    def counters_of(self, names: Iterable[str]) -> dict[str, bool]:
        """The step metrics of those metrics, and for each whether its latest value is to be logged with them."""
        try:
            metrics = {*map(self._counted.__getitem__, names)}
        except KeyError:
            metrics = {*map(self.with_counter, names)}
        counters: dict[str, bool] = {}
        for metric in metrics:
            if metric and metric.step_metric:
                counters[metric.step_metric] = metric.step_sync or counters.get(metric.step_metric, False)
        return counters
