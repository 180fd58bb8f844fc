"""Brings the sums of a sharded model to the rank that records."""

import array
import collections
import hashlib
import os
import time
from collections.abc import Iterable

import torch

PATIENCE_SECONDS = 15.0
_PAUSE_SECONDS = 0.01
# A rank's latest measurements take turns in so many keys, so that the store does not grow.
_SLOTS = 32

_uses_of_layout: collections.Counter[str] = collections.Counter()


class Exchange:
    """Uses the job's key-value store and no collective, so a rank that does not take part costs only the values.
    Every function but the constructor talks to the store: call them on one thread that does not train."""

    def __init__(self, layout: str) -> None:
        """Ranks meet if they give the same `layout`."""
        self.wishes: bytes | None = None
        """The mask of the metrics that any rank records, once one has said."""
        self.is_alone = False
        """Set if the other ranks did not answer the first time."""
        self._store = torch.distributed.distributed_c10d._get_default_store()
        self._rank = torch.distributed.get_rank()
        digest = hashlib.sha256(layout.encode()).hexdigest()[:16]
        _uses_of_layout[digest] += 1
        # torchrun's store outlives the workers that it restarts.
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        self._prefix = f"stepwatch/layers/{attempt}/{digest}/{_uses_of_layout[digest]}"
        self._recorder_number = 0
        self._own_wish: bytes | None = None
        self._has_collected = False

    def share_wishes(self, own: bytes | None) -> None:
        """`own` is the mask of what this rank records, if it records."""
        counter = f"{self._prefix}/recorders"
        if own is not None and own != self._own_wish:
            self._recorder_number = self._recorder_number or self._store.add(counter, 1)
            self._store.set(f"{self._prefix}/wish/{self._recorder_number}", own)
            self._own_wish = own
        keys = [f"{self._prefix}/wish/{number + 1}" for number in range(self._store.add(counter, 0))]
        if keys and self._store.check(keys):
            self.wishes = bytes(map(any, zip(*map(self._store.get, keys), strict=True)))

    def publish(self, turn: int, sums: "array.array[float]") -> None:
        self._store.set(self._key(self._rank, turn), (array.array("d", [turn]) + sums).tobytes())

    def collect(self, turn: int, ranks: Iterable[int]) -> "dict[int, array.array[float]]":
        """The sums that the ranks have published in that turn. Those that do not come in time are missing."""
        deadline = time.monotonic() + (0 if self.is_alone else PATIENCE_SECONDS)
        found: dict[int, array.array[float]] = {}
        for rank in ranks:
            key = self._key(rank, turn)
            while True:
                sums = array.array("d", self._store.get(key)) if self._store.check([key]) else None
                if sums and sums[0] >= turn:
                    break
                if time.monotonic() >= deadline:
                    self.is_alone = not self._has_collected
                    return found
                time.sleep(_PAUSE_SECONDS)
            if sums[0] == turn:
                found[rank] = sums[1:]
        self._has_collected, self.is_alone = True, False
        return found

    def _key(self, rank: int, turn: int) -> str:
        return f"{self._prefix}/sums/{rank}/{turn % _SLOTS}"
