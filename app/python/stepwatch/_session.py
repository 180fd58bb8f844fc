"""What the adapters share: a run that opens when the framework first needs it, and outlasts its phases."""

import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from ._run import Run, StrPath, init, local_folder
from ._values import plain_config


class Session:
    """Use it on rank 0 only. It can be copied or sent to another process, where it opens a run of its own."""

    def __init__(self, folder: StrPath | None, options: Mapping[str, Any]) -> None:
        self.folder = None if folder is None else local_folder(folder)
        self._options = {name: list(value) if isinstance(value, Iterator) else value for name, value in options.items()}
        # A bad option is refused now, and not once the model has loaded.
        init(self.folder or ".", **self._options, rank=1)
        config = self._options.pop("config", None)
        self._own_config = {} if config is None else plain_config(config)
        self._config = self._own_config
        self._run: Run | None = None
        self._process = 0
        self.highest_step = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_run": None}

    @property
    def open_run(self) -> Run | None:
        run = self._run
        return run if run and self._process == os.getpid() and not run._why_ignored else None

    @property
    def run(self) -> Run:
        if run := self.open_run:
            return run
        self._run = init(self.folder or "", self._config, **self._options, rank=0)
        self._process = os.getpid()
        # A sweep in one process drops its trainers one by one. The collector may run on any thread, and must not wait.
        weakref.finalize(self, _end_aside, self._run).atexit = False
        return self._run

    def add_config(self, piece: Any) -> None:
        self._config = {**self._config, **plain_config(piece, strict=False), **self._own_config}
        if run := self.open_run:
            run.update(config=self._config)

    def begin_training(self, step: int | None = None, total_steps: int | None = None) -> None:
        """`step` is where the trainer stands, if known. Until `end_training`, an exit leaves the run as stopped."""
        self.run._outcome_at_exit = "stopped"
        self.run.update(total_steps=total_steps)
        if step is not None and step != self.highest_step:
            self.resume(step)

    def resume(self, step: int) -> None:
        self.run._send("resume", step=step)
        self.highest_step = step

    def end_training(self) -> None:
        if run := self.open_run:
            run._outcome_at_exit = "finished"

    def log(self, metrics: Mapping[str, Any], step: int) -> None:
        """A lower step would read as a resume, so its values go to the highest step so far."""
        self.highest_step = max(self.highest_step, step)
        self.run.log({name: value for name, value in metrics.items() if not isinstance(value, str)}, self.highest_step)

    def close(self, error: BaseException | None = None) -> None:
        if run := self.open_run:
            run._end_unasked(error)


def _end_aside(run: Run) -> None:
    if not run._why_ignored:
        threading.Thread(target=run._end_unasked, name="stepwatch").start()
