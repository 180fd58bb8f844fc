"""W&B's classes for sound, video, HTML, 3D objects and Plotly figures. Each is kept as a file."""

import array
import copy
import functools
import importlib
import io
import os
import re
import sys
import wave
from collections.abc import Callable
from typing import Any

from .._media import LARGEST_ITEM_BYTES, Image, Media, json_bytes
from .._pictures import as_numpy, bytes_of, copy_of_array, frames_of
from ._unsupported import WithRestOfWandb

_Copy = tuple[Callable[[], bytes], int]


class _File(Media, WithRestOfWandb):
    def _take_file(self, extension: str, copy: Callable[[], _Copy], caption: Any = None) -> None:
        # The viewer shows a GIF itself.
        self._take("image" if extension == "gif" else "file", copy, caption)
        self._item.extension = extension if re.fullmatch(r"\w+(\.\w+)?", extension) else "bin"

    def _take_written(self, source: Any, extension: str, caption: Any = None) -> bool:
        """Takes a path, bytes or an open file, and returns whether `source` is one of those."""
        if isinstance(source, str | os.PathLike):
            extension = os.path.splitext(source)[1][1:].lower() or extension
        elif not isinstance(source, bytes) and not hasattr(source, "read"):
            return False
        self._take_file(extension, lambda: _ready(_bytes_in(source)), caption)
        return True


class Audio(_File):
    def __init__(self, data_or_path: Any, sample_rate: int | None = None, caption: str | None = None) -> None:
        if self._take_written(data_or_path, "wav", caption):
            return
        if sample_rate is None:
            raise ValueError("wandb.Audio: give the sample_rate of raw samples")

        def snapshot() -> _Copy:
            is_array = hasattr(data_or_path, "shape")
            kept = copy_of_array(data_or_path) if is_array else list(data_or_path)
            return functools.partial(_wav_of, kept, sample_rate), bytes_of(kept) if is_array else 32 * len(kept)

        self._take_file("wav", snapshot, caption)


class Video(_File):
    def __init__(
        self, data_or_path: Any, caption: str | None = None, fps: float | None = None, format: str | None = None
    ) -> None:
        if self._take_written(data_or_path, format or "gif", caption):
            return

        def snapshot() -> _Copy:
            kept = copy_of_array(data_or_path)
            return functools.partial(_gif_of, kept, fps or 4), bytes_of(kept)

        self._take_file("gif", snapshot, caption)


class Html(_File):
    def __init__(self, data: Any, inject: bool = True, data_is_not_path: bool = False) -> None:
        if isinstance(data, str) and (data_is_not_path or not data.endswith(".html") or not os.path.isfile(data)):
            data = data.encode("utf-8", "replace")
        if not self._take_written(data, "html"):
            raise ValueError("wandb.Html: give a text, a path or an open file")


class Object3D(_File):
    def __init__(self, data_or_path: Any, caption: str | None = None, file_type: str | None = None, **_: Any) -> None:
        if not self._take_written(data_or_path, file_type or "obj", caption):
            self._take_file("pts.json", lambda: _as_json(data_or_path), caption)

    @classmethod
    def from_file(cls, data_or_path: Any, file_type: str | None = None) -> "Object3D":
        return cls(data_or_path, file_type=file_type)

    @classmethod
    def from_numpy(cls, data: Any) -> "Object3D":
        return cls(data)

    @classmethod
    def from_point_cloud(
        cls, points: Any, boxes: Any, vectors: Any = None, point_cloud_type: str = "lidar/beta"
    ) -> "Object3D":
        return cls({"type": point_cloud_type, "points": points, "boxes": boxes, "vectors": vectors})


class Plotly(_File):
    def __init__(self, val: Any) -> None:
        if hasattr(val, "to_plotly_json"):
            self._take_file("plotly.json", lambda: _as_json(val.to_plotly_json()))
        else:
            self._item = Image(val)._item


def _ready(data: bytes) -> _Copy:
    return lambda: data, len(data)


def _bytes_in(source: Any) -> bytes:
    if isinstance(source, str | os.PathLike):
        if os.path.getsize(source) > LARGEST_ITEM_BYTES:
            raise ValueError(f"{source} is larger than {LARGEST_ITEM_BYTES >> 20} MiB; keep it with wandb.save")
        with open(source, "rb") as file:
            return file.read(LARGEST_ITEM_BYTES + 1)
    if hasattr(source, "seek"):
        source.seek(0)
    data = source if isinstance(source, bytes) else source.read(LARGEST_ITEM_BYTES + 1)
    return data.encode("utf-8", "replace") if isinstance(data, str) else bytes(data)


def _as_json(value: Any) -> _Copy:
    is_array = hasattr(value, "shape")
    kept = copy_of_array(value) if is_array else copy.deepcopy(value)
    return functools.partial(json_bytes, kept), bytes_of(kept) if is_array else 1 << 20


def _wav_of(samples: Any, rate: int) -> bytes:
    """Floats lie within -1 and 1, and whole numbers are on the scale of 16 bits, or of 32 if they have that type."""
    if isinstance(samples, list) and all(isinstance(sample, float | int) for sample in samples):
        channels = 1
        pcm = array.array("h", (round(32767 * max(-1, min(1, sample))) for sample in samples))
        if sys.byteorder == "big":
            pcm.byteswap()
        data = pcm.tobytes()
    else:
        numpy = importlib.import_module("numpy")
        values = numpy.atleast_1d(as_numpy(numpy.array(samples) if isinstance(samples, list) else samples).squeeze())
        if values.ndim > 2:
            raise ValueError(f"an array of shape {values.shape} is no sound")
        # torchaudio has the channels first, and soundfile last.
        values = values.T if values.ndim == 2 and values.shape[0] < values.shape[1] else values
        channels = values.shape[1] if values.ndim == 2 else 1
        scale = 32767 if values.dtype.kind == "f" else 2**-16 if values.dtype == "int32" else 1
        data = numpy.nan_to_num(values.astype("float64") * scale).clip(-32768, 32767).round().astype("<i2").tobytes()
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((channels, 2, int(rate), 0, "NONE", ""))
        sound.writeframes(data)
    return file.getvalue()


def _gif_of(video: Any, fps: float) -> bytes:
    try:
        pillow = importlib.import_module("PIL.Image")
    except ImportError:
        raise ValueError("a video from an array needs Pillow") from None
    first, *rest = [pillow.fromarray(f[..., 0] if f.shape[2] == 1 else f) for f in frames_of(as_numpy(video))]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)
    return file.getvalue()
