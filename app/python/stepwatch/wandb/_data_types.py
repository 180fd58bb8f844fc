"""W&B's classes for pictures, histograms and tables."""

from collections.abc import Iterable
from typing import Any

from .. import _media
from ._unsupported import WithRestOfWandb, warn_unsupported


class Image(_media.Image, WithRestOfWandb):
    MAX_ITEMS = 108
    MAX_DIMENSION = 65500

    def __init__(self, data_or_path: Any = None, mode: Any = None, caption: Any = None, *_: Any, **more: Any) -> None:
        super().__init__(data_or_path, caption)
        for overlay in ("boxes", "masks"):
            if more.get(overlay) is not None:
                warn_unsupported(f"Image's {overlay}")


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
        self.rows.append(list(values))

    add_row = add_data

    def add_column(self, name: Any, data: Iterable[Any], optional: bool = False) -> None:
        values = list(data)
        earlier = self.rows or [[None] * len(self.columns) for _ in values]
        self.rows = [[*row, value] for row, value in zip(earlier, values, strict=False)]
        self.columns.append(name)
