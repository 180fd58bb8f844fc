"""Has `faulthandler` write this rank's stack where no Python code can: in a C call that holds the GIL, on a fatal
signal, and on SIGTERM. It takes no signal that the program uses itself."""

import _thread
import faulthandler
import fcntl
import os
import sys
import time

from ._node_sampler import spawn_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Ten ticks are shorter than the shortest stall, so that the stack is there before a viewer looks for it.
_TICK_SECONDS = 2.0

# The `signal` module would import `enum` in every Python below `stepwatch run`.
_signal: "Any" = __import__("_signal")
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


class HighDescriptor:
    """A descriptor with a high number. A program that closes all its descriptors gets the low ones back for its own
    files, which must never be written to."""

    def __init__(self, low: int) -> None:
        try:
            self.number = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, min(1000, os.sysconf("SC_OPEN_MAX") - 16))
        finally:
            os.close(low)
        self._file = os.fstat(self.number)

    def is_ours(self) -> bool:
        try:
            return os.path.samestat(os.fstat(self.number), self._file)
        except OSError:
            return False

    def redirect(self, target: int) -> None:
        if self.is_ours():
            self._file = os.fstat(target)
            os.dup2(target, self.number, inheritable=False)

    def close(self) -> None:
        if self.is_ours():
            os.close(self.number)


class Dumps:
    """A thread shows that Python code can run by ticking to a watcher process; see app/cli/gil_watcher.h."""

    def __init__(self) -> None:
        self._output: HighDescriptor | None = None
        self._ticks: HighDescriptor | None = None
        self._signals: list[int] = []
        os.register_at_fork(before=_hide_fork_warning, after_in_child=self._in_child)

    def start(self, on_late: "Callable[[], None]") -> None:
        """`on_late` is called when Python runs again after a dump may have been written."""
        if os.environ.get("STEPWATCH_FAULTHANDLER") == "off":
            return
        if self._output is None:
            self._output = HighDescriptor(os.open(os.devnull, os.O_WRONLY))
            if not faulthandler.is_enabled() and not _has_handler(_signal.SIGSEGV):
                faulthandler.enable(self._output.number)
            self._signals = [number for number in (_signal.SIGTERM, _signal.SIGURG) if not _has_handler(number)]
            for number in self._signals:
                is_fatal = number == _signal.SIGTERM
                faulthandler.register(number, self._output.number, all_threads=not is_fatal, chain=is_fatal)
        if _signal.SIGURG in self._signals and sys.platform == "linux":
            self._start_watcher(on_late)

    def write_to(self, file: HighDescriptor | None) -> None:
        """Sends later dumps to that descriptor's file, or nowhere."""
        if self._output is not None:
            target = os.open(os.devnull, os.O_WRONLY) if file is None else os.dup(file.number)
            try:
                self._output.redirect(target)
            finally:
                os.close(target)

    def stop_watcher(self) -> None:
        ticks, self._ticks = self._ticks, None
        if ticks is not None:
            ticks.close()

    def _start_watcher(self, on_late: "Callable[[], None]") -> None:
        their_end, own_end = os.pipe()
        try:
            os.set_blocking(own_end, False)
            self._ticks = HighDescriptor(own_end)
            os.waitpid(spawn_command(["--watch-gil", str(round(1000 * _TICK_SECONDS))], their_end), 0)
        except OSError:  # If the watcher has not started, the first tick fails.
            pass
        finally:
            os.close(their_end)
        start_thread(lambda: self._keep_ticking(on_late))

    def _keep_ticking(self, on_late: "Callable[[], None]") -> None:
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGURG])
        tick = _thread.get_native_id().to_bytes(4, sys.byteorder)
        pause = _thread.allocate_lock()
        pause.acquire()
        # The program may have set a handler of its own since.
        while (ticks := self._ticks) and ticks.is_ours() and not callable(_signal.getsignal(_signal.SIGURG)):
            ticked_at = time.monotonic()
            try:
                os.write(ticks.number, tick)
            except OSError:
                break
            pause.acquire(timeout=_TICK_SECONDS)
            if time.monotonic() - ticked_at > 5 * _TICK_SECONDS:
                on_late()
        self.stop_watcher()

    def _in_child(self) -> None:
        _own_threads.clear()
        self.stop_watcher()
        self.write_to(None)
