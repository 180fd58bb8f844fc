"""Keeps a child `stepwatch record` alive and fed, without ever making the trainer wait."""

import collections
import contextlib
import fcntl
import json
import logging
import os
import select
import signal
import subprocess
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from ._values import control_line

PIPE_BYTES = 1 << 20
BACKLOG_BYTES = 16 << 20
# Settings and data paths have their own budget, or a long list would crowd out the first steps.
DECLARATION_BYTES = 512 << 20
# Longer than the command's own timeout for a disk, so that its warning comes first.
PATIENCE_SECONDS = 15.0
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_LONGEST_PAUSE_SECONDS = 30.0
_REPLY_BYTES = 1 << 16
_MOST_OFFERS = 1024
_RESTARTS_WHILE_CLOSING = 2
_COUNTED_KINDS = (b"log", b"artifact", b"checkpoint", b"media")

# Not the warnings module: a filter can turn those into exceptions, which would stop training.
_logger = logging.getLogger("stepwatch")
# Held while descriptors are opened or closed, so that a fork never copies one that it does not know of.
_descriptors_lock = threading.RLock()
_recorders: "weakref.WeakSet[Recorder]" = weakref.WeakSet()


def warn(message: str) -> None:
    _logger.warning("stepwatch: %s", "".join(c if c.isprintable() else " " for c in message))


class Recorder:
    """Lines go straight into the pipe, where they outlive the trainer. Only when it is full do they wait in a bounded
    backlog for the keeper thread, which also replaces a recorder that has died.

    The pipe's reading end is kept open here too: a write can then never raise SIGPIPE, and what a dead recorder had
    not read is taken back for the next one.
    """

    def __init__(
        self, command: list[str], folder: str, opening: bytes, reopening: Callable[[], bytes], variables: dict[str, str]
    ) -> None:
        self.folder = folder
        self.is_left_out = False
        """Another rank records, so this rank's recorder has exited."""
        self.dropped = 0
        self.dropped_there = 0
        """The number of records that reached a recorder, which then could not write them."""
        self.offers: collections.deque[dict[str, Any]] = collections.deque(maxlen=_MOST_OFFERS)
        """The commands that wait for the trainer. Its capacity far exceeds the number that can be unexpired."""
        self.policy: dict[str, Any] | None = None
        """The policy in force. The recorder tells it only after an `offer` line."""
        self._torn_reply = b""
        self._command = command
        self._variables = variables
        self._reopening = reopening
        self._lock = threading.RLock()  # A signal handler may log in the middle of a log.
        self._ended = threading.Condition(self._lock)
        self._done = False
        self._wake = threading.Event()
        self._backlog = bytearray(opening)
        self._vital_bytes = len(opening)
        self._dropped_before_restart = 0
        self._unreported = 0
        self._closing = False
        self._abandoned = False
        self._progress = 0
        self._read_end = self._write_end = self._reply_end = -1
        with _descriptors_lock:
            _recorders.add(self)
        self._process = self._spawn()
        self._pump()
        threading.Thread(target=self._keep, name="stepwatch", daemon=True).start()

    def send(self, line: bytes, *, vital: bool = False) -> None:
        with self._lock:
            if self._closing:
                return
            if self._backlog:
                self._pump()
            if not self._backlog and not self._unreported:
                line = line[self._write(line) :]
                if line:
                    self._vital_bytes = len(line) if vital else 0
                    self._backlog += line
                    self._wake.set()
                return
            if len(self._backlog) < (DECLARATION_BYTES if vital else BACKLOG_BYTES + self._vital_bytes):
                self._vital_bytes = min(self._vital_bytes + len(line) * vital, DECLARATION_BYTES)
                self._report_drops()
                self._backlog += line
                self._pump()
                return
            self._unreported += 1
            self.dropped += 1
            first = self.dropped == 1
        if first:
            warn("the recorder is not keeping up, so records are being dropped and counted. Training goes on.")

    @property
    def is_behind(self) -> bool:
        return bool(self._backlog) and not self._closing

    def count_dropped(self, records: int) -> None:
        with self._lock:
            self._unreported += records
            self.dropped += records

    def close(self, last_line: bytes) -> None:
        """Waits for the files, but not for a recorder that makes no progress."""
        with self._lock:
            if self.is_left_out:
                return
            self._report_drops()
            self._backlog += last_line
            self._closing = True
            self._pump()
            self._wake.set()
            # Waiting releases the lock completely, even in a signal handler that has interrupted `send`.
            seen = None
            while not self._done and seen != self._progress:
                seen = self._progress
                self._ended.wait(PATIENCE_SECONDS)
            self._abandoned = True
            self.dropped += sum(self._backlog.count(b'{"stepwatch":"%s"' % kind) for kind in _COUNTED_KINDS)
            self._backlog = bytearray()
        if not self._done:
            warn("the recorder does not answer, so the last records may be missing")
        if dropped := self.dropped + self.dropped_there:
            warn(f"{dropped:,} records were dropped")

    def _report_drops(self) -> None:
        if self._unreported:
            self._backlog += control_line("dropped", count=self._unreported)
            self._unreported = 0

    def _write(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._write_end, data)
        except OSError:  # The pipe is full, or there is none between two recorders.
            return 0

    def _pump(self) -> None:
        while self._backlog and (written := self._write(self._backlog)):
            del self._backlog[:written]
            self._progress += 1

    def _spawn(self) -> "subprocess.Popen[bytes]":
        with _descriptors_lock:
            self._read_end, write_end = os.pipe()
            their_end = -1
            try:
                self._reply_end, their_end = os.pipe()
                with contextlib.suppress(OSError, AttributeError):  # The system may allow less.
                    fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
                for end in (write_end, self._reply_end, their_end):
                    os.set_blocking(end, False)
                # Its own session keeps Ctrl-C, and signals for the trainer's process group, away from it.
                process = subprocess.Popen(
                    [*self._command, self.folder],
                    stdin=self._read_end,
                    stdout=their_end,
                    env={**os.environ, **self._variables},
                    start_new_session=True,
                )
            except OSError:
                os.close(write_end)
                self._close_pipe()
                raise
            finally:
                with contextlib.suppress(OSError):
                    os.close(their_end)
            self._write_end = write_end
        return process

    def _close_pipe(self, *, reading_end_too: bool = True) -> None:
        with _descriptors_lock:
            ends = [self._write_end]
            self._write_end = -1
            if reading_end_too:
                ends += [self._read_end, self._reply_end]
                self._read_end = self._reply_end = -1
            for end in ends:
                with contextlib.suppress(OSError):
                    os.close(end)

    def _keep(self) -> None:
        try:
            self._keep_alive()
        finally:
            with self._ended:
                self._done = True
                self._ended.notify_all()

    def _keep_alive(self) -> None:
        pause = 0.0
        restarts_left = _RESTARTS_WHILE_CLOSING
        while True:
            started = time.monotonic()
            self._feed_until_exit()
            self._read_replies()
            # The offers were meant for a launch that has ended, and their senders are told so.
            self.offers.clear()
            self._torn_reply = b""
            self._dropped_before_restart = self.dropped_there
            torn = self._take_back_unread()
            status = self._process.returncode
            if self._abandoned or (self._closing and not self._backlog):
                # After one of the STOP_SIGNALS it finishes its files first, and only then dies of it.
                if status < 0 and -status not in STOP_SIGNALS:
                    warn(f"the recorder died (status {status}), so the last records may be missing")
                return
            with self._lock:
                self._unreported += torn
                self.dropped += torn
            restarts_left -= self._closing
            if restarts_left < 0:
                return
            warn(f"the recorder died (status {status}) and is being restarted; what it had yet to write is lost")
            if time.monotonic() - started > _LONGEST_PAUSE_SECONDS:
                pause = 0.0
            resume_at = time.monotonic() + pause
            while not self._closing and time.monotonic() < resume_at:
                time.sleep(0.05)
            pause = min(max(0.25, 2 * pause), _LONGEST_PAUSE_SECONDS)
            self._restart()

    def _restart(self) -> None:
        opening = self._reopening()
        with self._lock:
            lost, self._unreported = self._unreported, 0
            opening += control_line("dropped", count=lost) if lost else b""
            self._backlog[:0] = opening
            self._vital_bytes = len(opening)
        try:
            self._process = self._spawn()
        except OSError as error:
            warn(f"the recorder cannot be started: {error}")
            with self._lock:
                del self._backlog[: len(opening)]
                self._unreported += lost

    def _feed_until_exit(self) -> None:
        while self._process.poll() is None:
            self._wake.clear()
            self._read_replies()
            with self._lock:
                self._pump()
                behind = bool(self._backlog)
                ending = self._closing and not behind
                if ending:
                    self._close_pipe(reading_end_too=False)
            if ending:
                self._process.wait()
            elif behind:
                room = select.poll()
                room.register(self._write_end, select.POLLOUT)
                room.poll(100)
            else:
                self._wake.wait(0.1)

    def _read_replies(self) -> None:
        with contextlib.suppress(OSError, ValueError):  # Usually there are no replies.
            *lines, self._torn_reply = (self._torn_reply + os.read(self._reply_end, _REPLY_BYTES)).split(b"\n")
            for reply in map(json.loads, lines):
                if reply["stepwatch"] == "command":
                    self.offers.append(reply)
                    continue
                if reply["stepwatch"] == "policy":
                    self.policy = reply["policy"]
                    continue
                self.dropped_there = self._dropped_before_restart + reply["dropped"]
                if not reply.get("recording", True):
                    self._leave_out()
                if "subfolder" in reply:
                    self.folder = os.path.join(self.folder, reply["subfolder"])

    def _leave_out(self) -> None:
        with self._lock:
            self.is_left_out = self._closing = self._abandoned = True
            self._backlog = bytearray()
            self.dropped = self.dropped_there = 0

    def _take_back_unread(self) -> bool:
        """Returns whether a line is lost because the recorder had read a part of it."""
        with self._lock:
            self._close_pipe(reading_end_too=False)
            unread = bytearray()
            with contextlib.suppress(OSError):
                os.set_blocking(self._read_end, False)
                while piece := os.read(self._read_end, PIPE_BYTES):
                    unread += piece
            self._close_pipe()
            self._backlog[:0] = unread
            torn = bool(self._backlog) and not self._backlog.startswith(b'{"stepwatch":"')
            if torn:
                del self._backlog[: self._backlog.find(b"\n") + 1]
            return torn


def _let_go_after_fork() -> None:
    global _descriptors_lock
    _descriptors_lock = threading.RLock()
    # A worker that kept the pipe open would hide the trainer's death from the recorder.
    for recorder in list(_recorders):
        recorder._close_pipe()
    _recorders.clear()


os.register_at_fork(
    before=lambda: _descriptors_lock.acquire(),
    after_in_parent=lambda: _descriptors_lock.release(),
    after_in_child=_let_go_after_fork,
)
