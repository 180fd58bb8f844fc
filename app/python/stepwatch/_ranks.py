"""Finds this process's rank and role in its job. The recorder itself chooses the rank that records."""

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


def _counts() -> dict[str, int]:
    variables = {**os.environ, **rank_variables()}
    return {name: int(text) for name, text in variables.items() if text.isdecimal() and len(text) < 10}


def world_size() -> int:
    """The number of ranks in the job, or 1 if no launcher says."""
    counts = _counts()
    launchers = ("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
    return next((counts[name] for name in launchers if name in counts), 1)


def is_interactive() -> bool:
    """Whether this is a prompt or a notebook, where an error or an exit says nothing about training."""
    return hasattr(sys, "ps1") or "ipykernel" in sys.modules


def multiprocessing_parent() -> int | None:
    """The id of the process that started this one through `multiprocessing`, if one did."""
    multiprocessing = sys.modules.get("multiprocessing")
    parent = multiprocessing.parent_process() if multiprocessing else None
    return parent.pid if parent else None


def is_helper() -> bool:
    """Whether the command line shows a launcher of ranks, or a worker of multiprocessing or of a compiler."""
    program = next((word for word in sys.orig_argv[1:] if not word.startswith("-")), "")
    return (
        os.path.basename(program) in ("torchrun", "accelerate", "accelerate-launch", "deepspeed")
        or program.startswith(("torch.distributed.", "accelerate.commands.", "deepspeed.launcher."))
        or program.startswith("from multiprocessing.")
        or "compile_worker" in program
    )


def own_rank() -> int:
    """The rank as the recorder judges it: by torch.distributed, or else by the innermost launcher."""
    counts = _counts()
    if counts.get("WORLD_SIZE") == 1:
        return 0
    if "WORLD_SIZE" in counts and "RANK" in counts:
        return counts["RANK"]
    if "WORLD_SIZE" in counts and "LOCAL_RANK" in counts:
        return counts.get("NODE_RANK", 0) * 1000 + counts["LOCAL_RANK"]
    launchers = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID")
    return next((counts[name] for name in launchers if name in counts), 0)


def job_variables() -> dict[str, str]:
    """Tells a sampler whose processes to measure. Ranks that `torch.multiprocessing` spawned have their parent's."""
    parent = multiprocessing_parent()
    return {"STEPWATCH_JOB_PROCESS": str(parent if parent and distributed_rank() else os.getpid())}


def is_first_rank() -> bool:
    return own_rank() == 0
