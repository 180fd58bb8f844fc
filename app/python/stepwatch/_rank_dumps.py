"""Has `faulthandler` write this rank's stack where no Python code can: in a C call that holds the GIL, on a fatal
signal, and on SIGTERM. It takes no signal and no timer that the program uses itself."""

import _thread
import faulthandler
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

# Shorter than the shortest stall, so that the stack is there before a viewer looks for it.
HELD_GIL_SECONDS = 20.0
_TICK_SECONDS = 2.0

# The `signal` module would import `enum` in every Python below `stepwatch run`.
_signal: "Any" = __import__("_signal")
_reentrant_lock: "Callable[[], Any]" = vars(_thread)["RLock"]
_set_timer = faulthandler.dump_traceback_later
_cancel_timer = faulthandler.cancel_dump_traceback_later
_own_threads: list[int] = []


def start_thread(work: "Callable[[], None]") -> None:
    """Starts a daemon thread that takes no signal, and that `threading` does not list."""
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
    try:
        _own_threads.append(_thread.start_new_thread(work, ()))
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)


def _hide_fork_warning() -> None:
    """Python 3.12 warns of a fork beside other threads. Ours are ready for it, and the program has none."""
    if sys.version_info >= (3, 12) and 0 < _thread._count() <= len(_own_threads):
        import warnings

        warnings.filterwarnings("ignore", r"This process \(pid=\d+\) is multi-threaded", DeprecationWarning)


def _has_handler(number: int) -> bool:
    """Linux also knows the handlers that C code has set, such as a JVM's."""
    try:
        with open("/proc/self/status", "rb") as status:
            caught = next(int(line.split()[1], 16) for line in status if line.startswith(b"SigCgt:"))
    except (OSError, StopIteration):
        caught = 0
    return bool(caught >> (number - 1) & 1) or _signal.getsignal(number) != _signal.SIG_DFL


def _caller_sets_timer() -> bool:
    """A timer that was set before this module was imported cannot be seen, but the code that set it can."""
    frame: FrameType | None = sys._getframe()
    while frame and (frame.f_globals is globals() or "dump_traceback_later" not in frame.f_code.co_names):
        frame = frame.f_back
    return frame is not None


class Dumps:
    """The timer is put off for as long as Python code can run. It must never fire while threads run, since it reads
    their stacks with no lock, so the thread that puts it off does not wait for a disk."""

    def __init__(self) -> None:
        self._descriptor = -1
        self._target: os.stat_result | None = None
        self._has_file = False
        self._may_set_timer = False
        self._program_has_timer = _caller_sets_timer()
        self._timer_set_at: float | None = None
        self._lock = _reentrant_lock()
        self._on_late: Callable[[], None] = lambda: None
        vars(faulthandler).update(dump_traceback_later=self._lend_timer, cancel_dump_traceback_later=self._regain_timer)
        os.register_at_fork(before=self._before_fork, after_in_parent=self._after_fork, after_in_child=self._in_child)

    def start(self, on_late: "Callable[[], None]") -> None:
        """`on_late` is called when Python runs again after the timer may have fired."""
        if os.environ.get("STEPWATCH_FAULTHANDLER") == "off":
            return
        if self._descriptor < 0:
            self._descriptor = os.open(os.devnull, os.O_WRONLY)
            self._target = os.fstat(self._descriptor)
            if not faulthandler.is_enabled() and not _has_handler(_signal.SIGSEGV):
                faulthandler.enable(self._descriptor)
            if not _has_handler(_signal.SIGTERM):
                faulthandler.register(_signal.SIGTERM, self._descriptor, all_threads=False, chain=True)
        self._on_late = on_late
        try:
            if not _has_handler(_signal.SIGCONT):
                _signal.signal(_signal.SIGCONT, self._on_continue)
                _signal.siginterrupt(_signal.SIGCONT, False)
        except ValueError:  # Only the main thread may set a handler.
            return
        self._may_set_timer = True
        start_thread(self._keep_putting_off)

    def write_to(self, file: int | None) -> None:
        """Sends later dumps to that descriptor's file, or nowhere."""
        if not self._owns_descriptor():
            return
        target = os.open(os.devnull, os.O_WRONLY) if file is None else os.dup(file)
        try:
            self._target = os.fstat(target)
            os.dup2(target, self._descriptor, inheritable=False)
        finally:
            os.close(target)
        self._has_file = file is not None
        self._put_off()

    def stop_timer(self) -> None:
        with self._lock:
            self._may_set_timer = False
            self._clear_timer()

    def _owns_descriptor(self) -> bool:
        """A program that closes all its descriptors may have got the same number for a file of its own."""
        try:
            return self._target is not None and os.path.samestat(os.fstat(self._descriptor), self._target)
        except OSError:
            return False

    def _keep_putting_off(self) -> None:
        pause = _thread.allocate_lock()
        pause.acquire()
        try:
            while self._may_set_timer:
                pause.acquire(timeout=_TICK_SECONDS)
                if self._has_fired():
                    # Setting the timer waits for its dump with the GIL held. A seek waits for it without.
                    os.lseek(self._descriptor, 0, os.SEEK_END)
                    self._timer_set_at = None
                    self._on_late()
                self._put_off()
        except Exception:
            self.stop_timer()

    def _has_fired(self) -> bool:
        set_at = self._timer_set_at
        return set_at is not None and time.monotonic() - set_at >= HELD_GIL_SECONDS

    def _put_off(self) -> None:
        with self._lock:
            if not self._has_file:
                self._clear_timer()
            elif self._may_set_timer and not self._program_has_timer and not self._has_fired():
                _set_timer(HELD_GIL_SECONDS, file=self._descriptor)
                self._timer_set_at = time.monotonic()

    def _clear_timer(self) -> None:
        if self._timer_set_at is not None:
            self._timer_set_at = None
            _cancel_timer()

    def _on_continue(self, *_: object) -> None:
        """After Ctrl-Z or a suspension the timer is overdue, and Python code must not run until it is dealt with."""
        self._clear_timer()
        self._on_late()

    def _lend_timer(self, *arguments: "Any", **named: "Any") -> None:
        with self._lock:
            _set_timer(*arguments, **named)
            self._program_has_timer, self._timer_set_at = True, None

    def _regain_timer(self) -> None:
        with self._lock:
            _cancel_timer()
            self._program_has_timer, self._timer_set_at = False, None

    def _before_fork(self) -> None:
        # A child that inherits a set timer waits for ever at its exit, for a thread that it does not have.
        self._lock.acquire()
        self._clear_timer()
        _hide_fork_warning()

    def _after_fork(self) -> None:
        try:
            self._put_off()
        except RuntimeError:  # There is no room for the timer's thread.
            pass
        finally:
            self._lock.release()

    def _in_child(self) -> None:
        self._lock = _reentrant_lock()
        self._may_set_timer = False
        _own_threads.clear()
        self.write_to(None)
