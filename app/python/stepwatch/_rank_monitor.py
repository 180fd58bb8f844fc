"""Runs in every rank of a job, also in those that never log, and leaves the rank's stack when the run hangs or the rank
fails. The run's folder is its only link to the rest of the job.

The start-up hook of `stepwatch run` loads this file and the four that it imports by their paths, in every Python
process, so they import only what is built into Python.
"""

# ruff: noqa: SIM105

import _thread
import atexit
import os
import sys
import time

from ._node_sampler import NodeSampler
from ._rank_dumps import Dumps, start_thread
from ._rank_file import RankFile, Status, exception_text, folder_of_lowest_rank, stack_text
from ._ranks import distributed_rank, is_helper, is_interactive, multiprocessing_parent, own_rank, world_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Tells a rank's children that they are not that rank.
_TAKEN_VARIABLE = "STEPWATCH_MONITORED_RANK"
# Half the pause after which a viewer calls a run stalled, so that the stacks are there by then.
LEAST_PAUSE_SECONDS = 15.0
_FIRST_POLL_SECONDS = 0.05
_POLL_SECONDS = 5.0
_LONGEST_POLL_SECONDS = 60.0
_PATIENCE_SECONDS = 3.0


def start_under_wrapper() -> None:
    """For the start-up hook. A process that is no rank now becomes one if it opens a run or joins torch.distributed."""
    rank, _, process = os.environ.get(_TAKEN_VARIABLE, "").partition(":")
    # A rank that replaces itself by `exec` keeps its process id.
    is_rank = not is_helper() and (rank != str(own_rank()) or process == str(os.getpid()))
    if is_rank:
        os.environ[_TAKEN_VARIABLE] = f"{own_rank()}:{os.getpid()}"
    _monitor.start(is_rank)


def follow(owner: object, folder: "Callable[[], str]", rank: int | None = None) -> None:
    """Says that this process is a rank of the run in `folder()`, until `leave(owner)` or the next call. `rank` counts
    only where no launcher has given one."""
    _monitor.follow(owner, folder, rank)


def leave(owner: object) -> None:
    """Says that a run has ended with no fault of this rank."""
    _monitor.leave(owner)


def note_exit_after(error: BaseException | None) -> None:
    """Says that the program asks to exit with a failure while it handles `error`, as Hydra and `torch.multiprocessing`
    do in place of letting it rise."""
    if error is not None:
        _monitor.handled = (error, time.time())


class _Monitor:
    """Only its own thread touches the disk, so that a hung disk stops no other for more than a few seconds."""

    def __init__(self) -> None:
        self._wrapper_folder = os.environ.get("STEPWATCH_RUN_FOLDER")
        self._started = self._following_since = time.time()
        self._is_running = self._is_rank = self._is_exiting = self._is_stuck = False
        self._owner: object = None
        self._own_folder: Callable[[], str] | None = None
        self._given_rank: int | None = None
        self._joined: tuple[int, int] | None = None
        threading = sys.modules.get("threading")
        self._thread = (threading.main_thread().ident if threading else None) or _thread.get_ident()
        self._wake = _thread.allocate_lock()
        self._waiting: list[Any] = []
        self._soon = _FIRST_POLL_SECONDS
        self._file: RankFile | None = None
        self._sampler = NodeSampler()
        self._must_leave_file = False
        self._beat: tuple[str, int, int] | None = None
        self._beat_seen_at = 0.0
        self._live_launch: tuple[str, int] | None = None
        self._stack = self._exception = ""
        self._stalled_at: int | None = None
        self._failed: float | None = None
        self._steps_seen: set[int | None] = set()
        self._earlier_error = getattr(sys, "last_value", None)
        self.handled: tuple[BaseException, float] | None = None

    def start(self, is_rank: bool) -> None:
        try:
            if is_rank and not self._is_rank:
                self._become_rank()
            if not self._is_running:
                start_thread(self._keep_polling)
                self._is_running = True
        except (OSError, RuntimeError):  # There is no room for a thread or a descriptor.
            pass

    def follow(self, owner: object, folder: "Callable[[], str]", rank: int | None) -> None:
        self._owner, self._own_folder, self._given_rank = owner, folder, rank
        self._following_since = time.time() if self._live_launch else self._started
        self._soon = _FIRST_POLL_SECONDS
        self.start(is_rank=True)
        self._wake_up()
        # A child of multiprocessing leaves without running the exit handlers.
        if multiprocessing_parent():
            from multiprocessing.util import Finalize

            Finalize(None, self.exit, exitpriority=-1)

    def leave(self, owner: object) -> None:
        if owner is self._owner:
            self._owner = self._own_folder = None
            self._must_leave_file = True
            self._poll_and_wait()

    def exit(self) -> None:
        if not self._is_rank or self._is_exiting:
            return
        _dumps.stop_watcher()
        # The program may have replaced the exception hook.
        if (error := getattr(sys, "last_value", None)) is not self._earlier_error:
            self._note_exception(error, time.time())
        elif self.handled and time.time() < self.handled[1] + _LONGEST_POLL_SECONDS:
            self._note_exception(*self.handled)
        self._is_exiting = True
        self._poll_and_wait()

    def _become_rank(self) -> None:
        self._is_rank = True
        _dumps.start(self._wake_up)
        earlier_hook = sys.excepthook

        def print_and_note(kind: "Any", error: BaseException, traceback: "Any") -> None:
            when = time.time()
            earlier_hook(kind, error, traceback)
            if _monitor is self and self._note_exception(error, when):
                self._poll_and_wait()

        sys.excepthook = print_and_note

    def _note_exception(self, error: BaseException | None, when: float) -> bool:
        if self._failed or is_interactive() or not isinstance(error, Exception):
            return False
        self._exception, self._failed = exception_text(error), when
        return True

    def _wake_up(self) -> None:
        try:
            self._wake.release()
        except RuntimeError:  # It is being woken already.
            pass

    def _poll_and_wait(self) -> None:
        done = _thread.allocate_lock()
        done.acquire()
        self._waiting.append(done)
        self._wake_up()
        if self._is_running and not self._is_stuck:
            self._is_stuck = not done.acquire(timeout=_PATIENCE_SECONDS)

    def _keep_polling(self) -> None:
        pause = 0.0
        while True:
            self._wake.acquire(timeout=pause)
            waiting = [self._waiting.pop() for _ in range(len(self._waiting))]
            try:
                pause = self._poll()
            except Exception:  # Usually the folder is not there yet. Nothing here may disturb the training.
                pause = _POLL_SECONDS
            # Ranks, folders and launches settle soon after a start.
            pause, self._soon = min(pause, self._soon), min(1.5 * self._soon, _LONGEST_POLL_SECONDS)
            self._is_stuck = False
            for done in waiting:
                done.release()

    def _folder(self, rank: int) -> str | None:
        """Under `stepwatch run` each rank may have a run of its own, and the job's stacks go to the lowest rank's."""
        own = self._own_folder
        if self._wrapper_folder and (own is None or rank != 0):
            return folder_of_lowest_rank(self._wrapper_folder)
        return own() if own else None

    def _poll(self) -> float:
        """Brings the file up to date, and returns the seconds until the next poll."""
        try:
            self._joined = distributed_rank() or self._joined
        except Exception:  # Another thread is halfway through importing torch, or through leaving the group.
            pass
        if self._joined and not self._is_rank:
            self._become_rank()
        if not self._is_rank:
            return _POLL_SECONDS
        if self._must_leave_file or self._is_exiting:
            self._must_leave_file = False
            if not self._stack and not self._failed:
                self._drop_file()
                if self._is_exiting:
                    return _LONGEST_POLL_SECONDS
        rank, size = self._joined or (own_rank(), world_size())
        rank = self._given_rank if size == 1 and self._given_rank is not None else rank
        folder = self._folder(rank)
        if folder is None:
            self._drop_file()
            return _LONGEST_POLL_SECONDS
        status = Status(folder)
        is_ours = self._is_our_launch(folder, status)
        place = (folder, status.launch + (0 if is_ours else 1), rank)
        if self._file and self._file.place != place:
            self._drop_file()
        is_over = is_ours and status.ended
        pause = self._look_for_stall(status) if is_ours and not is_over and not self._failed else _POLL_SECONDS
        if self._file or self._failed or not is_over:
            self._file = self._file or RankFile(*place)
            if self._file.write(self._header(place[1], rank, size, is_over) + self._stack + self._exception):
                _dumps.write_to(self._file.descriptor)
            if len(self._steps_seen) < 2:
                self._steps_seen.add(status.step)
            # Training goes on under this process, so an earlier one that failed, such as a probe, is no cause.
            if self._joined or self._own_folder or len(self._steps_seen) > 1:
                self._file.remove_predecessors(self._started)
        if is_ours and not is_over and self._live_launch != place[:2]:
            self._live_launch = place[:2]
            self._sampler.follow(folder, has_own_run=self._owner is not None)
        return pause

    def _is_our_launch(self, folder: str, status: Status) -> bool:
        """False while the status is still that of an earlier launch, which may have died with no word."""
        beat = (folder, status.launch, status.heartbeat)
        has_beaten = self._beat is not None and self._beat[0] == folder and self._beat != beat
        if beat != self._beat:
            self._beat, self._beat_seen_at = beat, time.monotonic()
        is_fresh = status.modified > self._following_since - (0 if status.ended else 10)
        return has_beaten or is_fresh or (self._live_launch == beat[:2] and not status.ended)

    def _look_for_stall(self, status: Status) -> float:
        # The recorder's node may have died, and then the status stands still too.
        still = status.seconds_since_step + time.monotonic() - self._beat_seen_at
        allowed = max(LEAST_PAUSE_SECONDS, 1.5 * status.longest_pause)
        if still < allowed or self._is_exiting:
            self._stack = self._stack if still >= allowed else ""
            return min(max(allowed - still, 1), _LONGEST_POLL_SECONDS)
        self._stack, self._stalled_at = stack_text(self._thread), status.step
        return min(max(still / 10, _POLL_SECONDS), _LONGEST_POLL_SECONDS)

    def _drop_file(self) -> None:
        """A file that holds a stack stays, since it may be the reason for the run's end."""
        file, self._file = self._file, None
        if file:
            _dumps.write_to(None)
            if self._stack:
                file.close()
            else:
                file.remove()
        self._stack = ""

    def _header(self, launch: int, rank: int, size: int, is_over: bool) -> str:
        restart = os.environ.get("TORCHELASTIC_RESTART_COUNT", "")
        fields = {
            "format": '"stepwatch.rank"',
            "version": 1,
            "launch": launch,
            "restart": int(restart) if restart.isdecimal() else 0,
            "rank": rank,
            "world_size": size,
            "host": '"' + "".join(c for c in os.uname().nodename if c.isalnum() or c in "-._") + '"',
            "certainty": 2 if self._joined else 1 if size > 1 or self._own_folder else 0,
            "started": round(self._started, 3),
            "thread": f'"0x{self._thread:016x}"',
            "state": '"exited"' if self._is_exiting else '"outlived"' if is_over else '"running"',
            "stalled_at_step": self._stalled_at if self._stack else None,
            "failed": self._failed,
        }
        return "{" + ", ".join(f'"{name}": {value}' for name, value in fields.items() if value is not None) + "}\n"


def _start_over_in_child() -> None:
    """A forked child, such as a loader's worker, is no rank unless it opens a run."""
    global _monitor
    if _monitor._file:
        _monitor._file.close()
    _monitor = _Monitor()
    _monitor._thread = _thread.get_ident()


_dumps = Dumps()
_monitor = _Monitor()
atexit.register(lambda: _monitor.exit())
os.register_at_fork(after_in_child=_start_over_in_child)
