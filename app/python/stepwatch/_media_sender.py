"""Encodes media on a thread of their own, and hands them to the recorder in pieces."""

import base64
import queue
import threading
import time
from collections.abc import Callable

from ._media import LARGEST_ITEM_BYTES, Item
from ._media_files import keep_file
from ._recorder import PATIENCE_SECONDS, Recorder
from ._values import control_line

WAITING_BYTES = 512 << 20
_PIECE_BYTES = 96 << 10
_PAUSE_SECONDS = 0.002
_LONGEST_ENCODING_SECONDS = 120.0


class MediaSender:
    """Sends a piece only while no other line is waiting, so that a large item neither delays a step's numbers nor
    crowds them out of the backlog."""

    def __init__(self, recorder: Recorder, warn_once: Callable[[str], None]) -> None:
        self._recorder = recorder
        self._warn_once = warn_once
        # Unlike a lock, a SimpleQueue may be re-entered by a signal handler.
        self._waiting: queue.SimpleQueue[tuple[str, int, float, Item] | None] = queue.SimpleQueue()
        # Only one thread at a time increments each of these counts.
        self._queued = self._queued_bytes = self._sent = self._sent_bytes = self._pieces = 0
        self._is_encoding = False
        self._has_thread = False

    def send(self, name: str, step: int, item: Item) -> None:
        """Queues an item. Call it under the run's lock."""
        if self._queued_bytes - self._sent_bytes >= WAITING_BYTES:
            self._warn_once("media come faster than they can be recorded, so some are dropped. Training goes on.")
            self._recorder.count_dropped(1)
            return
        self._queued += 1
        self._queued_bytes += item.weight
        self._waiting.put((name + item.name_suffix, step, time.time(), item))
        if not self._has_thread:
            try:
                threading.Thread(target=self._work, name="stepwatch media", daemon=True).start()
                self._has_thread = True
            except RuntimeError:  # The interpreter is ending, or has no thread to spare.
                self._send_next()

    def wait(self) -> None:
        """Waits until all items are sent, or until there has been no progress for a long time."""
        seen, since = (self._sent, self._pieces), time.monotonic()
        while self._sent < self._queued:
            if seen != (self._sent, self._pieces):
                seen, since = (self._sent, self._pieces), time.monotonic()
            if time.monotonic() - since > (_LONGEST_ENCODING_SECONDS if self._is_encoding else PATIENCE_SECONDS):
                return
            time.sleep(_PAUSE_SECONDS)

    def close(self) -> None:
        self.wait()
        self._recorder.count_dropped(self._queued - self._sent)
        self._waiting.put(None)

    def _work(self) -> None:
        while self._send_next():
            pass

    def _send_next(self) -> bool:
        entry = self._waiting.get()
        if entry is None:
            return False
        name, step, logged_at, item = entry
        try:
            data = self._encode(item)
            fields = {"name": name, "step": step, "time": logged_at, "caption": item.caption}
            if item.kind != "file":
                self._recorder.send(control_line("media", **fields, kind=item.kind, pieces=self._send_pieces(data)))
            elif path := keep_file(self._recorder, name, step, item.extension, data):
                self._recorder.send(control_line("media", **fields, kind="text", text=f"`{path}`"))
        except Exception as error:  # Each library has errors of its own.
            self._warn_once(f"{name!r} is not recorded: {error}")
        self._sent_bytes += item.weight
        self._sent += 1
        return True

    def _encode(self, item: Item) -> bytes:
        self._is_encoding = True
        try:
            data = item.encode()
        finally:
            self._is_encoding = False
        if len(data) > LARGEST_ITEM_BYTES:
            raise ValueError(f"it is larger than {LARGEST_ITEM_BYTES >> 20} MiB, which is the limit")
        return data

    def _send_pieces(self, data: bytes) -> int:
        for offset in range(0, len(data), _PIECE_BYTES):
            text = base64.b64encode(data[offset : offset + _PIECE_BYTES])
            while self._recorder.is_behind:
                time.sleep(_PAUSE_SECONDS)
            self._recorder.send(b'{"stepwatch":"piece","offset":%d,"base64":"%s"}\n' % (offset, text))
            self._pieces += 1
        return len(data)
