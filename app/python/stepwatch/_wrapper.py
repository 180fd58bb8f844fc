"""This process's side of `stepwatch run`, the wrapper that may have started it.

The wrapper's folder is the only link between the two. app/cli/record/run_folder.h describes what it holds.
"""

import contextlib
import dataclasses
import glob
import json
import os
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from ._ranks import own_rank

LINK_FOLDER = ".stepwatch/run"
_PATIENCE_SECONDS = 10.0
_Result = TypeVar("_Result")


@dataclasses.dataclass(frozen=True)
class Wrapper:
    folder: str
    task: int
    name: str
    """The `--name` that it was given, or empty."""
    options: dict[str, Any]
    """Its policy flags, as options of `stepwatch.init`."""

    @property
    def parent(self) -> str:
        """The folder that runs go below."""
        return os.path.dirname(self.folder)

    def claim(self, key: str) -> bool:
        """Whether the run that `key` names gets the wrapper's folder. The first to ask does, in every process."""
        link = self._inside("taken")

        def try_link() -> bool:
            with contextlib.suppress(FileExistsError):
                os.symlink(key, link)
            return os.readlink(link) == key

        return bool(_unless_disk_fails(try_link))

    def note_opening(self, folder: str) -> None:
        """Has the output and the exit status go to the run in `folder`. If that is the wrapper's own, it waits until
        the wrapper has taken back the printed metrics that it recorded there."""
        deadline = time.monotonic() + _PATIENCE_SECONDS

        def note_and_wait() -> None:
            self._note(folder, "opened")
            while folder == self.folder and os.listdir(self._inside("holding")) and time.monotonic() < deadline:
                time.sleep(0.005)

        _unless_disk_fails(note_and_wait)

    def note_exit(self, folder: str) -> None:
        """Says that the run in `folder` was still open when this process began to exit."""
        _unless_disk_fails(lambda: self._note(folder, "exiting"))

    def folder_of_first_rank(self) -> str:
        """Where rank 0 opened its latest run, or else is likely to."""

        def read_latest() -> str:
            notes = glob.glob(os.path.join(glob.escape(self._inside("notes")), "*-*-0-*-opened"))
            with open(max(notes, default=""), "rb") as note:
                return os.fsdecode(note.read())

        return _unless_disk_fails(read_latest) or self.folder

    def _inside(self, *names: str) -> str:
        return os.path.join(self.folder, LINK_FOLDER, *names)

    def _note(self, folder: str, kind: str) -> None:
        name = f"{time.time_ns()}-{self.task}-{own_rank()}-{os.getpid()}-{kind}"
        with open(self._inside("notes", "." + name), "xb") as note:
            note.write(os.fsencode(folder))
        os.rename(note.name, self._inside("notes", name))


def _unless_disk_fails(work: Callable[[], _Result]) -> _Result | None:
    """Returns None if `work` fails or hangs. The recorder reports such a disk."""
    results: list[_Result] = []

    def attempt() -> None:
        with contextlib.suppress(OSError):
            results.append(work())

    thread = threading.Thread(target=attempt, name="stepwatch", daemon=True)
    try:
        thread.start()
        thread.join(_PATIENCE_SECONDS)
    except RuntimeError:  # Python 3.12 starts no thread in an exit handler.
        attempt()
    return results[0] if results else None


def _from_environment() -> Wrapper | None:
    try:
        told = json.loads(os.environ["STEPWATCH_RUN"])
        return Wrapper(os.environ["STEPWATCH_RUN_FOLDER"], told["task"], told["name"], told["options"])
    except (KeyError, ValueError, TypeError):
        return None


wrapper = _from_environment()
