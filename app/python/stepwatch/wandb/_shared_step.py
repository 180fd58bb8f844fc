"""One step counter for a run and the workers that it was handed to."""

import contextlib
import fcntl
import mmap
import os
import weakref
from collections.abc import Iterator
from typing import Any

from .._steps import StepCounter

STEP, HAS_WORKERS = range(2)
_BYTES = 16


class SharedStep:
    """In W&B, a `log` without a step takes the run's next one, whichever process calls it. So the step is kept in
    memory that forked and unpickled copies share. A copy on another machine, or not on Linux, counts by itself."""

    def __init__(self, owner: tuple[str, str] | None = None) -> None:
        """`owner` is the path and the random name of the memory of another process's counter."""
        self._file = -1
        self._owner = owner or ("", os.urandom(16).hex())
        path, name = self._owner
        memory: Any = bytearray(_BYTES)
        with contextlib.suppress(OSError, AttributeError):
            if owner is None:
                file = os.memfd_create(name)
                os.ftruncate(file, _BYTES)
                self._owner = (f"/proc/{os.getpid()}/fd/{file}", name)
            elif os.readlink(path).startswith(f"/memfd:{name}"):
                file = os.open(path, os.O_RDWR)
            else:
                raise FileNotFoundError(path)
            weakref.finalize(self, os.close, file).atexit = False
            memory, self._file = mmap.mmap(file, _BYTES), file
        self.cells: Any = memoryview(memory).cast("d")
        """Until `HAS_WORKERS` is set, the run's own process just stores its `STEP` here, and takes no turns."""

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedStep, (self._owner,)

    @contextlib.contextmanager
    def turn(self, steps: StepCounter) -> Iterator[None]:
        """Lets one process at a time count on from where the others have got to. Call it under the run's lock."""
        self.cells[HAS_WORKERS] = 1
        self._lock(fcntl.LOCK_EX)
        try:
            steps.current = max(steps.current, int(self.cells[STEP]))
            yield
            self.cells[STEP] = max(steps.current, self.cells[STEP])
        finally:
            self._lock(fcntl.LOCK_UN)

    def _lock(self, operation: int) -> None:
        if self._file >= 0:
            with contextlib.suppress(OSError):
                fcntl.lockf(self._file, operation)
