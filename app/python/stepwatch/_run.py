"""A run: its calls become lines for the recorder."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import TracebackType
from typing import Any, Generic, TypeVar, cast

from ._command import items_of
from ._definitions import Metric
from ._endings import Ending, ending_of, uncaught_exit
from ._media import Item, items_in
from ._media_sender import MediaSender
from ._rank_monitor import leave
from ._ranks import is_interactive
from ._recorder import PATIENCE_SECONDS, Recorder, warn
from ._settings import STATISTICS, Config, Summary, as_glob, top_level
from ._steering import KnobRanges, Knobs, checked_actions
from ._steps import Row, StepCounter
from ._update_clock import UpdateClocks
from ._values import control_line, flatten, log_line, plain_config, whole_number

StrPath = str | os.PathLike[str]

_MOST_WARNINGS = 20
_PATHS_A_LINE = 2000
_HINT_AT_MEDIA = "Image, Histogram, Text and Table hold other values"

_AnyRun = TypeVar("_AnyRun", bound="Run")
_Read = TypeVar("_Read")
_Written = TypeVar("_Written")


class _Described(Generic[_Read, _Written]):
    """An attribute of a run's description, which is recorded when it is set. A property could not declare that it
    accepts a wider type than it returns."""

    def __set_name__(self, owner: type["Run"], field: str) -> None:
        self._field = field

    def __get__(self, run: "Run | None", owner: type["Run"] | None = None) -> _Read:
        return cast(_Read, self if run is None else run._description[self._field])

    def __set__(self, run: "Run", value: _Written) -> None:
        run._describe(**{self._field: value})


class Run:
    """A run being recorded; see `init`. Thread-safe. No fault of the disk or the recorder raises or blocks.

    Of a job's ranks that log to one folder, only the lowest records. A forked or unpickled copy records nothing.
    """

    name = _Described[str | None, str | None]()
    group = _Described[str | None, str | None]()
    tags = _Described[tuple[str, ...], Iterable[str] | None]()
    notes = _Described[str | None, str | None]()

    def __init__(self, folder: str) -> None:
        self.id = f"{time.strftime('%Y%m%d_%H%M%S')}_{os.urandom(3).hex()}"
        self._folder = folder
        self._recorder: Recorder | None = None
        self._start_on_first_log: Callable[[], None] | None = None
        self._resume_step: int | None = None
        self._media: MediaSender | None = None
        self._why_ignored = ""
        self._config = Config(self._send_config)
        self._summary = Summary(self._send_summary)
        self._description: dict[str, Any] = {"name": None, "group": None, "tags": (), "notes": None}
        # The fields of the description that never change: a tracker's id, its project, and where the run was forked.
        self._identity: dict[str, Any] = {}
        # The latest control line of each kind, which a restarted recorder needs again.
        self._declared: dict[str, bytes] = {}
        self._steps = StepCounter()
        self._clocks: UpdateClocks | None = None
        self._actions: list[str] = []
        self._knobs = Knobs()
        self._warned: set[str] = set()
        # Held while a step is chosen and sent, to keep lines in order. Reentrant, since a signal handler may log.
        self._lock = threading.RLock()
        self._ending_lock = threading.RLock()
        self._ending_at_exit = Ending("finished", asked=False)
        self._earlier_error = getattr(sys, "last_value", None)

    @property
    def folder(self) -> str:
        """The folder that is written to: a subfolder of the requested one, if another trainer is using that."""
        return self._recorder.folder if self._recorder else self._folder

    @property
    def dropped(self) -> int:
        """How many records are known to be lost. After `finish`, that includes those that could not be written."""
        return self._recorder.dropped + self._recorder.dropped_there if self._recorder else 0

    @property
    def step(self) -> int:
        """The step at which a `log` without a step would be recorded."""
        return self._steps.current

    @property
    def config(self) -> Config:
        return self._config

    @config.setter
    def config(self, config: Any) -> None:
        self._replace_config(top_level(config))

    @property
    def summary(self) -> Summary:
        return self._summary

    @property
    def knobs(self) -> Knobs:
        return self._knobs

    def log(self, metrics: Mapping[str, Any], step: int | None = None, commit: bool | None = None) -> None:
        """Records the numbers and the media in `metrics`. Without a step they go to the current one, which then
        advances unless `commit` is false, as in W&B."""
        self._log(metrics, step, commit)

    def define_metric(
        self,
        name: str,
        step_metric: Any = None,
        step_sync: bool | None = None,
        hidden: bool | None = None,
        summary: str | None = None,
        goal: str | None = None,
        overwrite: bool | None = None,
        **_: Any,
    ) -> Metric:
        """For the metrics that `name` matches, draws against `step_metric`, keeps the statistics in `summary`, and
        ranks towards `goal`. It adds to earlier calls for the same `name`, unless `overwrite` is true.

        A `step_metric` for `"*"` is the step itself, for as long as it counts whole steps.
        """
        axis = None if step_metric is None else str(step_metric)
        with self._lock:
            metric = self._steps.definitions.define(str(name), axis, step_sync, hidden, summary, goal, overwrite)
            if unknown := set(metric.summary or ()) - {*STATISTICS, "best", "none", "copy"}:
                self._warn_once(f"define_metric: no summary is named {min(unknown)!r}")
            if goal and goal[:3].lower() not in ("min", "max"):
                self._warn_once(f"define_metric: the goal is 'minimize' or 'maximize', not {goal!r}")
            if axis is not None or overwrite:
                self._define_axis(name, axis)
            if metric.summary or overwrite:
                self._summary._ask_for(name, metric.statistics())
            if metric.better() or f"goal {name}" in self._declared:
                self._declare(f"goal {name}", control_line("goal", pattern=as_glob(name), better=metric.better()))
        return metric

    def log_artifact(self, artifact: Any, *_: Any, type: str | None = None, **__: Any) -> None:
        """Notes a path, or the name of a W&B artifact, in the journal. Nothing is copied."""
        is_path = isinstance(artifact, str | bytes | os.PathLike)
        path = os.fsdecode(artifact) if is_path else str(getattr(artifact, "name", artifact))
        self._send(control_line("artifact", path=path, kind=type or "artifact"))

    def log_model(self, path: StrPath, *_: Any, **__: Any) -> None:
        self.log_artifact(path, type="model")

    def log_checkpoint(self, step: int, path: StrPath | None = None) -> None:
        """Writes the config and the data paths into a checkpoint's folder, by default `step<N>` in the run's folder."""
        path = None if path is None else os.path.abspath(path)
        self._send(control_line("checkpoint", step=whole_number("step", step), path=path))

    def update(
        self, *, config: Any = None, data_paths: Iterable[StrPath] | None = None, total_steps: int | None = None
    ) -> None:
        """Sets what was not known at `init`. Each value replaces the earlier one."""
        if config is not None:
            plain_config(config)
            self._replace_config(top_level(config))
        if data_paths is not None:
            self._set_data_paths([str(path) for path in items_of("data_paths", data_paths, '["part-0.npy"]')])
        if total_steps is not None:
            self._declare("plan", control_line("config", total_steps=whole_number("total_steps", total_steps)))

    def poll(self, step: int | None = None) -> list[str]:
        """Returns the actions requested since the last call, in order, and records them as taken at `step`. Commands
        change `knobs` only during this call. It does no file access. Only the rank that records gets any actions: see
        `stepwatch.torch`."""
        recorder = self._recorder
        if recorder is None or not recorder.offers:
            return []
        return self._take_commands(self.step if step is None else whole_number("step", step))

    def done(self, action: str, error: object = None) -> None:
        """Optional: tells the sender that an action has been carried out, or with an `error` why it has not."""
        if self._recorder and not self._why_ignored:
            reason = None if error is None else (str(error) or type(error).__name__)[:1000]
            self._send(control_line("done", action=str(action), error=reason))

    def finish(self, exit_code: int | None = None, quiet: bool | None = None) -> None:
        """Waits for the files. An exit code other than 0 marks the run as crashed. Later calls do nothing."""
        self._end(ending_of(SystemExit(exit_code)))

    def __enter__(self: _AnyRun) -> _AnyRun:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._end(ending_of(error)._replace(asked=error is None))

    def __getstate__(self) -> dict[str, Any]:
        why = self._why_ignored or ("a copy of a run records nothing" if self._recorder else "")
        own = ("_recorder", "_media", "_earlier_error", "_lock", "_ending_lock", "_declared", "_knobs", "_clocks")
        state = {name: value for name, value in vars(self).items() if name not in (*own, "_start_on_first_log")}
        return {**state, "_folder": self.folder, "_why_ignored": why, "_knobs": self._knobs._ranges()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Run.__init__(self, state["_folder"])
        self._config._store(state.pop("_config"))
        self._summary._values.update(state.pop("_summary"))
        self._knobs = Knobs(state.pop("_knobs", None))
        vars(self).update(state)

    def _log(
        self,
        metrics: Mapping[str, Any],
        step: int | None,
        commit: bool | None,
        evaluation: bool = False,
        own_step: bool = False,
    ) -> None:
        """With `own_step`, a given step holds even if the run has a step metric, as a SummaryWriter's must."""
        if not hasattr(metrics, "items"):
            raise TypeError(f"metrics: use a dict of names and numbers, not {type(metrics).__name__}")
        step = None if step is None else whole_number("step", step)
        numbers: dict[str, float] = {}
        items: Sequence[tuple[str, Item]] = ()
        # Reading a value may wait for a GPU, so it is done only where it is recorded, and with no lock held.
        if recorder := self._listener_for_log():
            others: dict[str, Any] = {}
            flatten(metrics, numbers, others)
            if others:
                items = self._items_among(others)
        else:
            # Every rank runs the same script, which may read these back.
            self._summary._values.update(metrics)
        with self._lock:
            if evaluation and step is not None:
                # It comes before the training, whose steps may be lower.
                self._steps.current = max(self._steps.current, step)
                self._send_rows(recorder, [(step, numbers, items, "")], evaluation)
            else:
                self._send_rows(recorder, self._steps.place(numbers, items, step, commit, own_step), evaluation)
            if self._summary._note(numbers):
                self._send_summary()

    def _send_rows(self, recorder: Recorder | None, rows: list[Row], evaluation: bool = False) -> None:
        for step, numbers, items, order in rows:
            if recorder and numbers:
                recorder.send(log_line(step, time.time(), numbers, evaluation, order))
            if self._clocks and numbers and not evaluation:
                self._clocks.note_row(step, numbers, order)
                self._send_measurements()
            if items:
                self._send_items(items, step)
        if self._steps.refused_step_metric:
            self._declare("axis *", control_line("axis", pattern="*", axis=self._steps.refused_step_metric))
            self._steps.refused_step_metric = None

    def _update_clocks(self) -> UpdateClocks:
        self._clocks = self._clocks or UpdateClocks(self._resume_step, self.step)
        return self._clocks

    def _send_measurements(self) -> None:
        with self._lock:
            for step, measured_at, values in self._update_clocks().take_ready():
                if self._recorder and not self._why_ignored:
                    self._recorder.send(control_line("log", step=step, time=measured_at, sparse=True, metrics=values))

    def _send_last_measurements(self) -> None:
        with self._lock:
            waiting = self._update_clocks().end()
        deadline = time.monotonic() + PATIENCE_SECONDS
        for measurement in waiting:
            measurement.complete.wait(max(0, deadline - time.monotonic()))
        self._send_measurements()

    def _send_held_row(self) -> None:
        with self._lock:
            if rows := self._steps.release():
                self._send_rows(self._listener(), rows)

    def _log_media(self, values: Mapping[str, Any], step: int) -> None:
        """Logs media at `step`, without advancing the current step."""
        if self._listener_for_log():
            items = self._items_among(values)
            with self._lock:
                self._send_items(items, step)

    def _items_among(self, values: Mapping[str, Any]) -> list[tuple[str, Item]]:
        found = {name: items_in(value) for name, value in values.items()}
        for name in (name for name, items in found.items() if not items):
            self._warn_once(f"{name!r} is not a single number, so it is not recorded; {_HINT_AT_MEDIA}")
        return [(name, item) for name, items in found.items() for item in items]

    def _send_items(self, items: Sequence[tuple[str, Item]], step: int) -> None:
        if recorder := self._listener():
            self._media = self._media or MediaSender(recorder, self._warn_once)
            for name, item in items:
                self._media.send(name, step, item)

    def _resume(self, step: int) -> None:
        self._send_held_row()
        # The resume must come after the media that it abandons.
        if self._media and self._listener():
            self._media.wait()
        with self._lock:
            self._steps.resume_after(step)
            self._resume_step = step
            if self._clocks:
                self._clocks.go_back(step)
            self._send(control_line("resume", step=step))

    def _offer(self, actions: Iterable[str] | None, knobs: KnobRanges | None) -> None:
        """Replaces the actions and knobs that may be requested."""
        offered = Knobs(knobs, self._declare_steering)
        self._actions, self._knobs = checked_actions(actions, offered), offered
        if self._actions or self._knobs or "steering" in self._declared:
            self._declare_steering()

    def _steering_line(self) -> bytes:
        fields = ("name", "value", "least", "most")
        knobs = [dict(zip(fields, (name, *numbers), strict=True)) for name, numbers in self._knobs._ranges().items()]
        return control_line("steering", actions=self._actions, knobs=knobs)

    def _declare_steering(self) -> None:
        self._declare("steering", self._steering_line())

    def _take_commands(self, step: int, knobs_from: int | None = None) -> list[str]:
        """An adapter gives `knobs_from`: the step from which it applies a knob, having yet to log those before it."""
        actions = []
        with self._lock:
            while (recorder := self._recorder) and not self._why_ignored:
                try:
                    offer = recorder.offers.popleft()
                except IndexError:
                    break
                command = offer["command"]
                if time.time() >= offer["until"]:
                    continue
                if command.get("action") in self._actions:
                    actions.append(command["action"])
                    self._send(control_line("taken", command=command, step=step))
                elif "knob" in command and self._knobs._allows(command["knob"], command["value"]):
                    self._knobs._values[command["knob"]] = float(command["value"])
                    self._declared["steering"] = self._steering_line()
                    if knobs_from is None:
                        self._send(control_line("taken", command=command, step=step))
                    else:
                        self._send(control_line("taken", command=command, step=knobs_from, ahead=True))
                        self.done(command["knob"])
        return actions

    def _define_axis(self, name: str, step_metric: str | None) -> None:
        if name == "*":
            self._steps.count_by(step_metric)
        elif step_metric not in (None, self._steps.step_metric) or f"axis {name}" in self._declared:
            self._declare(f"axis {name}", control_line("axis", pattern=as_glob(name), axis=step_metric or ""))

    def _replace_config(self, values: dict[str, Any]) -> None:
        self._config._values.clear()
        self._config.update(values)

    def _send_config(self) -> None:
        with self._lock:
            config = plain_config(self._config.as_dict(), strict=False)
            self._declare("config", control_line("config", config=config))

    def _send_summary(self) -> None:
        self._listener_for_log()
        with self._lock:
            numbers, others = self._summary._recorded()
            for name in others:
                self._warn_once(f"the summary's {name!r} is not a single number, so it is not recorded")
            self._declare("summary", control_line("summary", values=numbers))

    def _describe(self, **fields: Any) -> None:
        for field, value in fields.items():
            if field == "tags":
                self._description[field] = tuple(map(str, [value] if isinstance(value, str) else value or ()))
            else:
                self._description[field] = None if value is None else str(value)
        if any(self._description.values()) or self._identity or "description" in self._declared:
            self._declare("description", control_line("description", **self._description, **self._identity))

    def _set_data_paths(self, paths: list[str]) -> None:
        # A line has a limit, and a list has none.
        starts = range(0, len(paths) or 1, _PATHS_A_LINE)
        pieces = [
            control_line("config", data_paths=paths[start : start + _PATHS_A_LINE], more=start != starts[-1])
            for start in starts
        ]
        self._declare("data_paths", b"".join(pieces))

    def _declare(self, kind: str, lines: bytes) -> None:
        with self._lock:
            if self._declared.get(kind) != lines:
                self._declared[kind] = lines
                self._send(lines)

    def _opening(self, resume_step: int | None = None) -> bytes:
        return control_line("start", resume_step=resume_step, replies=True) + b"".join(list(self._declared.values()))

    def _listener(self) -> Recorder | None:
        if self._recorder and self._recorder.is_left_out:
            return None
        if not self._why_ignored:
            return self._recorder
        self._warn_once(self._why_ignored)
        return None

    def _listener_for_log(self) -> Recorder | None:
        if self._start_on_first_log is not None:
            with self._lock:
                try:
                    # Another thread may have been quicker.
                    if (start := self._start_on_first_log) is not None:
                        self._start_on_first_log = None
                        start()
                except OSError as error:
                    warn(f"nothing is recorded, since the recorder cannot be started: {error}")
        return self._listener()

    def _send(self, lines: bytes) -> None:
        if recorder := self._listener():
            recorder.send(lines, vital=True)

    def _warn_once(self, message: str) -> None:
        if message not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(message)
            warn(message + ("; further warnings are not shown" if len(self._warned) == _MOST_WARNINGS else ""))

    def _end(self, ending: Ending) -> None:
        with self._ending_lock:
            self._start_on_first_log = None
            if self._recorder and not self._why_ignored:
                self._send_held_row()
                if self._clocks:
                    self._send_last_measurements()
                self._why_ignored = "the run has finished, so nothing more is recorded"
                if self._media:
                    self._media.close()
                self._recorder.close(control_line("finish", **ending._asdict()))
            if ending.how != "crashed":
                leave(self)

    def _uncaught_error(self) -> BaseException | None:
        last: BaseException | None = getattr(sys, "last_value", None)
        return None if is_interactive() or last is self._earlier_error else last

    def _end_unasked(self, error: BaseException | None = None, *, at_exit: bool = False) -> None:
        ending = ending_of(error or self._uncaught_error() or (uncaught_exit() if at_exit else None))
        self._end(self._ending_at_exit if ending.how == "finished" else ending)

    def _disown(self) -> None:
        """In a forked child, where another thread may have held the locks."""
        self._folder = self.folder
        self._why_ignored = self._why_ignored or "a forked process cannot log to its parent's run"
        self._recorder = self._clocks = None
        self._lock = threading.RLock()
        self._ending_lock = threading.RLock()
