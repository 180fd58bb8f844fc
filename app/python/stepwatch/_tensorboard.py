"""Records what a script writes through a SummaryWriter, which still writes its own event files.

The values join the run that is open. Under `stepwatch run`, a run is opened for them if there is none.
"""

import contextlib
import dataclasses
import functools
import inspect
import os
import re
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from . import _opening
from ._endings import Ending
from ._media import Histogram, Image, Media, Text
from ._recorder import warn
from ._run import Run
from ._values import as_number, plain_config
from ._wrapper import wrapper

# The viewer passes over an event file whose name ends so, since a run has its values.
_CAPTURED_SUFFIX = ".stepwatch"
_SETTINGS_TAG = "_hparams_/session_start_info"
_is_split = re.compile(r"train(ing)?|val(id(ation)?)?|eval(uation)?|test(ing)?|dev", re.I).fullmatch

_synced_runs: "weakref.WeakSet[Run]" = weakref.WeakSet()
_syncs_every_run = False


def sync(run: Run | None) -> None:
    """Has the writers' values join `run`, or with None whichever run is open, also without `stepwatch run`."""
    from ._tensorboard_finder import install

    global _syncs_every_run
    if run is None:
        _syncs_every_run = True
    else:
        _synced_runs.add(run)
    install()


def _joinable_run() -> Run | None:
    runs = _opening.runs_in_use()
    return next((run for run in reversed(runs) if wrapper or _syncs_every_run or run in _synced_runs), None)


@dataclasses.dataclass
class _Curve:
    """The values of one tag of one writer."""

    name: str
    count: int = 0
    last: float | None = None
    held: tuple[float, int] | None = None
    """A value and its step, until it is known whether another logger records the same."""


class _Capture:
    """What the writers have given to one run. A writer is known by its folder, since it may be opened again."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.open_folders: set[str] = set()
        self.folders: set[str] = set()
        self.has_scalars = False
        self._curves: dict[tuple[str, str], _Curve] = {}
        self._names: set[str] = set()

    def is_over_before(self, folder: str) -> bool:
        """A loop that closes one writer before it opens the next, in another folder, is a sweep."""
        is_new = folder not in self.folders and not _is_split(os.path.basename(folder))
        return is_new and self.has_scalars and not self.open_folders

    def curve(self, folder: str, tag: str) -> _Curve:
        if curve := self._curves.get((folder, tag)):
            return curve
        parts = folder.split(os.sep)
        name = tag
        if _is_split(parts[-1]) and not tag.lower().startswith(parts[-1].lower()):
            name = f"{parts.pop()}/{tag}"
        while name in self._names:
            name = f"{parts.pop() if parts else 'other'}/{name}"
        self._names.add(name)
        return self._curves.setdefault((folder, tag), _Curve(name))

    def add_scalar(self, folder: str, tag: str, value: Any, step: Any) -> None:
        if (number := as_number(value)) is None:
            return
        self.has_scalars = True
        curve = self.curve(folder, tag)
        step = curve.count if step is None else int(step)
        curve.count += 1
        run = self.run
        with run._lock:
            reached = run._steps._reached.get(curve.name)
            # The summary holds the very object that was logged last.
            if reached is None or run._summary._values.get(curve.name, curve.last) is curve.last:
                return self._log(curve, number, step)
            # Another logger uses this name too. At equal steps the values are copies, and otherwise two curves.
            held, curve.held = curve.held, None if reached == step else (number, step)
            if held and reached not in (held[1], step):
                curve.name, curve.held = f"tensorboard/{curve.name}", None
                self._log(curve, *held)
                self._log(curve, number, step)

    def _log(self, curve: _Curve, number: float, step: int) -> None:
        curve.last = number * 1.0
        # The run's own count goes on as if there were no writer.
        current = self.run._steps.current
        self.run._log({curve.name: curve.last}, step, False, own_step=True)
        self.run._steps.current = current


_capture: _Capture | None = None
_lock = threading.RLock()
_depth = threading.local()


def _capture_for(folder: str) -> _Capture | None:
    global _capture
    run, before = _joinable_run(), _capture
    if before and run is before.run and isinstance(run, _opening.WriterRun) and before.is_over_before(folder):
        run._end(Ending("finished"))
        run = None
    if run is None and wrapper:
        # What a writer adds after `wandb.finish` still belongs to that run.
        run = _opening.open_for_writers(before.run.folder if before and folder in before.folders else None)
    if run is None:
        return None
    if before is None or before.run is not run:
        _capture = before = _Capture(run)
    before.folders.add(folder)
    before.open_folders.add(folder)
    return before


def _folder_of(writer: Any) -> str:
    """Works for a SummaryWriter and a FileWriter of either package."""
    given = getattr(writer, "log_dir", None) or getattr(writer, "logdir", None) or writer.get_logdir()
    return os.path.normpath(str(given))


def _on_scalar(capture: _Capture, folder: str, given: Mapping[str, Any]) -> None:
    capture.add_scalar(folder, str(given["tag"]), given["scalar_value"], given.get("global_step"))


def _on_scalars(capture: _Capture, folder: str, given: Mapping[str, Any]) -> None:
    for key, value in given["tag_scalar_dict"].items():
        capture.add_scalar(folder, f"{given['main_tag']}/{key}", value, given.get("global_step"))


def _on_hparams(capture: _Capture, folder: str, given: Mapping[str, Any]) -> None:
    capture.run.config.update(plain_config(given.get("hparam_dict") or {}, strict=False))
    if results := given.get("metric_dict"):
        capture.run.summary.update(results)


def _on_summary(capture: _Capture, folder: str, given: Mapping[str, Any]) -> None:
    """Takes media from the encoded summary, which spares knowing each way to give a picture."""
    for value in given["summary"].value:
        if value.tag == _SETTINGS_TAG:
            capture.run.config.update(_settings_in(value))
        elif media := _media_in(value):
            name = capture.curve(folder, value.tag.removesuffix("/text_summary")).name
            capture.run._log_media({name: media}, int(given.get("global_step") or 0))


def _settings_in(value: Any) -> dict[str, Any]:
    """Lightning encodes its hyperparameters itself. The module that did so has been imported, and can decode them."""
    protos = sys.modules.get("tensorboard.plugins.hparams.plugin_data_pb2")
    protos = protos or sys.modules["tensorboardX.proto.plugin_hparams_pb2"]
    settings = protos.HParamsPluginData.FromString(value.metadata.plugin_data.content).session_start_info.hparams
    plain = {key: getattr(settings[key], settings[key].WhichOneof("kind")) for key in sorted(settings)}
    return {key: int(one) if isinstance(one, float) and one.is_integer() else one for key, one in plain.items()}


def _media_in(value: Any) -> Media | None:
    if value.HasField("image"):
        return Image(bytes(value.image.encoded_image_string))
    if value.HasField("histo"):
        counted, histogram = value.histo, Histogram(())
        edges = [min(max(edge, counted.min), counted.max) for edge in (counted.min, *counted.bucket_limit)]
        histogram._take_counted(counted.bucket, edges)
        return histogram
    if value.metadata.plugin_data.plugin_name == "text":
        return Text("\n\n".join(text.decode(errors="replace") for text in value.tensor.string_val))
    return None


def _is_recorded(value: Any) -> bool:
    is_text = value.metadata.plugin_data.plugin_name == "text"
    return bool(is_text or value.HasField("image") or value.HasField("histo") or value.tag == _SETTINGS_TAG)


@contextlib.contextmanager
def _inside_call() -> Iterator[None]:
    """Marks the calls that one of the writer's methods makes itself, which must not be recorded again."""
    _depth.is_inside = True
    try:
        yield
    finally:
        _depth.is_inside = False


@functools.cache
def _warn_once(message: str) -> None:
    warn(message)


def _wrap(owner: Any, name: str, make: Callable[[Any, list[str]], Any]) -> None:
    """`make` is given the method, and the names of its parameters after `self`."""
    method = getattr(owner, name, None)
    if method and not hasattr(method, "_is_captured"):
        wrapped = functools.wraps(method)(make(method, list(inspect.signature(method).parameters)[1:]))
        wrapped._is_captured = True
        setattr(owner, name, wrapped)


def _recording(take: Callable[[_Capture, str, Mapping[str, Any]], None], method: Any, names: list[str]) -> Any:
    def write_and_record(writer: Any, *arguments: Any, **named: Any) -> Any:
        if getattr(_depth, "is_inside", False):
            return method(writer, *arguments, **named)
        with _inside_call():
            result = method(writer, *arguments, **named)
        try:
            given = dict(zip(names, arguments, strict=False), **named)
            has_content = take is not _on_summary or any(map(_is_recorded, given["summary"].value))
            # tensorboardX has this switch for the ranks that are not to log.
            if has_content and getattr(writer, "_write_to_disk", True):
                folder = _folder_of(writer)
                with _lock:
                    if capture := _capture_for(folder):
                        take(capture, folder, given)
        except Exception as error:  # The writer has taken the call, so the script must go on.
            _warn_once(f"a SummaryWriter's {method.__name__} is not recorded: {type(error).__name__}: {error}")
        return result

    return write_and_record


def _noting_close(method: Any, names: list[str]) -> Any:
    def close(writer: Any, *arguments: Any, **named: Any) -> Any:
        with contextlib.suppress(AttributeError):
            if _capture:
                _capture.open_folders.discard(_folder_of(writer))
        return method(writer, *arguments, **named)

    return close


def _would_show_twice(folder: str) -> bool:
    """Whether the viewer would find event files in `folder` beside the run that has their values."""
    run = _joinable_run()
    roots = [wrapper.parent] if wrapper else []
    if run:
        roots += [run.folder, run.folder.rpartition(f"{os.sep}runs{os.sep}")[0] + f"{os.sep}runs"]
    path = os.path.realpath(folder) + os.sep
    return any(path.startswith(os.path.realpath(root) + os.sep) for root in roots)


def _marking_files(method: Any, names: list[str]) -> Any:
    def open_files(writer: Any, *arguments: Any, **named: Any) -> None:
        given = dict(zip(names, arguments, strict=False), **named)
        if "filename_suffix" in names and names[0] in given and _would_show_twice(str(given[names[0]])):
            given["filename_suffix"] = (given.get("filename_suffix") or "") + _CAPTURED_SUFFIX
            arguments, named = (), given
        method(writer, *arguments, **named)

    return open_files


def patch(package: ModuleType) -> None:
    """Patches the classes of `torch.utils.tensorboard` or `tensorboardX`. A second call changes nothing."""
    writer, file_writer = getattr(package, "SummaryWriter", None), getattr(package, "FileWriter", None)
    for name, take in (("add_scalar", _on_scalar), ("add_scalars", _on_scalars), ("add_hparams", _on_hparams)):
        _wrap(writer, name, functools.partial(_recording, take))
    _wrap(writer, "close", _noting_close)
    if file_writer:
        _wrap(file_writer, "add_summary", functools.partial(_recording, _on_summary))
        _wrap(file_writer, "__init__", _marking_files)


def _forget_after_fork() -> None:
    global _capture, _lock
    _capture, _lock = None, threading.RLock()


os.register_at_fork(after_in_child=_forget_after_fork)
