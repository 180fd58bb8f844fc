"""What can be logged beside numbers. Each takes a copy when it is made, and leaves the slow work for later."""

import bisect
import dataclasses
import functools
import importlib
import io
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from types import ModuleType
from typing import Any

from ._pictures import as_numpy, bytes_of, copy_of_array, is_pil_image, snapshot
from ._values import NoNumber, NotRecorded, as_number

LARGEST_ITEM_BYTES = 64 << 20
_LIKELY_CELL_BYTES = 256
_PLAIN_TYPES = frozenset((str, int, float, bool, type(None)))


@dataclasses.dataclass
class Item:
    kind: str
    encode: Callable[[], bytes]
    """Returns the item's bytes, or raises the reason why it cannot be recorded. Any thread may call it."""
    weight: int = 0
    caption: str = ""
    """`encode` may extend the caption."""
    name_suffix: str = ""
    extension: str = ""
    """The file's extension, for the kind "file"."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Encodes the item now, so that it can be sent to another process."""
        encode: Callable[[], bytes]
        try:
            encode = functools.partial(bytes, self.encode())
        except Exception as error:  # As in Media._take.
            encode = _raising(error)
        return Item, (self.kind, encode, self.weight, self.caption, self.name_suffix, self.extension)


class Media(NoNumber):
    """The base of media values. Invalid contents do not raise, but cause a warning when the value is logged."""

    _item: Item

    def _take(self, kind: str, copy: Callable[[], tuple[Callable[[], bytes], int]], caption: Any = None) -> None:
        try:
            encode, weight = copy()
        except Exception as error:  # Each library has errors of its own, and none may stop the training.
            encode, weight = _raising(error), 0
        self._item = Item(kind, encode, weight, "" if caption is None else str(caption))

    def _items(self) -> list[Item]:
        return [self._item]


class Image(Media):
    """A picture, from a file's path or bytes, a NumPy or torch array, a PIL image or a matplotlib figure. Without
    `normalize`, an array's values are on the scale of 0 to 255, whatever their range."""

    def __init__(self, picture: Any, caption: str | None = None, *, normalize: bool = True) -> None:
        if isinstance(picture, Image):
            self._item = dataclasses.replace(picture._item, caption=str(caption or picture._item.caption))
            return
        if _wandb_kind(picture) == "Image":
            picture, caption = getattr(picture, "_path", None), caption or getattr(picture, "_caption", None)

        def copy() -> tuple[Callable[[], bytes], int]:
            if isinstance(picture, str | os.PathLike):
                with open(picture, "rb") as file:
                    data = file.read(LARGEST_ITEM_BYTES + 1)
            elif isinstance(picture, bytes | io.BytesIO):
                data = picture if isinstance(picture, bytes) else picture.getvalue()
            else:
                return snapshot(picture, "guessed" if normalize else "bytes")
            return lambda: data, len(data)

        self._take("image", copy, caption)


class Histogram(Media):
    """A histogram of a list or an array of any shape, in `bins` equal buckets. NaN and infinity are counted apart."""

    def __init__(self, values: Any, bins: int = 64) -> None:
        def copy() -> tuple[Callable[[], bytes], int]:
            is_array = hasattr(values, "shape")
            kept = copy_of_array(values) if is_array else list(values)

            def encode() -> bytes:
                edges, counts, not_finite = (_count_array if is_array else _count_list)(kept, bins)
                self._item.caption = f"{not_finite} value{'s' * (not_finite > 1)} NaN or inf" if not_finite else ""
                return json_bytes({"edges": edges, "counts": counts})

            return encode, bytes_of(kept) if is_array else 32 * len(kept)

        self._take("histogram", copy)

    def _take_counted(self, counts: Iterable[Any], edges: Iterable[Any]) -> None:
        def copy() -> tuple[Callable[[], bytes], int]:
            data = json_bytes({"edges": [*map(float, edges)], "counts": [*map(float, counts)]})
            return lambda: data, len(data)

        self._take("histogram", copy)


class Text(Media):
    """A text, which is shown as Markdown."""

    def __init__(self, text: Any) -> None:
        def copy() -> tuple[Callable[[], bytes], int]:
            kept = str(text)
            return lambda: kept.encode("utf-8", "replace"), len(kept)

        self._take("text", copy)


class Table(Media):
    """A table with a value for each column in each row. The rows are copied when it is logged, so it may grow until
    then."""

    def __init__(self, columns: Iterable[Any], rows: Iterable[Iterable[Any]] = ()) -> None:
        self.columns = list(columns)
        self.rows: list[Any] = rows if isinstance(rows, list) else list(rows)

    def _items(self) -> list[Item]:
        """A picture or other media in a cell becomes an item of its own, under the column's name."""
        pictures: list[Item] = []

        def copy_of(cell: Any, column: str, row: int) -> Any:
            if isinstance(cell, NotRecorded):
                return None
            if isinstance(cell, dict | list | set):
                return deepcopy(cell)
            if not _is_picture(cell) and not isinstance(cell, Media):
                return copy_of_array(cell) if hasattr(cell, "shape") and hasattr(cell, "tolist") else cell
            for item in items_in(cell):
                caption = f"row {row}: {item.caption}" if item.caption else f"row {row}"
                pictures.append(dataclasses.replace(item, caption=caption, name_suffix=f"/{column}{item.name_suffix}"))
            return f"{'picture' if _is_picture(cell) else 'item'} of row {row}"

        def copy() -> tuple[Callable[[], bytes], int]:
            columns = [str(column) for column in self.columns]
            rows = [[*map(row.get, self.columns)] if isinstance(row, Mapping) else list(row) for row in self.rows]
            for number, row in enumerate(rows, 1):
                if not _PLAIN_TYPES.issuperset(map(type, row)):
                    row[: len(columns)] = [copy_of(*pair, number) for pair in zip(row, columns, strict=False)]
            return lambda: table_bytes(columns, rows), _LIKELY_CELL_BYTES * len(columns) * len(rows)

        self._take("table", copy)
        return [self._item, *pictures]


def table_of(columns: Any, rows: Any, dataframe: Any = None) -> Table:
    """Makes a table from W&B's arguments, any of which may be None."""
    if dataframe is None and hasattr(rows, "itertuples"):
        dataframe = rows
    if dataframe is not None:
        return Table(dataframe.columns, map(list, dataframe.itertuples(index=False, name=None)))
    if hasattr(rows, "tolist"):
        rows = rows.tolist()
    return Table(("Input", "Output", "Expected") if columns is None else columns, [] if rows is None else list(rows))


def items_in(value: Any) -> list[Item]:
    """The media items in our objects, in W&B's, in a bare PIL image or figure, or in a list of those; otherwise
    none."""
    if isinstance(value, list | tuple):
        first = next((one for one in value if one is not None), None)
        if not (isinstance(first, Media) or _is_picture(first) or _wandb_kind(first)):
            return []
        refused = Item("text", functools.partial(_raise, "a part of the list is no Image, Histogram, Text or Table"))
        return [item for one in value if one is not None for item in items_in(one) or [refused]]
    kind = _wandb_kind(value)
    if kind == "Table":
        value = Table(value.columns, value.data)
    elif kind == "Histogram":
        counted, value = value, Histogram(())
        value._take_counted(counted.histogram, counted.bins)
    elif not isinstance(value, Media) and _is_picture(value):
        value = Image(value)
    return value._items() if isinstance(value, Media) else []


def _wandb_kind(value: Any) -> str:
    return type(value).__name__ if type(value).__module__.startswith("wandb.") else ""


def _is_picture(value: Any) -> bool:
    is_figure = hasattr(type(value), "savefig") or (
        isinstance(value, ModuleType) and value.__name__ == "matplotlib.pyplot"
    )
    return isinstance(value, Image) or _wandb_kind(value) == "Image" or is_pil_image(value) or is_figure


def _raise(words: str) -> bytes:
    raise ValueError(words)


def _raising(error: Exception) -> Callable[[], bytes]:
    # Keep only the message, since the traceback would keep the trainer's tensors alive.
    return functools.partial(_raise, str(error) or type(error).__name__)


def _flat(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _flat(value)
        else:
            yield from value.reshape(-1).tolist() if hasattr(value, "reshape") else [value]


def _plain_cell(value: Any) -> Any:
    number = as_number(value)
    return number if number is not None else value.tolist() if hasattr(value, "tolist") else str(value)


def json_bytes(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, skipkeys=True, default=_plain_cell).encode("utf-8", "replace")


def table_bytes(columns: list[str], rows: list[list[Any]]) -> bytes:
    # Encode a row at a time, so that the trainer's thread can take the GIL in between.
    return b'{"columns":%s,"rows":[%s]}' % (json_bytes(columns), b",".join([json_bytes(row) for row in rows]))


def _edges(low: float, high: float, bins: int) -> list[float]:
    if not 1 <= bins <= 100_000:
        raise ValueError("bins: use a number from 1 to 100,000")
    bins = bins if low < high else 1
    return sorted(min(max(low * (1 - i / bins) + high * (i / bins), low), high) for i in range(bins + 1))


def _count_list(values: Sequence[Any], bins: int) -> tuple[list[float], list[int], int]:
    flat = list(_flat(values))
    finite = [value for value in map(float, flat) if math.isfinite(value)]
    edges = _edges(min(finite), max(finite), bins) if finite else []
    counts = [0] * (len(edges) - 1)
    for value in finite:
        counts[bisect.bisect_right(edges, value, 1, len(edges) - 1) - 1] += 1
    return edges, counts, len(flat) - len(finite)


def _count_array(copy: Any, bins: int) -> tuple[list[float], list[int], int]:
    numpy = importlib.import_module("numpy")
    values = as_numpy(copy).ravel()
    values = values.astype("uint8") if values.dtype == bool else values
    finite = values[numpy.isfinite(values)]
    if not finite.size:
        return [], [], values.size
    edges = _edges(float(finite.min()), float(finite.max()), bins)
    return edges, numpy.histogram(finite, numpy.array(edges))[0].tolist(), values.size - finite.size
