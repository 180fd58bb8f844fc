"""Reads what earlier launches have left in a save folder, for a trainer that resumes there."""

import contextlib
import dataclasses
import glob
import json
import os
from typing import Any


@dataclasses.dataclass
class Past:
    last_step: int | None = None
    trained_until: int | None = None
    """The last step of the newest launch that trained and ended."""
    last_opened: float = 0
    finished: bool = False
    first_name: str | None = None
    config: dict[str, Any] = dataclasses.field(default_factory=dict)
    summary: dict[str, float] = dataclasses.field(default_factory=dict)
    description: dict[str, Any] = dataclasses.field(default_factory=dict)


def read_past(folder: str) -> Past:
    """Reads the folder's journals, and skips what cannot be read."""
    past = Past()
    journals = glob.glob(os.path.join(glob.escape(folder), ".stepwatch", "launch-*.jsonl"))
    for path in sorted(journals, key=lambda name: (len(name), name)):
        with contextlib.suppress(OSError), open(path, "rb") as journal:
            # Step lines are nearly all of a journal, so only the last one before each event is parsed.
            last_step = b""
            for line in journal:
                if not line.startswith(b'{"step"'):
                    _take(past, last_step)
                    _take(past, line)
                    last_step = b""
                elif line.endswith(b"\n"):
                    last_step = line
            _take(past, last_step)
    return past


def _take(past: Past, line: bytes) -> None:
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
        entry = json.loads(line)
        event = entry.get("event")
        past.config = entry.get("config") or past.config
        if "format" in entry:
            past.last_opened, past.finished = entry["time"], False
        elif event is None:
            past.last_step = entry["step"]
            past.summary.update(entry["metrics"])
        elif event == "summary":
            past.summary.update(entry["values"])
        elif event == "description":
            past.first_name = past.first_name if past.description else entry["name"] or None
            past.description = {field: entry[field] or None for field in ("name", "group", "tags", "notes")}
        elif event == "ended":
            # If the policy thins the journal, only this event has the last step.
            past.last_step = None if past.last_step is None else max(past.last_step, entry["step"])
            past.finished = entry["how"] == "finished"
            past.trained_until = past.trained_until if entry.get("only_evaluated") else past.last_step
