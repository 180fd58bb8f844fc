"""Hooks the steps of optimizers, to log the norms of a model's layers."""

import functools
import sys
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from ._layer_log import LayerLog
from ._layer_norms import StepNorms
from ._recorder import warn
from ._run import Run

_watchers: list["Watcher"] = []


class Watcher:
    """What `watch` returns. No fault in it reaches the training: it warns, and stops watching."""

    def __init__(self, source: Any, model: Any, optimizers: Sequence[Any] | None, every: int) -> None:
        """`source` is a run, an adapter's session or None. Without `optimizers`, it watches every optimizer."""
        for ended in [each for each in _watchers if each._has_ended()]:
            ended.close()
        self._source, self._model, self._every = source, weakref.ref(model), every
        self._is_closed = False
        self._warned: set[str] = set()
        self._logs: weakref.WeakKeyDictionary[Any, LayerLog] = weakref.WeakKeyDictionary()
        self._background = ThreadPoolExecutor(1, "stepwatch layers")
        self._is_global = optimizers is None
        self._has_found_layers = False
        self._strangers_steps = 0
        # The step under way: its optimizer, how many steps are nested in it, and its measurement.
        self._stepping: Any = None
        self._nested = 0
        self._norms: StepNorms | None = None
        self._rows_at_start: int | None = None
        self._rows_at_first_update: int | None = None
        if isinstance(source, Run):
            with source._lock:
                source._update_clocks().prefix_for(model)
                self._rows_at_start = source._update_clocks().rows
        before, after = self._guarded(self._before_step), self._guarded(self._after_step)
        self._hooks = []
        if optimizers is None:
            self._hooks += [register_optimizer_step_pre_hook(before), register_optimizer_step_post_hook(after)]
        for optimizer in optimizers or ():
            self._hooks += [optimizer.register_step_pre_hook(before), optimizer.register_step_post_hook(after)]
        _watchers.append(self)

    def close(self) -> None:
        """Stops watching, and removes the hooks. Do not call it within an optimizer's step."""
        self._stop()
        while self._hooks:
            self._hooks.pop().remove()
        if self in _watchers:
            _watchers.remove(self)

    def _stop(self) -> None:
        self._is_closed = True
        self._norms = self._stepping = None
        self._logs.clear()
        self._background.shutdown(wait=False)

    def _has_ended(self) -> bool:
        is_finished = isinstance(self._source, Run) and bool(self._source._why_ignored)
        return self._is_closed or is_finished or self._model() is None

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(f"watch: {message}")

    def _guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(*arguments: Any) -> Any:
            try:
                return None if self._is_closed else function(*arguments)
            except Exception as error:  # Optimizers and tensors come in too many kinds to foresee.
                self._stop()
                self._warn_once(f"no more layers are logged, after {type(error).__name__}: {error}")
                return None

        # A compiled step would otherwise trace the hooks, and be compiled again whenever their counts change.
        untraced: Callable[..., Any] = torch.compiler.disable(guarded)
        return untraced

    def _in_background(self, function: Callable[..., None], *arguments: Any) -> None:
        def work() -> None:
            try:
                function(*arguments)
            except Exception as error:  # Each kind of store has errors of its own.
                self._warn_once(f"sharded layers are left out, after {type(error).__name__} from the job's store")

        self._background.submit(work)

    def _before_step(self, optimizer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # A step that has raised never reached the second hook, and is no longer on the stack.
        if self._stepping is not None and _steps_under_way(self._stepping) > (optimizer is self._stepping):
            self._nested += 1
            return None
        self._stepping, self._nested, self._norms = None, 0, None
        if self._has_ended():
            self._stop()
            return None
        if (log := self._log_of(optimizer)) is None:
            return None
        self._stepping = optimizer
        if (log.updates + 1) % self._every or _is_capturing_graph() or (norms := log.begin_step()) is None:
            return None
        self._norms = norms
        norms.copy_weights()
        if "grad_scaler" in kwargs:
            self._warn_once("gradient norms are left out, since this optimizer unscales them by itself")
            return None
        closure = args[1] if len(args) > 1 else kwargs.get("closure")
        if not callable(closure):
            norms.measure_gradients()
            return None
        # The gradients exist only after the closure, and the rest of the step may overwrite them.
        measuring = functools.partial(_call_and_then, closure, self._guarded(norms.measure_gradients))
        if len(args) > 1:
            return (args[0], measuring, *args[2:]), kwargs
        return args, {**kwargs, "closure": measuring}

    def _after_step(self, optimizer: Any, *_: Any) -> None:
        if self._nested:
            self._nested -= 1
            return
        if optimizer is not self._stepping:
            return
        norms, self._norms, self._stepping = self._norms, None, None
        log = self._logs[optimizer]
        scale, overflowed = getattr(optimizer, "grad_scale", None), getattr(optimizer, "found_inf", None)
        log.end_step(norms.finish(scale, overflowed) if norms else None)
        # Before a step with a closure, FSDP may have other parameters in the modules than the optimizer has.
        if log.updates == 1 or (log.updates + 1) % self._every == 0:
            log.find_layers(self._model(), optimizer, again=log.updates == 1)

    def _log_of(self, optimizer: Any) -> LayerLog | None:
        """None for an optimizer that has nothing to do with the model."""
        if (log := self._logs.get(optimizer)) is None:
            log = self._logs[optimizer] = LayerLog(self._every, self._warn_once, self._in_background)
            log.find_layers(self._model(), optimizer)
            self._has_found_layers = self._has_found_layers or bool(log.layers)
        if not log.layers and not log.updates:
            self._strangers_steps += 1
            if not self._has_found_layers and not self._warned and self._strangers_steps > 100 * self._is_global:
                self._warn_once("nothing is logged, since the optimizer does not step the model's own parameters")
            return None
        run = self._source if isinstance(self._source, Run | None) else self._source.open_run
        if run is not log.run:
            log.attach(run, self._model(), self._early_rows(run))
        return log

    def _early_rows(self, run: Run | None) -> int:
        """How many steps the script logged between `watch` and the first update. Adapters log after an update."""
        if run is None or self._rows_at_start is None:
            return 0
        rows = run._update_clocks().rows
        if self._rows_at_first_update is None:
            self._rows_at_first_update = rows
        return rows - self._rows_at_start if rows == self._rows_at_first_update else 0


def unwatch(run: Run, models: Sequence[Any] | None) -> None:
    for watcher in list(_watchers):
        if watcher._source is run and (models is None or any(watcher._model() is model for model in models)):
            watcher.close()


def _call_and_then(closure: Callable[..., Any], then: Callable[[], None], *args: Any, **kwargs: Any) -> Any:
    loss = closure(*args, **kwargs)
    then()
    return loss


def _is_capturing_graph() -> bool:
    return bool(torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


def _steps_under_way(optimizer: Any) -> int:
    """Counts the optimizer's frames in the function through which torch calls the hooks of a step."""
    file = torch.optim.Optimizer.profile_hook_step.__code__.co_filename
    count = 0
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        code = frame.f_code
        count += code.co_name == "wrapper" and code.co_filename == file and frame.f_locals.get("self") is optimizer
    return count
