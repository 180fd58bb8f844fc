"""Copies a script's files into its run, on a thread of their own."""

import contextlib
import functools
import io
import os
import shutil
import stat
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from .._recorder import warn

MOST_HELD = 256
"""How many files of one call are held, which bounds the memory and the descriptors that they take."""
_SMALL_BYTES = 1 << 20


class Source:
    """A file as it is now. A held one may be deleted or replaced before it is copied, and a small one rewritten too."""

    def __init__(self, path: str | os.PathLike[str], *, hold: bool = True, is_private: bool = False) -> None:
        self.path = os.path.abspath(path)
        status = os.stat(self.path)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError(f"{self.path} is not a file")
        self.version = _version_of(status)
        self._mode = 0o600 if is_private else status.st_mode & 0o777 | 0o600
        self._data: bytes | None = None
        self._descriptor: int | None = None
        if hold and status.st_size <= _SMALL_BYTES:
            with open(self.path, "rb") as file:
                self._data = file.read()
        elif hold:
            self._descriptor = os.open(self.path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor)

    def copy_to(self, target: str) -> None:
        if self._data is not None:
            write_file(target, lambda file: file.write(self._data or b""), self._mode)
        else:
            write_file(target, self._copy_into, self._mode)

    def _copy_into(self, target: io.BufferedWriter) -> None:
        with open(self.path if self._descriptor is None else os.dup(self._descriptor), "rb") as file:
            file.seek(0)
            shutil.copyfileobj(file, target, 1 << 20)
            if _version_of(os.fstat(file.fileno())) != self.version:
                raise ValueError(f"{self.path} was rewritten before it could be copied")


def _version_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def write_file(target: str, fill: Callable[[io.BufferedWriter], object], mode: int = 0o666) -> None:
    """Writes atomically."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    unfinished = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.tmp")
    try:
        with open(unfinished, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            fill(file)
        os.replace(unfinished, target)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(unfinished)


def path_within(name: str | os.PathLike[str]) -> str:
    """Checks that a name stays inside the folder that it is joined to."""
    path = os.path.normpath(name)
    if os.path.isabs(path) or path.split(os.sep)[0] == "..":
        raise ValueError(f"{os.fspath(name)!r} leads out of its folder")
    return path


@functools.cache
def _thread_of(process: int) -> ThreadPoolExecutor:
    """A forked child needs a thread of its own."""
    return ThreadPoolExecutor(1, "stepwatch files")


def in_background(what: str, job: Callable[[], object]) -> "Future[None]":
    """Jobs run in order. A failure is a warning that `what` is not kept."""

    def attempt() -> None:
        try:
            job()
        except Exception as error:  # The job may encode media or call the script's own filters.
            warn(f"{what} is not kept: {error}")

    try:
        return _thread_of(os.getpid()).submit(attempt)
    except RuntimeError:  # The interpreter is ending, and has waited for the earlier jobs.
        attempt()
        done: Future[None] = Future()
        done.set_result(None)
        return done


def wait_for_copies() -> None:
    if _thread_of.cache_info().currsize:
        in_background("", lambda: None).result()
