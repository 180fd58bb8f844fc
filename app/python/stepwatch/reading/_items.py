"""Pictures, histograms, texts, tables and sounds, as `stepwatch export --layout media` writes them."""

import base64
import json
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, Literal

from ._display import Listed, Listing, block, counted, escaped, notes_markup
from ._program import Program

_MOST_SHOWN = 12
_MOST_BYTES_SHOWN = 8 << 20  # In one output, since the notebook's file keeps them.
_LONGEST_TEXT = 5000
_MOST_BINS = 2000
_PICTURE_TYPES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "bmp": "bmp", "webp": "webp"}
_SOUND_TYPES = {"wav": "wav", "mp3": "mpeg", "ogg": "ogg", "flac": "flac"}


class _Folder:
    """A temporary folder, which is removed when no item refers to it any more."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="stepwatch-media-"))
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


class MediaItem:
    """One thing that a run logged at one step."""

    def __init__(self, entry: dict[str, Any], folder: _Folder) -> None:
        self.run: str = entry["run"]
        self.name: str = entry["name"]
        self.kind: Literal["image", "histogram", "text", "table", "audio", "curve"] = entry["kind"]
        self.step: int = entry["step"]
        self.caption: str = entry.get("caption", "")
        self.error: str | None = entry.get("error")
        """Why it could not be read. Asking for its content then raises OSError."""
        self._file: str | None = entry["file"]
        self._folder = folder

    @property
    def extension(self) -> str:
        """Of a file that would hold `data`, as in "png"."""
        return self._path().suffix[1:]

    @property
    def data(self) -> bytes:
        """A picture or a sound as it was logged, or else the UTF-8 of `text`."""
        return self._path().read_bytes()

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def json(self) -> Any:
        """A histogram as `edges` and `counts`; a table or a curve as `columns` and `data`."""
        return json.loads(self.data)

    def save(self, path: "str | os.PathLike[str]") -> None:
        write_atomically(path, self.data)

    def __repr__(self) -> str:
        return f"<MediaItem {self.name!r} of {self.run!r}: {self.kind} at step {self.step}>"

    def _repr_html_(self) -> str:
        return block(self._markup(_MOST_BYTES_SHOWN))

    def _path(self) -> Path:
        if self._file is None:
            raise OSError(f"{self.name!r} of {self.run!r} at step {self.step} could not be read: {self.error}")
        return self._folder.path / self._file

    def _markup(self, most_bytes: int) -> str:
        try:
            content = self._content_markup(most_bytes)
        except OSError as error:
            content = notes_markup([str(error)])
        except (ValueError, LookupError, TypeError):
            content = notes_markup([f"This {self.kind} cannot be shown; use .data or .save()"])
        label = notes_markup([f"{self.run}: {self.name}, step {self.step:,}"])
        caption = notes_markup([self.caption] if self.caption else [])
        return f'<div style="margin:0 12px 12px 0;max-width:100%">{label}{content}{caption}</div>'

    def _content_markup(self, most_bytes: int) -> str:
        if self.kind == "text":
            text = escaped(self.text, _LONGEST_TEXT, keep="\n\t")
            return f'<pre style="margin:0;white-space:pre-wrap;max-height:24em;overflow:auto">{text}</pre>'
        if self.kind == "histogram":
            return _histogram_markup(self.json())
        if self.kind in ("table", "curve"):
            table = self.json()
            return Listing("", table["columns"], table["data"], len(table["data"])).markup()
        if self._path().stat().st_size > most_bytes:
            return notes_markup(["Too large to show here; use .save()"])
        encoded = base64.b64encode(self.data).decode()
        if self.kind == "audio":
            return f'<audio controls src="data:audio/{_SOUND_TYPES[self.extension]};base64,{encoded}"></audio>'
        source = f"data:image/{_PICTURE_TYPES[self.extension]};base64,{encoded}"
        return f'<img alt="{escaped(self.caption)}" style="margin:0;min-width:128px;max-width:100%" src="{source}">'


def _histogram_markup(histogram: dict[str, list[Any]]) -> str:
    edges, counts = ([float(number) for number in histogram[key]] for key in ("edges", "counts"))
    summary = notes_markup([f"{counted(len(counts), 'bin')} from {edges[0]:.4g} to {edges[-1]:.4g}"])
    if len(counts) > _MOST_BINS:
        return summary
    width, tallest = edges[-1] - edges[0] or 1, max(counts) or 1
    outline = "".join(
        f"V{100 - 100 * count / tallest:.1f}H{300 * (end - edges[0]) / width:.1f}"
        for count, end in zip(counts, edges[1:], strict=False)
    )
    bars = f'<path fill="#0f7fc4" d="M0 100{outline}V100"/>'
    return f'<svg width="300" height="100" viewBox="0 0 300 100">{bars}</svg>{summary}'


class Media(Listed[MediaItem]):
    """Items by run, name and step. Their contents wait in a temporary folder, and take no memory until asked for."""

    def __init__(self, program: Program, arguments: list[str]) -> None:
        folder = _Folder()
        try:
            program.output("export", "--layout=media", f"--output={folder.path / 'items'}", *arguments)
        except BaseException:
            folder.remove()
            raise
        folder.path /= "items"
        super().__init__(MediaItem(entry, folder) for entry in json.loads((folder.path / "index.json").read_bytes()))

    def _listing(self) -> Listing:
        rows = ((item.run, item.name, item.kind, item.step, item.error or item.caption) for item in self)
        return Listing(counted(len(self), "item"), ("run", "name", "kind", "step", ""), rows, len(self))

    def _repr_html_(self) -> str:
        last_steps = {(item.run, item.name): item.step for item in self}
        newest = [item for item in self if item.step == last_steps[item.run, item.name]]
        shown = (self if len(self) <= _MOST_SHOWN else newest)[:_MOST_SHOWN]
        title = counted(len(self), "item") + (
            f"; {len(shown)} of the newest are shown" if len(shown) < len(self) else ""
        )
        tiles = "".join(item._markup(_MOST_BYTES_SHOWN // len(shown)) for item in shown)
        return block(f'<div><b>{title}</b></div><div style="display:flex;flex-wrap:wrap">{tiles}</div>')


def write_atomically(path: "str | os.PathLike[str]", data: bytes) -> None:
    target = Path(path).expanduser().resolve()
    partial = target.with_name(f".stepwatch-{os.urandom(6).hex()}.tmp")
    try:
        with open(partial, "xb") as file:
            file.write(data)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
