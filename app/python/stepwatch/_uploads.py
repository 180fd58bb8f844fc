"""Copies the recorder's step and final files to a save folder that is not a local one."""

import glob
import re
import threading
from collections.abc import Callable
from pathlib import Path

from ._recorder import PATIENCE_SECONDS, warn

_PERIOD_SECONDS = 5.0


class Uploader:
    """Uploads on its own thread. A file is uploaded again when it changes, or when its upload has failed."""

    def __init__(self, folder: Path, step_name: str, final_name: str, upload: Callable[[str, bytes], object]) -> None:
        self._folder = folder
        self._patterns = [re.sub(r"\{step[^}]*\}", "*", glob.escape(step_name)), glob.escape(final_name)]
        self._upload = upload
        # An earlier launch's final file must not take the place of this one's.
        self._sent = {path: path.stat().st_mtime_ns for path in folder.glob(self._patterns[1])}
        self._progress = 0
        self._warned = False
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, name="stepwatch uploads", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        seen = None
        while self._thread.is_alive() and seen != self._progress:
            seen = self._progress
            self._thread.join(4 * PATIENCE_SECONDS)
        if self._thread.is_alive():
            warn(f"an upload does not finish; the files remain in {self._folder}")

    def _work(self) -> None:
        last = False
        while not last:
            last = self._stop.wait(_PERIOD_SECONDS)
            for path in [path for pattern in self._patterns for path in self._folder.glob(pattern)]:
                self._send(path)

    def _send(self, path: Path) -> None:
        version = 0
        try:
            version = path.stat().st_mtime_ns
            if self._sent.get(path) != version:
                self._upload(str(path.relative_to(self._folder)), path.read_bytes())
                self._sent[path] = version
                self._progress += 1
        except Exception as error:  # Each store has errors of its own.
            if isinstance(error, FileExistsError):
                self._sent[path] = version
            if not self._warned:
                self._warned = True
                warn(f"{path} was not uploaded: {type(error).__name__}: {error}")
