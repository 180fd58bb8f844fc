"""Turns arrays, PIL images and matplotlib figures into PNG files. NumPy is imported only for what is an array."""

import importlib
import io
import math
import struct
import zlib
from collections.abc import Callable
from typing import Any, Literal

_CHANNELS = {1: 0, 2: 4, 3: 2, 4: 6}  # The supported numbers of channels, with PNG's colour type for each.
# A decoder's output overshoots its range a little, which must not make the scale flicker.
_OVERSHOOT = 0.1
# Floats that are all nearer to 0 than this would be black on the scale of 0 to 1.
_FAINT = 1 / 32

Scale = Literal["guessed", "bytes", "stretched"]


def copy_of_array(values: Any) -> Any:
    """Returns a copy that the trainer can no longer change, and that holds no GPU memory."""
    if hasattr(values, "detach"):
        return values.detach().to("cpu", copy=True)
    return importlib.import_module("numpy").array(values)


def as_numpy(copy: Any) -> Any:
    if hasattr(copy, "detach"):
        # NumPy has no bfloat16 or float8.
        return (copy.float() if copy.is_floating_point() and copy.element_size() < 4 else copy).numpy()
    return copy.astype("float32") if copy.dtype.kind == "V" else copy


def is_pil_image(value: Any) -> bool:
    return any(kind.__module__ == "PIL.Image" for kind in type(value).__mro__)


def snapshot(picture: Any, scale: Scale = "guessed") -> tuple[Callable[[], bytes], int]:
    """Copies the picture as it is now. Returns a function that encodes it on any thread, and the copy's size in
    bytes."""
    if is_pil_image(picture):
        image = picture.copy()
        return lambda: _png_of_pil_image(image), 4 * image.width * image.height
    figure = picture if hasattr(picture, "savefig") else getattr(picture, "figure", None)
    if hasattr(figure, "savefig"):
        # matplotlib must not draw on another thread.
        file = io.BytesIO()
        figure.savefig(file, format="png", pil_kwargs={"compress_level": 1})
        return file.getvalue, file.tell()
    is_tensor = hasattr(picture, "detach")
    copy = copy_of_array(picture)
    return lambda: _png_of_pixels(_pixels_of(as_numpy(copy), is_tensor, scale)), bytes_of(copy)


def bytes_of(copy: Any) -> int:
    return int(copy.element_size() * copy.numel() if hasattr(copy, "detach") else copy.nbytes)


def _png_of_pil_image(image: Any) -> bytes:
    if image.mode in ("F", "I"):
        return _png_of_pixels(_pixels_of(importlib.import_module("numpy").asarray(image), False))
    file = io.BytesIO()
    (image if image.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16") else image.convert("RGB")).save(file, "PNG")
    return file.getvalue()


def frames_of(video: Any) -> list[Any]:
    """The pixels of each frame of an array by time, channel, height and width. A batch is laid out in a grid."""
    if video.ndim not in (4, 5):
        raise ValueError(f"an array of shape {video.shape} is no video: use time, channel, height and width")
    # All frames share one scale.
    video = video if video.dtype == "uint8" else _as_bytes(video, "guessed")
    return [_pixels_of(frame, True, "bytes") for frame in (video.swapaxes(0, 1) if video.ndim == 5 else video)]


def _pixels_of(array: Any, prefers_channels_first: bool, scale: Scale = "guessed") -> Any:
    """Converts an array to bytes, by height, width and channel. A batch is laid out in a grid."""
    numpy = importlib.import_module("numpy")
    shape = array.shape
    if array.ndim not in (2, 3, 4) or array.size == 0:
        raise ValueError(f"an array of shape {shape} is no picture")
    batch = array[None, :, :, None] if array.ndim == 2 else array[None] if array.ndim == 3 else array
    may_be_first, may_be_last = batch.shape[1] in (1, 3, 4), batch.shape[3] in _CHANNELS
    if array.ndim > 2 and may_be_first and (prefers_channels_first or not may_be_last):
        batch = batch.transpose(0, 2, 3, 1)
    elif not may_be_last:
        raise ValueError(f"an array of shape {shape} has no axis of 1, 3 or 4 channels")
    count, height, width, channels = batch.shape
    across = math.ceil(math.sqrt(count))
    down = math.ceil(count / across)
    grid = numpy.zeros((down * across, height, width, channels), "uint8")
    grid[:count] = _as_bytes(batch, scale)
    return grid.reshape(down, across, height, width, channels).swapaxes(1, 2).reshape(down * height, -1, channels)


def _as_bytes(array: Any, scale: Scale) -> Any:
    """Converts values to bytes. A guess keeps the scales of 0 to 1, -1 to 1 and 0 to 255, and stretches other
    values to fit."""
    numpy = importlib.import_module("numpy")
    if array.dtype == "uint8" and (scale == "bytes" or (scale == "guessed" and array.max() > 1)):
        return array
    values = array.astype("float64")
    finite = values[numpy.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if scale != "stretched":
        low, high = (0, 255) if scale == "bytes" else _likely_range(low, high, array.dtype.kind in "iu")
    return numpy.nan_to_num((values - low) / (high - low or 1) * 255).clip(0, 255).round().astype("uint8")


def _likely_range(low: float, high: float, is_whole: bool) -> tuple[float, float]:
    if -_FAINT < low < high < _FAINT:
        return low, high
    if low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return 0, 1
    if low >= -1 - 2 * _OVERSHOOT and high <= 1 + 2 * _OVERSHOOT and not is_whole:
        return -1, 1
    return (0, 255) if low >= 0 and high <= 255 and (is_whole or high > 32) else (low, high)


def _png_of_pixels(pixels: Any) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(data, zlib.crc32(kind)))

    height, width, channels = pixels.shape
    # Each row opens with its filter, and 0 is none.
    rows = importlib.import_module("numpy").pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))
    header = struct.pack(">IIBBBBB", width, height, 8, _CHANNELS[channels], 0, 0, 0)
    body = zlib.compress(rows.ravel().data, 3)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")
