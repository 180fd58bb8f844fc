"""What the adapters share: a run that opens when the framework first needs it, and outlasts its phases."""

import os
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from ._controller import SteeringController
from ._endings import Ending
from ._journal import Past, read_past
from ._opening import TRIAL_RANK, init, local_folder
from ._rank_monitor import follow
from ._run import Run, StrPath
from ._values import plain_config


class Session:
    """The run of one adapter. Use it on rank 0 only, except for its steering, which every rank uses. It can be copied
    or sent to another process, where it opens a run of its own."""

    def __init__(self, folder: StrPath | None, options: Mapping[str, Any]) -> None:
        self.folder = None if folder is None else local_folder(folder)
        self._options = {name: list(value) if isinstance(value, Iterator) else value for name, value in options.items()}
        self.controller = SteeringController.taken_from(self._options)
        # A bad option is refused now, and not once the model has loaded.
        init(self.folder or ".", **self._options, rank=TRIAL_RANK)
        config = self._options.pop("config", None)
        self._own_config = {} if config is None else plain_config(config)
        self._config = self._own_config
        self._run: Run | None = None
        self._process = 0
        self._made_in = os.getpid()
        self._made_at = time.time()
        self._step_after_other_process: int | None = None
        self._has_trained = False
        self.highest_step = 0
        self.rank: int | None = 0
        """None where the framework cannot say yet, so that the recorder finds out whether a lower rank records."""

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
        self._run = init(self.folder or "", self._config or None, **self._options, rank=self.rank)
        self._process = os.getpid()
        self._has_trained = False
        # A sweep in one process drops its trainers one by one. The collector may run on any thread, and must not wait.
        weakref.finalize(self, _end_aside, self._run).atexit = False
        return self._run

    def move_to(self, folder: str) -> None:
        """Another folder is another run."""
        if self.folder not in (None, folder):
            self.close()
            self._config, self.highest_step = self._own_config, 0
        self.folder = folder

    def monitor_other_rank(self) -> None:
        """For a rank that opens no run, so that it too leaves its stack if the job hangs or fails."""
        if self.folder:
            folder = self.folder
            follow(None, lambda: folder)

    def add_config(self, piece: Any) -> None:
        self._config = {**self._config, **plain_config(piece, strict=False), **self._own_config}
        if run := self.open_run:
            run.update(config=self._config)

    def begin_training(self, step: int | None = None, total_steps: int | None = None) -> None:
        """`step` is where the trainer stands, if known. Until `end_training`, an exit leaves the run as stopped."""
        run = self.run
        run._ending_at_exit = Ending("stopped", asked=False)
        run.update(total_steps=total_steps)
        # What this launch has logged so far is no training, so it cannot have told of the resume.
        stands_at = self.highest_step if self._has_trained else 0
        if step is not None and (step != stands_at or step < self.highest_step):
            self.resume(step)
        self._has_trained = True

    def resume(self, step: int) -> None:
        self.run._resume(step)
        self.highest_step = step

    def end_training(self, why_stopped: str = "") -> None:
        """The framework says that training is done, so ending short of the plan was meant, unless there is a reason."""
        self.controller.end()
        if not (run := self.open_run):
            return
        if self.controller.has_stopped:
            run._ending_at_exit = Ending("stopped", asked=False)
        else:
            run._ending_at_exit = Ending("stopped", why_stopped) if why_stopped else Ending("finished")

    def log(self, metrics: Mapping[str, Any], step: int | None, *, evaluating: bool = False) -> None:
        """A lower step would read as a resume, so its values go to the highest step so far. Without one, steps count
        up. With `evaluating`, what comes before training takes its place among the points of earlier launches."""
        run = self.run
        numbers = {name: value for name, value in metrics.items() if not isinstance(value, str)}
        if evaluating and not self._has_trained:
            run._log(numbers, step, None, evaluation=True)
            self.highest_step = step or 0
        elif step is None:
            self.highest_step = max(self.highest_step, run.step)
            run.log(numbers)
        else:
            self.highest_step = max(self.highest_step, step)
            run.log(numbers, self.highest_step)

    def log_media(self, name: str, media: Any, step: int | None) -> None:
        """During training, a lower step goes to the highest so far, as in `log`."""
        step = self.highest_step if step is None else max(int(step), self.highest_step if self._has_trained else 0)
        self.run._log_media({name: media}, step)

    def step_after_other_process(self) -> int:
        """For a copy in a new process: the step that follows an earlier copy's training, or 0."""
        if self._step_after_other_process is None:
            past = read_past(self.folder or "") if os.getpid() != self._made_in else Past()
            last = past.trained_until if past.last_opened >= self._made_at else None
            self._step_after_other_process = 0 if last is None else last + 1
        return self._step_after_other_process

    def stop(self, reason: str) -> None:
        if run := self.open_run:
            run._end(Ending("stopped", reason))

    def close(self, error: BaseException | None = None) -> None:
        if run := self.open_run:
            run._end_unasked(error)


def _end_aside(run: Run) -> None:
    if not run._why_ignored:
        threading.Thread(target=run._end_unasked, name="stepwatch").start()
