"""Decides which of an optimizer's layers are measured at a step, and hands the values to the run."""

import array
import fnmatch
import time
from collections.abc import Callable, Mapping
from typing import Any

from ._layer_exchange import Exchange
from ._layer_layout import Piece, layers_of
from ._layer_norms import KINDS, StepNorms, names_of, values_of
from ._run import Run
from ._update_clock import Measurement, UpdateClock
from ._values import control_line

WISH_SECONDS = 0.5
_NAMES_A_LINE = 2000


def _is_captured(name: str, policy: Mapping[str, Any]) -> bool:
    def is_among(patterns: list[str]) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)

    included = policy["metrics_to_capture"]
    is_included = included is None or is_among(included)
    return bool(policy["enabled"]) and is_included and not is_among(policy.get("metrics_to_exclude", []))


class LayerLog:
    """The layers that one optimizer trains, on one rank."""

    def __init__(self, every: int, warn: Callable[[str], None], in_background: Callable[..., None]) -> None:
        self.updates = 0
        self.layers: dict[str, list[Piece]] = {}
        self.run: Run | None = None
        self._every, self._warn, self._in_background = every, warn, in_background
        self._trained: set[int] | None = None
        self._clock: UpdateClock | None = None
        self._prefix = ""
        self._names: list[str] = []
        self._policy: Mapping[str, Any] | None = None
        self._captured: bytes | None = None
        self._exchange: Exchange | None = None
        self._layout = ""
        self._next_wish_at = 0.0

    def attach(self, run: Run | None, model: Any, early_rows: int) -> None:
        """`early_rows` is how many steps the script has logged before the first update."""
        self.run, self._clock = run, None
        if run:
            with run._lock:
                clocks = run._update_clocks()
                self._prefix, self._clock = clocks.prefix_for(model), clocks.add(early_rows)
        self._offer_names()

    def find_layers(self, model: Any, optimizer: Any, *, again: bool = False) -> None:
        """Follows the parameters that are frozen, thawed or added during training."""
        trained = {id(each) for group in optimizer.param_groups for each in group["params"] if each.requires_grad}
        if trained == self._trained and not again:
            return
        self._trained, self.layers = trained, {}
        for name, pieces in layers_of(model, trained).items():
            if fault := next((piece.fault for piece in pieces if piece.fault), ""):
                self._warn(f"some layers are left out, since {fault}")
            else:
                self.layers[name] = pieces
        layout = repr((self._every, [(name, len(pieces)) for name, pieces in self.layers.items()]))
        if layout != self._layout:
            self._layout = layout
            self._exchange = Exchange(layout) if self._ranks() else None
            self._offer_names()

    def begin_step(self) -> StepNorms | None:
        """Call it before a step that is due. Returns None if no metric is wanted."""
        wanted = self._wanted()
        return StepNorms(self.layers, wanted, self.updates // self._every, self._warn) if any(wanted) else None

    def end_step(self, sums: "array.array[float] | None") -> None:
        """Call it after every step, with the sums if it was measured."""
        self.updates += 1
        if self._clock:
            self._clock.updates += 1
        exchange = self._exchange
        if exchange and time.monotonic() >= self._next_wish_at:
            self._next_wish_at = time.monotonic() + WISH_SECONDS
            own = self._own_wish()
            self._in_background(exchange.share_wishes, own if self._policy else None)
        if self.updates % self._every:
            return
        turn = self.updates // self._every
        if exchange:
            # A rank that has measured nothing says so, or the one that records would wait for it.
            self._in_background(exchange.publish, turn, sums or array.array("d"))
        if not sums or not self.run or not self._clock or self._own_wish() is None:
            return
        run, layers, names, ranks, own_sums = self.run, self.layers, self._names, self._ranks(), sums
        measurement = Measurement(self._clock.updates)
        with run._lock:
            self._clock.waiting.append(measurement)

        def complete() -> None:
            try:
                by_rank = exchange.collect(turn, ranks) if exchange else {}
                if exchange and exchange.is_alone:
                    self._warn("sharded layers are left out, since watch was not called on every rank")
                measurement.values = values_of(layers, names, own_sums, by_rank)
            finally:
                measurement.complete.set()
            run._send_measurements()

        if exchange:
            self._in_background(complete)
        else:
            complete()

    def _ranks(self) -> list[int]:
        return sorted({rank for pieces in self.layers.values() for piece in pieces for rank in piece.ranks})

    def _offer_names(self) -> None:
        """Has the names listed for capture before they are logged, and has the recorder tell its policy."""
        self._names, self._captured = names_of(self.layers, self._prefix), None
        for start in range(0, len(self._names), _NAMES_A_LINE):
            line = control_line("offer", metrics=self._names[start : start + _NAMES_A_LINE])
            if self.run:
                self.run._declare(f"offer {hash(line)}", line)

    def _own_wish(self) -> bytes | None:
        """The mask of what this rank records: everything until its recorder has told the policy. None if this rank
        does not record."""
        recorder = self.run._recorder if self.run and not self.run._why_ignored else None
        if recorder is None or recorder.is_left_out:
            self._policy = self._captured = None
            return None
        policy = recorder.policy
        if self._captured is None or policy is not self._policy:
            self._policy = policy
            self._captured = bytes(policy is None or _is_captured(name, policy) for name in self._names)
        return self._captured

    def _wanted(self) -> bytes:
        own = self._own_wish() or bytes(len(self._names))
        if (exchange := self._exchange) is None:
            return own
        # Until a rank that records has told its wishes, it may want anything.
        shared = exchange.wishes or (own if self._policy else b"\1" * len(own))
        is_sharded = [any(piece.ranks for piece in pieces) for pieces in self.layers.values() for _ in KINDS]
        return bytes(
            (mine or theirs) and not exchange.is_alone if sharded else mine
            for mine, theirs, sharded in zip(own, shared, is_sharded, strict=True)
        )
