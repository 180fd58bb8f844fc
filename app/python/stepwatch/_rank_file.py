"""The file in which a rank says where it hangs or how it failed, and what it reads of its run.

core/formats/native/rank_files.cpp describes the file, and reads it.
"""

import gc
import os
import sys

from ._rank_dumps import HighDescriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

_MOST_FRAMES = 100
_MOST_CHARACTERS = 1000


class Status:
    """The first fields of a recorder's status.json. The rest may list thousands of names, and is not read."""

    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, ".stepwatch", "status.json"), "rb", buffering=0) as file:
            self.modified = os.fstat(file.fileno()).st_mtime
            lines = file.read(512).decode(errors="replace").splitlines()
        fields = {name.strip(' "'): value.strip(" ,") for name, _, value in (line.partition(":") for line in lines)}
        self.launch = int(fields["launch"])
        self.heartbeat = int(fields["heartbeat"])
        self.ended = fields["ended"] == "true"
        self.step = None if fields["last_step"] == "null" else int(fields["last_step"])
        self.seconds_since_step = float(fields["seconds_since_step"])
        self.longest_pause = float(fields["longest_pause"])


def folder_of_lowest_rank(wrapper_folder: str) -> str:
    """Under `stepwatch run`, the latest run of the lowest rank that has opened one, or else the wrapper's own."""
    notes = os.path.join(wrapper_folder, ".stepwatch", "run", "notes")
    opened = [name.split("-") for name in os.listdir(notes) if name.endswith("-opened") and name[0] != "."]
    if not opened:
        return wrapper_folder
    latest = max(opened, key=lambda parts: (-int(parts[2]), int(parts[0])))
    with open(os.path.join(notes, "-".join(latest)), "rb") as note:
        return os.fsdecode(note.read())


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text[:_MOST_CHARACTERS])


def _frames_text(heading: str, frames: "list[tuple[FrameType, int]]") -> str:
    """Spells frames as faulthandler does: with no source text and no variable."""
    lines = [f"{heading} (most recent call first):"]
    for frame, line in frames[:_MOST_FRAMES]:
        lines.append(_one_line(f'  File "{frame.f_code.co_filename}", line {line or 0} in {frame.f_code.co_name}'))
    return "\n".join(lines) + "\n"


def stack_text(thread: int) -> str:
    """Where a thread stands now. Empty if it runs no Python code."""
    # Python 3.11 can deadlock if it collects garbage inside this call.
    collects = gc.isenabled()
    gc.disable()
    try:
        frame: FrameType | None = sys._current_frames().get(thread)
    finally:
        if collects:
            gc.enable()
    frames = []
    while frame:
        frames.append((frame, frame.f_lineno))
        frame = frame.f_back
    return _frames_text("Stalled", frames) if frames else ""


def exception_text(error: BaseException) -> str:
    frames = []
    traceback = error.__traceback__
    while traceback:
        frames.append((traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    line = _one_line(f"{type(error).__name__}: {_redacted_message(error)}").removesuffix(": ")
    return _frames_text("Exception", frames[::-1]) + line + "\n"


def _redacted_message(error: BaseException) -> str:
    """Only the command knows what a secret is. If it cannot be asked, the message is left out."""
    try:
        import subprocess

        from ._command import find_command

        lines = str(error).strip().splitlines() or [""]
        # An error from a loader's worker begins with a heading, and ends with the worker's own exception.
        message = " ".join([lines[0], lines[-1]] if "Original Traceback (most recent call last):" in lines else lines)
        text = message[: 4 * _MOST_CHARACTERS].encode(errors="replace")
        words = [find_command(), "--redact-input"]
        done = subprocess.run(words, input=text, capture_output=True, timeout=5, check=True)
        return done.stdout.decode(errors="replace").strip()
    except Exception:
        return ""


class RankFile:
    """One rank's file for one launch. It is replaced whole, and stays open, since faulthandler appends to it."""

    def __init__(self, folder: str, launch: int, rank: int) -> None:
        self.place = (folder, launch, rank)
        self.descriptor: HighDescriptor | None = None
        self._name = f"launch-{launch}-rank-{rank}-{os.urandom(4).hex()}.txt"
        self._bytes = b""
        self._is_only_one = False

    def write(self, text: str) -> bool:
        """Returns whether the file had to be replaced."""
        data = text.encode(errors="replace")
        if self.descriptor and data == self._bytes and os.fstat(self.descriptor.number).st_size == len(data):
            return False
        with _StacksFolder(self.place[0], make=True) as folder:
            hidden = f".{self._name}.tmp"
            file = os.open(hidden, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o666, dir_fd=folder)
            try:
                if os.write(file, data) != len(data):
                    raise OSError("the disk is full")
                os.rename(hidden, self._name, src_dir_fd=folder, dst_dir_fd=folder)
            except OSError:
                os.close(file)
                os.unlink(hidden, dir_fd=folder)
                raise
            is_first = self.descriptor is None
            self.close()
            self.descriptor, self._bytes = HighDescriptor(file), data
            if is_first and self.place[2] == 0:
                self._remove_old_launches(folder)
        return True

    def close(self) -> None:
        file, self.descriptor = self.descriptor, None
        if file is not None:
            file.close()

    def remove(self) -> None:
        """The last rank to leave also removes the folder."""
        self.close()
        try:
            with _StacksFolder(self.place[0], make=False) as folder:
                os.unlink(self._name, dir_fd=folder)
            os.rmdir(os.path.join(self.place[0], ".stepwatch", "stacks"))
        except OSError:
            pass

    def remove_predecessors(self, started: float) -> None:
        """Removes the files that other processes left for the same rank and launch before the time `started`."""
        if self._is_only_one:
            return
        self._is_only_one = True
        prefix = self._name[: self._name.rindex("-") + 1]
        with _StacksFolder(self.place[0], make=False) as folder:
            for name in os.listdir(folder):
                if name.startswith(prefix) and name != self._name and os.stat(name, dir_fd=folder).st_mtime < started:
                    os.unlink(name, dir_fd=folder)

    def _remove_old_launches(self, folder: int) -> None:
        for name in os.listdir(folder):
            parts = name.split("-")
            if parts[:3:2] == ["launch", "rank"] and parts[1].isdecimal() and int(parts[1]) < self.place[1] - 1:
                os.unlink(name, dir_fd=folder)


class _StacksFolder:
    """Opens `.stepwatch/stacks`, through no link. Only a recorder makes `.stepwatch` itself."""

    def __init__(self, folder: str, *, make: bool) -> None:
        flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
        hidden = os.open(os.path.join(folder, ".stepwatch"), flags)
        try:
            try:
                if make:
                    os.mkdir("stacks", dir_fd=hidden)
            except FileExistsError:
                pass
            self._descriptor = os.open("stacks", flags, dir_fd=hidden)
        finally:
            os.close(hidden)

    def __enter__(self) -> int:
        return self._descriptor

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)
