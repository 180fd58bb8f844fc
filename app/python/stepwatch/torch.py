"""For a plain torch loop, on one rank or many:

run = stepwatch.init("runs/a", actions=["checkpoint", "stop"], knobs={"lr_scale": (1.0, 0.0, 2.0)})
steering = Steering(run, optimizer)
for action in steering.poll(step): ...

watch(run, model, optimizer)  # logs the norms of each layer
"""

import inspect
import os
from collections.abc import Iterable
from typing import Any

import torch

from ._layer_watch import Watcher
from ._ranks import distributed_rank
from ._recorder import warn
from ._run import Run
from ._session import Session
from ._values import whole_number

__all__ = ["Steering", "Watcher", "watch"]


def watch(run: Any, model: Any, optimizer: Any = None, every: int = 100) -> Watcher:
    """At every `every`th step of the optimizer, logs `layers/{grad_norm,param_norm,update_ratio}/<module>`, as far as
    the capture filter keeps them. For a sharded model, call it at the same point on every rank.

    `run` is a run, an adapter, or None on a rank that has neither. `optimizer` may be a list; by default it is
    whichever steps the model's parameters.
    """
    source = run if isinstance(run, Run | None) else getattr(run, "_session", run)
    if not isinstance(source, Run | Session | None):
        raise TypeError(f"run: use a run or an adapter, not {type(run).__name__}")
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"model: use a torch module, not {type(model).__name__}")
    if (interval := whole_number("every", every)) < 1:
        raise ValueError(f"every: use 1 or more steps, not {every!r}")
    if optimizer is None:
        return Watcher(source, model, None, interval)
    given = optimizer if isinstance(optimizer, list | tuple) else [optimizer]
    parts = list({id(part): part for each in given for part in _stepping_parts(each)}.values())
    for part in parts:
        if not hasattr(part, "_optimizer_step_pre_hooks"):
            raise TypeError(f"optimizer: use a torch optimizer, not {type(part).__name__}")
        if _skips_step(part):
            warn(f"watch: this {type(part).__name__} does not update in its step, so its layers are not logged")
    return Watcher(source, model, [part for part in parts if not _skips_step(part)], interval)


class Steering:
    """Hands the commands of the rank that records to every rank at the same step, and has the knob `lr_scale` scale the
    optimizers' rates. Make one on every rank."""

    def __init__(self, run: Run, *optimizers: Any) -> None:
        self._run = run
        self._optimizers = optimizers
        self._shared_knobs: dict[str, float] | None = None
        self._unshared_actions: list[str] = []
        scaled = optimizers if "lr_scale" in run.knobs else ()
        if fault := next(filter(None, map(_why_not_scalable, scaled)), None):
            raise TypeError(fault)
        self._scalers = [_RateScaler(part, run) for optimizer in scaled for part in _stepping_parts(optimizer)]

    def poll(self, step: int) -> list[str]:
        """Like `Run.poll`, with the same answer and the same `run.knobs` on every rank. All ranks must call it
        together."""
        return self._poll(whole_number("step", step), None)

    def close(self) -> None:
        """Removes the hooks from the optimizers."""
        while self._scalers:
            self._scalers.pop().remove()

    def _poll(self, step: int, knobs_from: int | None) -> list[str]:
        knobs = self._run.knobs._values
        joined = distributed_rank()
        if joined is None:
            return self._run._take_commands(step, knobs_from)
        rank = joined[0]
        # Rank 0 also shares the values that it has loaded from a checkpoint.
        known = self._shared_knobs if rank == 0 else dict(knobs)
        self._unshared_actions += self._run._take_commands(step, knobs_from)
        # Broadcasting one number costs half as much as an object, and most steps have no news.
        device = _device_for_collectives(self._optimizers, rank)
        highest = torch.tensor([rank if self._unshared_actions or knobs != known else -1], device=device)
        torch.distributed.all_reduce(highest, torch.distributed.ReduceOp.MAX)
        sender = int(highest.item())
        if sender < 0:
            return []
        news: list[Any] = [None]
        if sender == rank:
            news, self._unshared_actions = [(self._unshared_actions, dict(knobs))], []
        torch.distributed.broadcast_object_list(news, src=sender, device=device)
        actions, self._shared_knobs = news[0]
        knobs.update(news[0][1])
        return list(actions)


def _device_for_collectives(optimizers: Iterable[Any], rank: int) -> Any:
    """NCCL needs each rank's own GPU, and a plain loop may have left the current one at 0 on all of them."""
    backend = str(torch.distributed.get_backend())
    if any(name in backend for name in ("gloo", "mpi", "cpu")):
        return torch.device("cpu")
    for part in (part for optimizer in optimizers for part in _stepping_parts(optimizer)):
        for group in getattr(part, "param_groups", ()):
            if group["params"] and group["params"][0].device.type not in ("cpu", "meta"):
                return group["params"][0].device
    if bound := getattr(torch.distributed.group.WORLD, "bound_device_id", None):
        return bound
    if not torch.cuda.is_available():
        return torch.distributed.distributed_c10d._get_pg_default_device()
    local_rank = int(os.environ.get("LOCAL_RANK", rank))
    gpus = range(torch.cuda.device_count())
    in_use = [index for index in gpus if torch.cuda.memory_allocated(index)]
    index = in_use[0] if len(in_use) == 1 else torch.cuda.current_device() or local_rank % len(gpus)
    return torch.device("cuda", index)


def _stepping_parts(optimizer: Any) -> list[Any]:
    """The optimizers that really step. Accelerate, Lightning and DeepSpeed wrap one, and a layer-wise optimizer has one
    for each parameter."""
    while hasattr(getattr(optimizer, "optimizer", None), "param_groups"):
        optimizer = optimizer.optimizer
    by_parameter = getattr(optimizer, "optimizer_dict", None)
    return list(by_parameter.values()) if isinstance(by_parameter, dict) and by_parameter else [optimizer]


def _why_not_scalable(optimizer: Any) -> str | None:
    for part in _stepping_parts(optimizer):
        name = type(part).__name__
        if not isinstance(part, torch.optim.Optimizer) or not hasattr(part, "_optimizer_step_pre_hooks"):
            return f"lr_scale needs a torch optimizer, not {name}"
        if _skips_step(part):
            return f"lr_scale needs an optimizer that updates in its step, and this {name} does not"
        if any(group.get("lr") is None for group in part.param_groups):
            return f"lr_scale needs a learning rate, and this {name} works out its own"
    return None


def _skips_step(optimizer: Any) -> bool:
    return hasattr(optimizer, "fused_backward") or _is_empty(type(optimizer).step)


def _is_empty(step: Any) -> bool:
    """Whether a `step` method does nothing: it is the base class's, or uses no name at all."""
    step = inspect.unwrap(step)
    code = getattr(step, "__code__", None)
    return step is inspect.unwrap(torch.optim.Optimizer.step) or (code is not None and not code.co_names)


class _RateScaler:
    """Scales the rate only while the optimizer steps. Schedulers read the rate back or overwrite it, and so must never
    see the scaled one."""

    def __init__(self, optimizer: Any, run: Run) -> None:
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
