"""How a trainer ends: what an exception means, and the exit status that Python hides from exit handlers."""

import builtins
import dis
import functools
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

from ._rank_monitor import note_exit_after
from ._ranks import is_interactive
from ._recorder import STOP_SIGNALS

_STOP_STATUSES = [128 + number for number in STOP_SIGNALS]
_CHILD_BOOTSTRAP = ("multiprocessing.process", "_bootstrap")


class Ending(NamedTuple):
    how: str
    reason: str = ""
    asked: bool = True
    """False if the trainer did not ask to end. A run short of its total steps is then recorded as unfinished."""


def ending_of(error: BaseException | None) -> Ending:
    """How a run ends, and why, when `error` ends its trainer."""
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return Ending("finished")
    if isinstance(error, SystemExit):
        reason = f"exit status {error.code}" if isinstance(error.code, int) else f"SystemExit: {error.code}"
        return Ending("stopped" if error.code in _STOP_STATUSES else "crashed", reason[:1000])
    if isinstance(error, KeyboardInterrupt):
        return Ending("stopped", "interrupted")
    return Ending("crashed", f"{type(error).__name__}: {error}".removesuffix(": ")[:1000])


class _Exit(NamedTuple):
    status: Any
    program: FrameType


_last_exit: _Exit | None = None


def _noting_status(leave: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(leave)
    def leave_and_note(*arguments: Any, **named: Any) -> None:
        global _last_exit
        try:
            leave(*arguments, **named)
        except SystemExit as error:
            if threading.current_thread() is threading.main_thread():
                program = sys._getframe()
                while program.f_back:
                    program = program.f_back
                _last_exit = _Exit(error.code, program)
                note_exit_after(error.__context__ if error.code else None)
            raise

    return leave_and_note


def uncaught_exit() -> SystemExit | None:
    """The `sys.exit` call that is ending the program, if there is one. For use in an exit handler."""
    if _last_exit is None:
        return None
    status, program = _last_exit
    # If it was caught, the program has gone on to its last instruction.
    returned = dis.opname[program.f_code.co_code[program.f_lasti]].startswith("RETURN")
    return None if returned else SystemExit(status)


_child_bootstrap: FrameType | None = None


def watch_child() -> None:
    """Keeps a reference to the frame that calls a multiprocessing child's target. Call it in the child."""
    global _child_bootstrap
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != _CHILD_BOOTSTRAP:
        frame = frame.f_back
    _child_bootstrap = frame


def exit_of_child() -> SystemExit | None:
    """The exit of a multiprocessing child. Python 3.13 ends one after handling its error, when only the status is
    left."""
    status = _child_bootstrap.f_locals.get("exitcode") if _child_bootstrap else None
    return SystemExit(status) if status else None


def watch_exits() -> None:
    """Call it on import: `sys.exit(main())` looks `exit` up before `main` has opened a run."""
    for module, name in ((sys, "exit"), (builtins, "exit"), (builtins, "quit")):
        if hasattr(module, name) and not is_interactive():
            setattr(module, name, _noting_status(getattr(module, name)))
