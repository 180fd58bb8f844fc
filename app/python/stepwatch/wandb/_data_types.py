"""W&B's classes for pictures, histograms and tables."""

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .. import _media
from .._pictures import snapshot
from ._unsupported import WithRestOfWandb


class Image(_media.Image, WithRestOfWandb):
    MAX_ITEMS = 108
    MAX_DIMENSION = 65500

    def __init__(
        self,
        data_or_path: Any = None,
        mode: Any = None,
        caption: Any = None,
        grouping: Any = None,
        classes: Any = None,
        boxes: Any = None,
        masks: Any = None,
        file_type: Any = None,
        normalize: bool = True,
    ) -> None:
        super().__init__(data_or_path, caption, normalize=normalize)
        self._overlays = [_Overlay("masks", key, mask, caption) for key, mask in (masks or {}).items()]
        self._overlays += [_Overlay("boxes", key, group, caption) for key, group in (boxes or {}).items()]

    def _items(self) -> list[_media.Item]:
        return [self._item, *(overlay._item for overlay in self._overlays)]


class _Overlay(_media.Media):
    """An image's mask as a picture of its own, or its boxes as a table."""

    def __init__(self, kind: str, key: str, given: Any, caption: Any) -> None:
        def copy() -> tuple[Callable[[], bytes], int]:
            if kind == "boxes":
                columns = list({column: None for box in given["box_data"] for column in box})
                item = _media.Table(columns or ["position"], given["box_data"])._items()[0]
            elif "path" in given:
                item = _media.Image(given["path"])._item
            else:
                return snapshot(given["mask_data"], "stretched")
            return item.encode, item.weight

        self._take("table" if kind == "boxes" else "image", copy, caption)
        self._item.name_suffix = f"/{kind}/{key}"


class Histogram(_media.Histogram, WithRestOfWandb):
    MAX_LENGTH = 512

    def __init__(self, sequence: Any = (), np_histogram: Any = None, num_bins: int = 64, **_: Any) -> None:
        super().__init__(() if sequence is None else sequence, num_bins)
        if np_histogram is not None:
            self._take_counted(np_histogram[0], np_histogram[1])


class Table(_media.Table, WithRestOfWandb):
    MAX_ROWS = 10_000
    MAX_ARTIFACT_ROWS = 200_000

    def __init__(
        self, columns: Any = None, data: Any = None, rows: Any = None, dataframe: Any = None, *_: Any, **__: Any
    ) -> None:
        given = _media.table_of(columns, rows if data is None else data, dataframe)
        super().__init__(given.columns, given.rows)

    @property
    def data(self) -> list[Any]:
        return self.rows

    @data.setter
    def data(self, rows: list[Any]) -> None:
        self.rows = rows

    def add_data(self, *values: Any) -> None:
        if len(values) != len(self.columns):
            raise ValueError(f"add_data: give a value for each of the columns {self.columns}, not {len(values)}")
        self.rows.append(list(values))

    add_row = add_data

    def add_column(self, name: Any, data: Iterable[Any], optional: bool = False) -> None:
        values = list(data)
        if self.rows and len(values) != len(self.rows):
            raise ValueError(f"add_column: give {name!r} a value for each of {len(self.rows)} rows, not {len(values)}")
        earlier = self.rows or [[None] * len(self.columns) for _ in values]
        self.rows = [[*row, value] for row, value in zip(earlier, values, strict=True)]
        self.columns.append(name)

    def add_computed_columns(self, fn: Callable[[int, dict[Any, Any]], Mapping[Any, Any]]) -> None:
        computed = [fn(index, dict(zip(self.columns, row, strict=False))) for index, row in self.iterrows()]
        for name in {name: None for row in computed for name in row}:
            self.add_column(name, [row.get(name) for row in computed])

    def get_column(self, name: Any, convert_to: str | None = None) -> Any:
        index = self.columns.index(name)
        values = [row[index] for row in self.rows]
        return importlib.import_module("numpy").array(values) if convert_to == "numpy" else values

    def get_dataframe(self) -> Any:
        return importlib.import_module("pandas").DataFrame.from_records(self.rows, columns=self.columns)

    def get_index(self) -> list[int]:
        return list(range(len(self.rows)))

    def iterrows(self) -> Iterator[tuple[int, Any]]:
        return enumerate(self.rows)

    def cast(self, *_: Any, **__: Any) -> None:
        """Columns have no types or keys here."""

    set_pk = set_fk = cast
