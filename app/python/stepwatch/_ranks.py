"""Finds this process's rank in its job. The recorder itself chooses the rank that records."""

import os
import sys


def distributed_rank() -> tuple[int, int] | None:
    """The rank and the world size, once torch.distributed has joined this process to others."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized() and distributed.get_world_size() > 1:
        return distributed.get_rank(), distributed.get_world_size()
    return None


def rank_variables() -> dict[str, str]:
    """The rank variables for the recorder's environment. torch.distributed overrides any launcher's variables."""
    joined = distributed_rank()
    return {"RANK": str(joined[0]), "WORLD_SIZE": str(joined[1])} if joined else {}


def own_rank() -> int:
    """The rank as the recorder judges it: by torch.distributed, or else by the innermost launcher."""
    variables = {**os.environ, **rank_variables()}
    counts = {name: int(text) for name, text in variables.items() if text.isdecimal() and len(text) < 10}
    if counts.get("WORLD_SIZE") == 1:
        return 0
    if "WORLD_SIZE" in counts and "RANK" in counts:
        return counts["RANK"]
    if "WORLD_SIZE" in counts and "LOCAL_RANK" in counts:
        return counts.get("NODE_RANK", 0) * 1000 + counts["LOCAL_RANK"]
    launchers = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID")
    return next((counts[name] for name in launchers if name in counts), 0)


def is_first_rank() -> bool:
    return own_rank() == 0
