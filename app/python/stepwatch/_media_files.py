"""Keeps media that the viewer cannot show, such as sound and video, as files in the run's folder."""

import fnmatch
import itertools
import json
import os
import time
from typing import Any

from ._recorder import PATIENCE_SECONDS, Recorder
from ._values import file_name_for


def keep_file(recorder: Recorder, name: str, step: int, extension: str, data: bytes) -> str | None:
    """Returns the new file's path within the run, or None if the name is not captured. It may wait for the recorder."""
    if not _is_captured(name, _policy_of(recorder)) or recorder.is_left_out:
        return None
    os.makedirs(os.path.join(recorder.folder, "files", "media"), exist_ok=True)
    for copy in itertools.count(1):
        path = f"files/media/{file_name_for(name)}_step{step}{f'_{copy}' * (copy > 1)}.{extension}"
        if not os.path.lexists(target := os.path.join(recorder.folder, path)):
            break
    unfinished = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.tmp")
    with open(unfinished, "xb") as file:
        file.write(data)
    os.rename(unfinished, target)
    return path


def _policy_of(recorder: Recorder) -> dict[str, Any]:
    deadline = time.monotonic() + PATIENCE_SECONDS / 2
    while not recorder.is_left_out:
        try:
            with open(os.path.join(recorder.folder, ".stepwatch", "status.json"), "rb") as file:
                status = json.load(file)
            # A status that has ended is an earlier launch's.
            if not status.get("ended") or time.monotonic() > deadline:
                return dict(status["effective"])
        except FileNotFoundError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.02)
    return {}


def _is_captured(name: str, policy: dict[str, Any]) -> bool:
    def matches(patterns: list[str]) -> bool:
        return name in patterns or any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)

    wanted = policy.get("metrics_to_capture")
    is_wanted = wanted is None or matches(wanted)
    return policy.get("enabled", True) and is_wanted and not matches(policy.get("metrics_to_exclude") or [])
