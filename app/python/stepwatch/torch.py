"""For a plain torch loop, on one rank or many:

run = stepwatch.init("runs/a", actions=["checkpoint", "stop"], knobs={"lr_scale": (1.0, 0.0, 2.0)})
steering = Steering(run, optimizer)
for action in steering.poll(step): ...
"""

from typing import Any

import torch

from ._run import Run
from ._values import whole_number

__all__ = ["Steering"]


class Steering:
    """Hands rank 0's commands to every rank at the same step, and has the knob `lr_scale` scale the optimizers' rates.
    Make one on every rank."""

    def __init__(self, run: Run, *optimizers: Any) -> None:
        self._run = run
        self._shared_knobs: dict[str, float] | None = None
        self._scalers = [_RateScaler(optimizer, run) for optimizer in optimizers if "lr_scale" in run.knobs]

    def poll(self, step: int) -> list[str]:
        """As `Run.poll`, with the same answer and the same `run.knobs` on every rank. All must call it together."""
        return self._poll(whole_number("step", step), None)

    def close(self) -> None:
        """Takes its hooks off the optimizers."""
        while self._scalers:
            self._scalers.pop().remove()

    def _poll(self, step: int, knobs_from: int | None) -> list[str]:
        knobs = self._run.knobs._values
        if not _has_other_ranks():
            return self._run._take_commands(step, knobs_from)
        news: list[Any] = [None]
        if torch.distributed.get_rank() == 0:
            actions = self._run._take_commands(step, knobs_from)
            if actions or knobs != self._shared_knobs:
                news = [(actions, dict(knobs))]
        if _may_have_news(news[0] is not None):
            torch.distributed.broadcast_object_list(news, src=0)
        if news[0] is None:
            return []
        actions, self._shared_knobs = news[0]
        knobs.update(news[0][1])
        return list(actions)


def _has_other_ranks() -> bool:
    distributed = torch.distributed
    return bool(distributed.is_available() and distributed.is_initialized() and distributed.get_world_size() > 1)


def _may_have_news(has_news: bool) -> bool:
    """Rank 0's word. One number costs half of what an object does, and most steps have no news."""
    if "gloo" not in str(torch.distributed.get_backend()):
        # Only torch knows which device such a backend needs, and it tells no one but its own object broadcast.
        return True
    flag = torch.tensor([has_news], dtype=torch.uint8, device="cpu")
    torch.distributed.broadcast(flag, src=0)
    return bool(flag.item())


def _innermost(optimizer: Any) -> Any:
    """Accelerate, Lightning and DeepSpeed wrap the one that steps."""
    while hasattr(getattr(optimizer, "optimizer", None), "param_groups"):
        optimizer = optimizer.optimizer
    return optimizer


def _why_not_scalable(optimizer: Any) -> str | None:
    optimizer = _innermost(optimizer)
    if not isinstance(optimizer, torch.optim.Optimizer) or not hasattr(optimizer, "_optimizer_step_pre_hooks"):
        return f"lr_scale needs a torch optimizer, not {type(optimizer).__name__}"
    if any(group.get("lr") is None for group in optimizer.param_groups):
        return f"lr_scale needs a learning rate, and this {type(optimizer).__name__} works out its own"
    return None


class _RateScaler:
    """Scales the rate only while the optimizer steps. Schedulers read the rate back or overwrite it, and so must never
    see the scaled one."""

    def __init__(self, optimizer: Any, run: Run) -> None:
        if fault := _why_not_scalable(optimizer):
            raise TypeError(fault)
        optimizer = _innermost(optimizer)
        self._run = run
        self._unscaled: list[tuple[dict[str, Any], Any]] = []
        self._hooks = [
            optimizer.register_step_pre_hook(self._scale),
            optimizer.register_step_post_hook(self._restore),
            # A step that has raised never reached the hook above, and a last checkpoint may follow.
            optimizer.register_state_dict_pre_hook(self._restore),
        ]

    def remove(self) -> None:
        self._restore()
        for hook in self._hooks:
            hook.remove()

    def _scale(self, optimizer: Any, *_: Any) -> None:
        self._restore()
        factor = self._run.knobs["lr_scale"]
        for group in optimizer.param_groups if factor != 1 else ():
            rate = group["lr"]
            self._unscaled.append((group, rate))
            group["lr"] = rate * factor

    def _restore(self, *_: Any) -> None:
        while self._unscaled:
            group, rate = self._unscaled.pop()
            group["lr"] = rate
