"""The steering code that the adapters share. Every rank has a controller, and all call it at the same points."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._ranks import distributed_rank
from ._recorder import warn
from ._run import Run
from ._steering import KnobRanges, Knobs, checked_actions

if TYPE_CHECKING:
    from .torch import Steering

_ACTIONS = ("checkpoint", "evaluate", "stop")
_KNOBS = {"lr_scale": (1.0, 0.0, 2.0)}


class SteeringController:
    """Steers one adapter. `steer` offers every command; `actions` and `knobs` choose some, or set other bounds."""

    def __init__(self, steer: bool, actions: Iterable[str] | None, knobs: KnobRanges | None) -> None:
        if not isinstance(steer, bool):
            raise TypeError(f"steer: use True or False, not {steer!r}; `actions` and `knobs` choose among the commands")
        checked = Knobs(_KNOBS if steer and knobs is None else knobs)
        self._actions = checked_actions(_ACTIONS if steer and actions is None else actions, checked)
        self._ranges = checked._ranges()
        if set(self._actions) - set(_ACTIONS):
            raise ValueError(f"actions: an adapter can carry out only {', '.join(_ACTIONS)}")
        if self._ranges.keys() - _KNOBS.keys() or any(least < 0 for _, least, _ in self._ranges.values()):
            raise ValueError("knobs: an adapter can turn only lr_scale, from 0 up")
        self._restored: dict[str, float] = {}
        self._run: Run | None = None
        self._steering: Steering | None = None
        self._owed: list[str] = []
        self.has_stopped = False

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "SteeringController":
        return cls(options.pop("steer", False), options.pop("actions", None), options.pop("knobs", None))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_run": None, "_steering": None}

    @property
    def is_on(self) -> bool:
        return bool(self._actions or self._ranges)

    @property
    def knobs(self) -> dict[str, float]:
        """The knobs' values, to be saved in a checkpoint."""
        return dict(self._run.knobs) if self._run else dict(self._restored)

    def restore(self, knobs: Mapping[str, float] | None) -> None:
        """Restores the knobs from a checkpoint. With None, they go back to their initial values."""
        self._restored = dict(knobs or {})
        if self._run:
            self._run.knobs.update({**{name: self._ranges[name][0] for name in self._run.knobs}, **self._restored})

    def begin(self, run: Run | None, optimizers: Iterable[Any], ranks: int) -> None:
        """Call when training begins. `run` is rank 0's."""
        self.end()
        self.has_stopped = False
        if not self.is_on:
            if self._restored.get("lr_scale", 1) != 1 and run:
                warn(f"the checkpoint's lr_scale of {self._restored['lr_scale']} is not used, since steering is off")
            return
        from .torch import Steering, _why_not_scalable

        if ranks > 1 and not distributed_rank():
            warn("the run cannot be steered, since torch.distributed does not join its ranks")
            return
        optimizers, ranges = list(optimizers), self._ranges
        if ranges and (fault := next(filter(None, map(_why_not_scalable, optimizers or [None])), None)):
            warn(f"{fault}, so it is not offered")
            ranges = {}
        self._run = run or Run("")
        self._run._offer(self._actions, ranges)
        self._run.knobs.update(self._restored)
        self._steering = Steering(self._run, *optimizers)

    def end(self) -> None:
        """Call when training ends. The knobs keep their values for a last checkpoint, and for any further training."""
        for action in set(self._owed):
            self.done(action, None if action == "stop" else "training ended first")
        self._restored = self.knobs
        if self._steering:
            self._steering.close()
        self._run = self._steering = None

    def poll(self, step: int) -> set[str]:
        """Returns the requested actions. Call it after the update of `step`, so that a knob applies from the next step.
        An action that is requested twice at once is carried out once."""
        if self._steering is None:
            return set()
        actions = self._steering._poll(step, step + 1)
        self._owed += actions
        self.has_stopped = self.has_stopped or "stop" in actions
        return set(actions)

    def owes(self, action: str) -> bool:
        return action in self._owed

    def done(self, action: str, error: object = None) -> None:
        """Reports that an action has been carried out, or has failed. Any thread may call it."""
        with contextlib.suppress(ValueError):  # None is owed any more.
            while run := self._run:
                self._owed.remove(action)
                run.done(action, error)
