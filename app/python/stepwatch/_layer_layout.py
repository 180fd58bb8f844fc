"""Names the layers that an optimizer trains, and finds the ranks over which each parameter is sharded."""

import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

_WRAPPED = {"_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module", "_forward_module", "_original_module"}
_HOLDERS_OF_MODULE = {"DistributedDataParallel", "DataParallel", "DeepSpeedEngine"}
# A chart for each expert of each layer would make thousands.
_EXPERT_NUMBER = re.compile(r"(?<=experts)\.\d+(?=\.|$)")
_UNKNOWN_SHARDS = "they are sharded in a way that is not known"


class Piece(NamedTuple):
    """This rank's part of one parameter."""

    parameter: Any
    ranks: tuple[int, ...] = ()
    """The ranks whose parts make up the whole parameter once. Empty if this rank has all of it."""
    span: slice | None = None
    """Where it lies in a flat parameter of FSDP1."""
    fault: str = ""
    """Why its norms cannot be had."""

    def part_of(self, tensor: Any) -> Any:
        """The piece's elements in the parameter or in its gradient."""
        local = tensor.detach().to_local() if hasattr(tensor, "placements") else tensor.detach()
        return local if self.span is None else local[self.span]


def layers_of(model: Any, trained: set[int]) -> dict[str, list[Piece]]:
    """`trained` has the ids of parameters. A module of which only some are trained is listed by parameter."""
    modules: dict[str, list[tuple[str, Piece]]] = {}
    for path, piece in _pieces_in(model, [], None, set()):
        name = _EXPERT_NUMBER.sub("", ".".join(path))
        modules.setdefault(name.rpartition(".")[0] or name, []).append((name, piece))
    layers: dict[str, list[Piece]] = {}
    for module, pieces in modules.items():
        own = [(name, piece) for name, piece in pieces if id(piece.parameter) in trained]
        for name, piece in own:
            layers.setdefault(module if len(own) == len(pieces) else name, []).append(piece)
    return layers


def _pieces_in(module: Any, path: list[str], fsdp: Any, seen: set[int]) -> Iterator[tuple[list[str], Piece]]:
    """A tied parameter comes once, under its first name. `fsdp` is the nearest wrapper of FSDP1."""
    classes = {kind.__name__ for kind in type(module).__mro__}
    if "FullyShardedDataParallel" in classes:
        fsdp = module
    for name, parameter in module._parameters.items():
        if parameter is None or id(parameter) in seen:
            continue
        seen.add(id(parameter))
        piece = _piece_of(parameter, fsdp)
        if piece.fault or not hasattr(parameter, "_shard_param_infos"):
            yield [*path, name], piece
            continue
        for inner, shard in zip(parameter._fqns, parameter._shard_param_infos, strict=True):
            start, count = (shard.offset_in_shard, shard.numel_in_shard) if shard.in_shard else (0, 0)
            parts = [part for part in inner.split(".") if part not in _WRAPPED]
            yield [*path, *parts], piece._replace(span=slice(start, start + count))
    for name, child in module._modules.items():
        if child is not None:
            is_wrapped = name in _WRAPPED or (name == "module" and classes & _HOLDERS_OF_MODULE)
            yield from _pieces_in(child, path if is_wrapped else [*path, name], fsdp, seen)


def _piece_of(parameter: Any, fsdp: Any) -> Piece:
    if hasattr(parameter, "placements"):
        return _piece_of_dtensor(parameter)
    if getattr(parameter, "_fsdp_flattened", False) or hasattr(parameter, "_shard_param_infos"):
        if fsdp is None:
            return Piece(parameter, fault="watch was given the module inside FullyShardedDataParallel, not the wrapper")
        if any(getattr(fsdp._flat_param, "_param_extensions", None) or ()):
            return Piece(parameter, fault=_UNKNOWN_SHARDS)
        # Under hybrid sharding this group has one replica's ranks.
        ranks = torch.distributed.get_process_group_ranks(fsdp.process_group)
        is_sharded = fsdp.sharding_strategy.name != "NO_SHARD" and len(ranks) > 1
        return Piece(parameter, tuple(ranks) if is_sharded else ())
    # These are the marks of Megatron, DeepSpeed, FairScale and torch's ShardedTensor.
    is_shard = any(getattr(parameter, mark, False) for mark in ("tensor_model_parallel", "_is_sharded", "local_shards"))
    if (is_shard and not _is_whole_in_megatron(parameter)) or hasattr(parameter, "ds_id"):
        return Piece(parameter, fault=_UNKNOWN_SHARDS)
    return Piece(parameter)


def _is_whole_in_megatron(parameter: Any) -> bool:
    """Megatron marks its parallel layers even if nothing is split."""
    state = sys.modules.get("megatron.core.parallel_state")
    is_marked = getattr(parameter, "tensor_model_parallel", False) and getattr(parameter, "allreduce", True)
    return bool(is_marked and state and state.get_tensor_model_parallel_world_size() == 1)


def _piece_of_dtensor(parameter: Any) -> Piece:
    mesh, placements = parameter.device_mesh, parameter.placements
    here = mesh.get_coordinate()
    if here is None or any(placement.is_partial() for placement in placements):
        return Piece(parameter, fault=_UNKNOWN_SHARDS)
    index = tuple(at if each.is_replicate() else slice(None) for each, at in zip(placements, here, strict=True))
    ranks = tuple(mesh.mesh[index].flatten().tolist())
    return Piece(parameter, ranks if len(ranks) > 1 else ())
