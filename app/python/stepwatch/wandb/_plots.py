"""`wandb.plot`: each chart is recorded as the table behind it, under W&B's name `<key>_table`."""

import bisect
import collections
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._media import Item, Media, table_bytes
from .._pictures import copy_of_array
from ._data_types import Table

_MOST_CURVE_POINTS = 10_000


class Chart(Media):
    def __init__(self, table: Table, title: str | None = "") -> None:
        self.table = table
        self._title = title or ""

    def _items(self) -> list[Item]:
        return [self._named(item) for item in self.table._items()]

    def _named(self, item: Item) -> Item:
        return dataclasses.replace(item, name_suffix="_table" + item.name_suffix, caption=item.caption or self._title)


class _ComputedChart(Chart):
    """Copies its inputs, and leaves computing the rows to the media thread."""

    def __init__(self, columns: list[str], title: str, rows: Callable[..., Iterable[Any]], *inputs: Any) -> None:
        self._columns, self._title, self._compute = columns, title or "", rows
        self._inputs = [v if v is None else copy_of_array(v) if hasattr(v, "shape") else list(v) for v in inputs]

    @functools.cached_property
    def table(self) -> Table:  # type: ignore[override]
        return Table(self._columns, list(self._compute(*map(_plain, self._inputs))))

    def _items(self) -> list[Item]:
        weight = 64 * sum(len(values) for values in self._inputs if values is not None)
        return [self._named(Item("table", lambda: table_bytes(self._columns, self.table.data), weight))]


def _plain(values: Any) -> Any:
    if hasattr(values, "tolist"):
        return values.tolist()
    return [_plain(value) for value in values] if isinstance(values, list | tuple) else values


def plot_table(vega_spec_name: str, data_table: Table, fields: Any, string_fields: Any = None, **_: Any) -> Chart:
    return Chart(data_table, (string_fields or {}).get("title"))


def line(table: Table, x: str, y: str, stroke: str | None = None, title: str = "", split_table: bool = False) -> Chart:
    return Chart(table, title)


def scatter(table: Table, x: str, y: str, title: str = "", split_table: bool = False) -> Chart:
    return Chart(table, title)


def bar(table: Table, label: str, value: str, title: str = "", split_table: bool = False) -> Chart:
    return Chart(table, title)


def histogram(table: Table, value: str, title: str = "", split_table: bool = False) -> Chart:
    return Chart(table, title)


def line_series(xs: Any, ys: Any, keys: Any = None, title: str = "", xname: str = "x", **_: Any) -> Chart:
    xs, ys = _plain(xs if hasattr(xs, "tolist") else list(xs)), _plain(ys)
    xs = xs if xs and isinstance(xs[0], list | range) else [xs] * len(ys)
    keys = [f"line_{index}" for index in range(len(ys))] if keys is None else keys
    if not len(xs) == len(keys) == len(ys):
        raise ValueError("wandb.plot.line_series: give as many xs and keys as ys")
    rows = [[x, key, y] for key, *pair in zip(keys, xs, ys, strict=True) for x, y in zip(*pair, strict=False)]
    return Chart(Table(["step", "lineKey", "lineVal"], rows), title)


def confusion_matrix(
    probs: Any = None, y_true: Any = None, preds: Any = None, class_names: Any = None, title: str = "", **_: Any
) -> Chart:
    def rows(probs: Any, truth: Any, preds: Any, names: Any) -> Iterator[Any]:
        preds = [row.index(max(row)) for row in probs] if preds is None else preds
        counts = collections.Counter(zip(truth, preds, strict=True))
        classes = sorted({*truth, *preds}) if names is None else range(len(names))
        if strays := {*truth, *preds} - set(classes):
            raise ValueError(f"class_names has no name for the class {min(strays)!r}")
        named = list(zip(classes, names or [f"Class_{index + 1}" for index in range(len(classes))], strict=True))
        return ([actual, predicted, counts[a, p]] for (a, actual), (p, predicted) in itertools.product(named, named))

    return _ComputedChart(["Actual", "Predicted", "nPredictions"], title, rows, probs, y_true, preds, class_names)


def roc_curve(
    y_true: Any, y_probas: Any = None, labels: Any = None, classes_to_plot: Any = None, title: str = "", **_: Any
) -> Chart:
    def rows(*inputs: Any) -> Iterator[Any]:
        curves = list(_hits_by_class(*inputs))
        for label, hits in curves:
            positives, negatives = hits[-1]
            stride = 1 + len(hits) * len(curves) // _MOST_CURVE_POINTS
            for true, false in [(0, 0), *hits[:-1:stride], hits[-1]]:
                yield [label, round(false / negatives, 3) if negatives else None, round(true / positives, 3)]

    return _ComputedChart(["class", "fpr", "tpr"], title, rows, y_true, y_probas, labels, classes_to_plot)


def pr_curve(
    y_true: Any = None,
    y_probas: Any = None,
    labels: Any = None,
    classes_to_plot: Any = None,
    interp_size: int = 21,
    title: str = "",
    **_: Any,
) -> Chart:
    def rows(*inputs: Any) -> Iterator[Any]:
        for label, hits in _hits_by_class(*inputs):
            recalls = [0, *(true / hits[-1][0] for true, _ in hits)]
            precisions = [1, *(true / (true + false) for true, false in hits)]
            # The interpolated precision is the best at that recall or a higher one.
            best: list[float] = list(itertools.accumulate(reversed(precisions), lambda a, b: max(a, b)))[::-1]
            for recall in (index / max(interp_size - 1, 1) for index in reversed(range(interp_size))):
                yield [label, round(best[bisect.bisect_left(recalls, recall)], 3), round(recall, 3)]

    return _ComputedChart(["class", "precision", "recall"], title, rows, y_true, y_probas, labels, classes_to_plot)


def _hits_by_class(truth: Any, scores: Any, labels: Any, chosen: Any) -> Iterator[tuple[Any, list[tuple[int, int]]]]:
    """For each class, its label and the true and false positives at each threshold, from the highest down."""
    for column, kind in enumerate(sorted(set(truth))):
        if chosen is not None and kind not in chosen:
            continue
        is_index = isinstance(kind, int) and 0 <= kind < len(scores[0])
        ranked = [(row[kind if is_index else column], one == kind) for row, one in zip(scores, truth, strict=True)]
        ranked.sort(reverse=True)
        found = itertools.accumulate(int(hit) for _, hit in ranked)
        # Of equal scores, the last one gives the threshold's counts.
        hits = {score: (true, n - true) for n, ((score, _), true) in enumerate(zip(ranked, found, strict=True), 1)}
        yield labels[kind] if labels is not None and isinstance(kind, int) else kind, list(hits.values())


_NAMES = "plot_table line scatter bar histogram line_series confusion_matrix roc_curve pr_curve"
PLOTS: dict[str, Callable[..., Chart]] = {name: globals()[name] for name in _NAMES.split()}
