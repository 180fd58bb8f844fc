"""Reads what earlier launches have left in a save folder, for a trainer that resumes there."""

import contextlib
import dataclasses
import glob
import itertools
import json
import os
import re
from typing import Any

# A run is described when it is opened, so its first description is near the top of a journal.
_LINES_BEFORE_DESCRIPTION = 200
_REDACTED = "[redacted]"
_VALUES_AT_STEP = re.compile(rb'{(?:"event": "summary", )?"step": (\d{1,19})')


@dataclasses.dataclass
class Past:
    last_step: int | None = None
    trained_until: int | None = None
    """The last step of the newest launch that trained and ended."""
    last_opened: float = 0
    finished: bool = False
    config: dict[str, Any] = dataclasses.field(default_factory=dict)
    summary: dict[str, float] = dataclasses.field(default_factory=dict)
    description: dict[str, Any] = dataclasses.field(default_factory=dict)


def journals_in(folder: str, kind: str) -> list[str]:
    """The paths of the journals of a `kind`, `launch` or `guest`, oldest first."""
    journals = glob.glob(os.path.join(glob.escape(folder), ".stepwatch", f"{kind}-*.jsonl"))
    return sorted(journals, key=lambda name: (len(name), name))


def first_description(folder: str) -> dict[str, Any]:
    """The first description that gives the run's id; failing that, the first of all. It is empty if there is none."""
    found: dict[str, Any] = {}
    for path in journals_in(folder, "launch") + journals_in(folder, "guest"):
        with contextlib.suppress(OSError, ValueError), open(path, "rb") as journal:
            for line in itertools.islice(journal, _LINES_BEFORE_DESCRIPTION):
                if line.startswith(b'{"event": "description"'):
                    description: dict[str, Any] = json.loads(line)
                    if description.get("id", _REDACTED) != _REDACTED:
                        return description
                    found = found or {**description, "id": None}
    return found


def read_past(folder: str, until: int | None = None) -> Past:
    """Reads the folder's journals, and skips what cannot be read, and the values of steps after `until`."""
    past = Past()
    for path in journals_in(folder, "launch"):
        _read_journal(past, path, until)
    return past


def read_past_with_guests(folder: str, until: int | None = None) -> Past:
    """Like `read_past`, with the steps and the values of the guests that have joined since the latest launch."""
    past = read_past(folder, until)
    summary: dict[str, float] = {}
    for path in journals_in(folder, "guest"):
        guest = Past()
        _read_journal(guest, path, until)
        summary.update(guest.summary)
        if guest.last_opened >= past.last_opened and guest.last_step is not None:
            past.last_step = max(past.last_step or 0, guest.last_step)
    past.summary = {**summary, **past.summary}
    return past


def _read_journal(past: Past, path: str, until: int | None) -> None:
    # Step lines are nearly all of a journal. Of those that start with the same metric, only the last one is parsed.
    last_lines: dict[bytes, bytes] = {}

    def take_last_lines() -> None:
        for line in last_lines.values():
            _take(past, line)
        last_lines.clear()

    with contextlib.suppress(OSError), open(path, "rb") as journal:
        for line in journal:
            if until is not None and (values := _VALUES_AT_STEP.match(line)) and int(values[1]) > until:
                continue
            if not line.startswith(b'{"step"'):
                take_last_lines()
                _take(past, line)
            elif line.endswith(b"\n"):
                start = line.find(b"{", 1)
                first_metric = line[start : line.find(b'":', start)]
                last_lines.pop(first_metric, None)
                last_lines[first_metric] = line
    take_last_lines()


def _take(past: Past, line: bytes) -> None:
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
        entry = json.loads(line)
        event = entry.get("event")
        past.config = entry.get("config") or past.config
        if "format" in entry:
            past.last_opened, past.finished = entry["time"], False
        elif event is None:
            past.last_step = entry.get("run_step", entry["step"])
            past.summary.update(entry["metrics"])
        elif event == "summary":
            past.summary.update(entry["values"])
        elif event == "description":
            past.description = {field: entry[field] or None for field in ("name", "group", "tags", "notes")}
        elif event == "ended":
            # If the policy thins the journal, only this event has the last step.
            past.last_step = None if past.last_step is None else max(past.last_step, entry["step"])
            past.finished = entry["how"] == "finished"
            past.trained_until = past.trained_until if entry.get("only_evaluated") else past.last_step
