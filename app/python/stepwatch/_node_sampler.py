"""Has a node sampled on which no rank may record. The start-up hook loads this file, so it imports little."""

import os

from ._ranks import job_variables, own_rank, world_size

_LOCAL_RANK_VARIABLES = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")


class NodeSampler:
    """Keeps a `stepwatch record --sample-only` for the run that this rank is part of. That process stands by while
    another samples the node, and exits when the run ends, this process does, or its input is closed."""

    def __init__(self) -> None:
        self._input: int | None = None
        self._children: list[int] = []

    def follow(self, folder: str, has_own_run: bool) -> None:
        if os.environ.get("STEPWATCH_SYSTEM_INTERVAL") == "off" or not _is_needed(has_own_run):
            return
        self._children = [child for child in self._children if _is_running(child)]
        if self._input is not None:
            os.close(self._input)
        their_end, self._input = os.pipe()
        try:
            self._children.append(spawn_command(["record", folder, "--sample-only"], their_end))
        finally:
            os.close(their_end)


def _is_needed(has_own_run: bool) -> bool:
    """The first rank of each node asks, unless a recorder or `stepwatch run` is sure to be on that node."""
    if own_rank() == 0:
        return not has_own_run and (world_size() > 1 or "SLURM_STEP_ID" in os.environ)
    return next((os.environ[name] for name in _LOCAL_RANK_VARIABLES if name in os.environ), "0") == "0"


def _is_running(child: int) -> bool:
    try:
        return os.waitpid(child, os.WNOHANG)[0] == 0
    except ChildProcessError:  # The program has waited for it.
        return False


def spawn_command(arguments: list[str], input_end: int) -> int:
    """Starts `stepwatch` with no output, and returns its process id."""
    if "STEPWATCH_RUN_FOLDER" in os.environ:
        command = os.environ["STEPWATCH_BIN"]
    else:
        from ._command import find_command

        command = find_command()
    return os.posix_spawn(
        command,
        [command, *arguments],
        {**os.environ, **job_variables()},
        file_actions=[
            (os.POSIX_SPAWN_DUP2, input_end, 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ],
        setsigmask=(),
    )
