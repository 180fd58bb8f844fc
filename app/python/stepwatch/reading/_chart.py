"""Charts that the program draws as SVG: still ones, and those that follow live runs."""

import atexit
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from typing import Any

from ._display import block, notes_markup
from ._items import write_atomically
from ._program import Program, report, warn_of_all

_SECONDS_TO_STOP = 2
_LARGEST_COPY = 200_000

# The colours of JupyterLab, VS Code and Colab. On any other page the chart stays dark on white.
_TEXT = "var(--jp-ui-font-color1,var(--vscode-editor-foreground,var(--colab-primary-text-color,#1c2128)))"
_GROUND = "var(--jp-layout-color0,var(--vscode-editor-background,var(--colab-primary-surface-color,#fff)))"
_STYLE = (
    f"<style>.stepwatch-chart>svg{{max-width:100%;height:auto;color:{_TEXT}}}"
    f".stepwatch-chart .backing{{fill:{_GROUND}}}.stepwatch-chart .rim{{stroke:{_GROUND}}}"
    ".stepwatch-chart .grid{stroke:currentColor;stroke-opacity:.15}"
    ".stepwatch-chart .axis{stroke:currentColor;stroke-opacity:.6}"
    ".stepwatch-chart .line:hover{stroke-width:3}</style>"
)


class Chart:
    """A figure that displays itself in a notebook."""

    def __init__(self, program: Program, arguments: list[str]) -> None:
        self._program = program
        self._arguments = arguments
        self.svg = self._draw()
        """The figure as one SVG document. A live chart's is the newest, and empty until there is something to draw."""

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Writes the figure to an .svg file. A .png or .pdf is drawn afresh by stepwatch-gui, which the wheel lacks."""
        if not os.fspath(path).lower().endswith(".svg"):
            self._program.output("plot", *self._arguments, f"--output={os.path.abspath(os.path.expanduser(path))}")
        elif self.svg:
            write_atomically(path, self.svg.encode())
        else:
            raise ValueError("there is nothing to save, since the chart has drawn nothing yet")

    @property
    def is_following(self) -> bool:
        """Whether it still redraws itself, which only a chart that was made with `follow` does."""
        return False

    def wait(self, timeout: float | None = None) -> bool:
        """Blocks while it is following, for `timeout` seconds at most. Returns whether it has stopped."""
        return True

    def stop(self) -> None:
        """Stops following, if it does. The chart stays as it is."""

    def __repr__(self) -> str:
        return "<Chart: display it in a notebook, or save it>"

    def _draw(self) -> str:
        return self._program.output("plot", *self._arguments, "--output=-").decode()

    def _repr_html_(self) -> str:
        return block(_STYLE + self.svg + notes_markup(self._notes()), "stepwatch-chart")

    def _repr_svg_(self) -> str | None:
        """For exports that take no HTML. The notebook's file keeps both forms, so a large chart has only the other."""
        return self.svg if 0 < len(self.svg) <= _LARGEST_COPY else None

    def _notes(self) -> list[str]:
        return []


class LiveChart(Chart):
    """A chart that redraws itself as its runs log, while the kernel does other work.

    It stops when all its runs have ended, its cell is run again or deleted, Python ends, or `stop` is called.
    """

    def __init__(self, program: Program, arguments: list[str], seconds: float) -> None:
        self._warnings: list[str] = []  # What the newest figure leaves out, or why there is none.
        self._seconds = seconds
        self._status = "Following the runs."
        self._has_ended = False
        self._is_stopped = False
        self._display_id = "stepwatch-" + os.urandom(8).hex()
        self._is_displayed = False
        self._display_lock = threading.Lock()  # Keeps an update from overtaking the output that it is for.
        self._thread = threading.Thread(target=self._follow, name="stepwatch-chart", daemon=True)
        super().__init__(program, arguments)
        _Cells.add(self)
        self._thread.start()
        if self._has_ended:
            self.wait()

    @property
    def is_following(self) -> bool:
        return self._thread.is_alive()

    def wait(self, timeout: float | None = None) -> bool:
        self._thread.join(timeout)
        return not self.is_following

    def stop(self) -> None:
        self._is_stopped = True
        for end in (self._process.terminate, self._process.kill):
            end()
            if self.wait(_SECONDS_TO_STOP):
                return

    def __repr__(self) -> str:
        return f"<Chart: {self._status!r}>"

    def _draw(self) -> str:
        """Starts the program and waits for its first figure, so that a wrong argument raises in the caller's thread."""
        with ExitStack() as resources:
            self._messages = resources.enter_context(tempfile.TemporaryFile())
            words = [*self._arguments, "--output=-", f"--follow={self._seconds}"]
            self._process = resources.enter_context(
                self._program.started("plot", *words, stdout=subprocess.PIPE, stderr=self._messages)
            )
            self.svg = ""
            if not self._take_figure():
                self._report()
                raise OSError("stepwatch plot ended without a figure")
            if self._has_ended and not self.svg:
                raise ValueError("\n".join(self._warnings))
            warn_of_all(self._warnings)
            self._resources = resources.pop_all()
        return self.svg

    def _take_figure(self) -> bool:
        line = self._process.stdout.readline() if self._process.stdout else b""
        if not line.endswith(b"\n"):
            return False
        frame = json.loads(line)
        self.svg = frame["svg"] or self.svg
        self._warnings, self._has_ended = frame["warnings"], frame["ended"]
        return True

    def _report(self) -> None:
        status = self._process.wait()
        self._messages.seek(0)
        report(status, self._messages.read())

    def _follow(self) -> None:
        try:
            with self._resources:
                while not self._has_ended and self._take_figure():
                    self._update_display()
                if not (self._has_ended or self._is_stopped or self._process.wait() == -signal.SIGTERM):
                    self._report()
            self._status = "The runs have ended." if self._has_ended else "No longer following the runs."
        except (OSError, ValueError, MemoryError) as error:
            self._status = f"No longer following the runs: {error}"
        finally:
            _Cells.following.pop(self, None)
        self._update_display()

    def _notes(self) -> list[str]:
        return [self._status, *self._warnings]

    def _ipython_display_(self) -> None:
        with self._display_lock:
            self._is_displayed = _kernel_shell() is not None
            self._publish(update=False)

    def _update_display(self) -> None:
        with self._display_lock:
            if self._is_displayed:
                self._publish(update=True)

    def _publish(self, update: bool) -> None:
        forms = {"text/html": self._repr_html_(), "text/plain": repr(self)}
        sys.modules["IPython"].display.display(forms, raw=True, display_id=self._display_id, update=update)


def _kernel_shell() -> Any:
    """IPython's shell, if this process is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "get_parent") else None


class _Cells:
    """Stops each live chart once the cell that made it is run again or deleted, or Python ends."""

    following: dict[LiveChart, str | None] = {}
    _is_registered = False

    @classmethod
    def add(cls, chart: LiveChart) -> None:
        cls.following[chart] = cls._present()[0]
        if not cls._is_registered:
            cls._is_registered = True
            atexit.register(cls._stop_all)
            # A forked child has none of the threads, and must not end its parent's programs.
            os.register_at_fork(after_in_child=cls.following.clear)
            if shell := _kernel_shell():
                shell.events.register("pre_run_cell", cls._stop_outdated)

    @staticmethod
    def _present() -> tuple[str | None, list[str]]:
        """The running cell, and those deleted since the one before. Without ids from the client, a cell is its code."""
        request = (shell.get_parent() if (shell := _kernel_shell()) else None) or {}
        metadata = request.get("metadata") or {}
        return metadata.get("cellId") or request.get("content", {}).get("code"), metadata.get("deletedCells") or []

    @classmethod
    def _stop_outdated(cls, *_: object) -> None:
        running, deleted = cls._present()
        for chart, cell in list(cls.following.items()):
            if cell is not None and (cell == running or cell in deleted):
                chart.stop()

    @classmethod
    def _stop_all(cls) -> None:
        for chart in list(cls.following):
            chart._is_displayed = False
            chart.stop()
