"""Measures the layers around one step of an optimizer, with one transfer from the device."""

import array
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch

from ._layer_layout import Piece

KINDS = ("grad_norm", "param_norm", "update_ratio")

# Each piece has a sum of squares for each of these.
_GRADIENT, _WEIGHTS, _WEIGHTS_BEFORE, _UPDATE = _SUMS = range(4)
_NOT_MEASURED, _NO_GRADIENT = -1.0, -2.0
# Larger tensors are summed in parts, which bounds both rounding errors and temporary copies.
_MOST_ELEMENTS = 1 << 24
_MOST_ELEMENTS_ON_CPU = 1 << 20
# With more weights than this on a rank, the layers take turns at the update ratio.
COPY_BYTES = 1 << 30
_TURNS = 4

Layers = Mapping[str, Sequence[Piece]]


def names_of(layers: Iterable[str], prefix: str) -> list[str]:
    """A mask of wanted metrics has a byte for each of these."""
    return [f"layers/{kind}/{prefix}{layer}" for layer in layers for kind in KINDS]


class StepNorms:
    """One rank's part of a measurement. Make it before the step."""

    def __init__(self, layers: Layers, wanted: bytes, turn: int, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._norms: list[tuple[int, Any]] = []
        self._pieces: list[Piece] = []
        self._wanted: tuple[list[int], ...] = ([], [], [])
        sizes = (piece.part_of(piece.parameter).nbytes for pieces in layers.values() for piece in pieces)
        takes_turns = any(wanted[2 :: len(KINDS)]) and sum(sizes) > COPY_BYTES
        for number, pieces in enumerate(layers.values()):
            places = range(len(self._pieces), len(self._pieces) + len(pieces))
            self._pieces += pieces
            waits = takes_turns and number * _TURNS // len(layers) != turn % _TURNS
            for kind, chosen in enumerate(self._wanted):
                if wanted[number * len(KINDS) + kind] and not (waits and KINDS[kind] == "update_ratio"):
                    chosen += places
        self._sums = array.array("d", [_NOT_MEASURED]) * (len(_SUMS) * len(self._pieces))
        self._copies: dict[int, tuple[Any, int]] = {}
        self._has_gradients = False

    def copy_weights(self) -> None:
        try:
            for place in self._wanted[2]:
                piece = self._pieces[place]
                self._copies[place] = piece.part_of(piece.parameter).clone(), piece.parameter.numel()
        except torch.cuda.OutOfMemoryError:
            self._copies.clear()
            self._warn("update ratios are left out when the device has no room for a copy of the weights")

    def measure_gradients(self) -> None:
        """Only the first call counts, since an optimizer may call its closure several times."""
        if self._has_gradients:
            return
        self._has_gradients = True
        for place in self._wanted[0]:
            piece = self._pieces[place]
            gradient = piece.parameter.grad
            if gradient is None:
                self._sums[place * len(_SUMS) + _GRADIENT] = _NO_GRADIENT
            elif getattr(gradient, "placements", None) != getattr(piece.parameter, "placements", None):
                self._warn("a gradient that is sharded unlike its weights, or is not yet reduced, has no norm")
            else:
                part = piece.part_of(gradient)
                self._add(place, _GRADIENT, part.coalesce().values() if part.is_sparse else part)

    def finish(self, loss_scale: Any, overflowed: Any) -> "array.array[float]":
        """Returns the sums of squares. A fused optimizer unscales the gradients by `loss_scale` within its step, and
        skips the step if they `overflowed`; both may be None."""
        for place in self._wanted[1]:
            self._add(place, _WEIGHTS, self._pieces[place].part_of(self._pieces[place].parameter))
        while self._copies:
            place, (copy, elements) = self._copies.popitem()
            piece = self._pieces[place]
            # After an evaluation, FSDP1 may have had the whole parameter in place of its shard.
            if piece.parameter.numel() == elements:
                self._add(place, _WEIGHTS_BEFORE, copy)
                self._add(place, _UPDATE, copy.sub_(piece.part_of(piece.parameter)))
        scalars = [norm for _, norm in self._norms]
        for value, default in ((loss_scale, 1.0), (overflowed, 0.0)):
            value = default if value is None else value
            scalars.append(value.to_local() if hasattr(value, "placements") else torch.as_tensor(value))
        *norms, scale, is_skipped = _transfer(scalars)
        if is_skipped:
            return array.array("d", [_NOT_MEASURED]) * len(self._sums)
        for (index, _), norm in zip(self._norms, norms, strict=True):
            unscaled = norm / scale if index % len(_SUMS) == _GRADIENT else norm
            self._sums[index] += unscaled * unscaled
        return self._sums

    def _add(self, place: int, which: int, tensor: Any) -> None:
        index = place * len(_SUMS) + which
        self._sums[index] = 0
        most = _MOST_ELEMENTS_ON_CPU if tensor.is_cpu else _MOST_ELEMENTS
        count = tensor.numel()
        parts = tensor.split(max(1, len(tensor) * most // count)) if count > most else [tensor] if count else []
        precision = torch.float32 if tensor.element_size() < 4 else None
        self._norms += [(index, torch.linalg.vector_norm(part, dtype=precision)) for part in parts]


def _transfer(scalars: list[Any]) -> list[float]:
    """Reads tensors of one element. Those on accelerators come in one transfer."""
    places: dict[Any, list[int]] = {}
    for place, scalar in enumerate(scalars):
        places.setdefault(scalar.device, []).append(place)
    values = [0.0] * len(scalars)
    for on_cpu in (True, False):
        if devices := [device for device in places if (device.type == "cpu") == on_cpu]:
            stacks = [torch.stack([scalars[place].reshape(()) for place in places[device]]) for device in devices]
            read = torch.cat([stack.to(devices[0]) for stack in stacks]).tolist()
            for place, value in zip((place for device in devices for place in places[device]), read, strict=True):
                values[place] = value
    return values


def values_of(
    layers: Layers, names: Sequence[str], own: Sequence[float], by_rank: Mapping[int, Sequence[float]]
) -> dict[str, float]:
    """Adds up the ranks' sums. A value is left out unless every part of it was measured."""
    values = {}
    start = 0
    for number, pieces in enumerate(layers.values()):
        parts = []
        for piece in pieces:
            for sums in [by_rank.get(rank) for rank in piece.ranks] or [own]:
                parts.append(sums[start : start + len(_SUMS)] if sums else [_NOT_MEASURED] * len(_SUMS))
            start += len(_SUMS)
        gradient, weights, before, update = map(_norm_of, zip(*parts, strict=True))
        ratio = update / before if update is not None and before else None
        for kind, value in enumerate((gradient, weights, ratio)):
            if value is not None:
                values[names[number * len(KINDS) + kind]] = value
    return values


def _norm_of(sums: Sequence[float]) -> float | None:
    present = [value for value in sums if value != _NO_GRADIENT]
    return math.sqrt(sum(present)) if present and _NOT_MEASURED not in present else None
