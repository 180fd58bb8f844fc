"""Takes apart the output of `stepwatch stream`, which docs/reading.md describes."""

import json
import mmap
import os
import struct
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeAlias

from .._command import find_command

VERSION = 1

_MAGIC = b"SWSTREAM"
_START = struct.Struct("=8sQ")  # The magic and the version, which every version starts with.
_SIZES = struct.Struct("=QQ")  # The header's bytes, and the number of points.
_CELL = 8
# A mapping holds a descriptor, and a program may keep thousands of small results.
_SMALLEST_MAPPED = 8 << 20

if TYPE_CHECKING:
    Floats: TypeAlias = memoryview[float]  # type: ignore  # Old type checkers take no parameter here.
else:
    Floats = memoryview


class Points(NamedTuple):
    """The points of all metrics of all runs, one metric after another."""

    step: memoryview
    value: Floats
    time: Floats


def version_mismatch(version: int | None) -> OSError:
    writes = "has no stream to read from" if version is None else f"writes version {version} of the stream"
    return OSError(
        f"{find_command()} {writes}, and this Python package reads version {VERSION}: "
        "install both from the same release of Stepwatch, or set STEPWATCH_BIN to the matching program"
    )


class Stream:
    """A whole stream. A large one stays in the file that the program wrote it to, so no point is copied."""

    def __init__(self, file: IO[bytes]) -> None:
        size = os.fstat(file.fileno()).st_size
        start = file.read(_START.size + _SIZES.size).ljust(_START.size + _SIZES.size, b"\0")
        magic, version = _START.unpack_from(start)
        if (magic, version) != (_MAGIC, VERSION):
            raise version_mismatch(version if magic == _MAGIC else None)
        header_size, count = _SIZES.unpack_from(start, _START.size)
        self._first = len(start) + header_size
        if not header_size or size != self._first + len(Points._fields) * count * _CELL:
            raise OSError(f"the stream of {find_command()} is incomplete: it ends after {size} bytes")
        self.header: dict[str, Any] = json.loads(file.read(header_size))
        self._descriptor: int | None = None
        if size < _SMALLEST_MAPPED:
            self._cells = memoryview(file.read())
        else:
            self._cells = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[self._first :]
            self._descriptor = os.dup(file.fileno())
        self.points = _points_in(self._cells)

    def __del__(self, close: Any = os.close) -> None:
        if getattr(self, "_descriptor", None) is not None:
            close(self._descriptor)

    def writable_points(self) -> Points:
        """A copy that may be changed. In a large one, only the pages that are changed take more memory."""
        if self._descriptor is None:
            return _points_in(memoryview(bytearray(self._cells)))
        return _points_in(memoryview(mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_COPY))[self._first :])


def _points_in(cells: memoryview) -> Points:
    size = len(cells) // len(Points._fields)
    # NumPy's own int64 is C's long wherever that has 64 bits.
    steps = cells[:size].cast("l") if struct.calcsize("l") == _CELL else cells[:size].cast("q")
    return Points(steps, cells[size : 2 * size].cast("d"), cells[2 * size :].cast("d"))
