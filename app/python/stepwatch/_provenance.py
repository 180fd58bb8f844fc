"""Tells the recorder what only Python knows of a launch. The recorder collects the rest of its provenance."""

import contextlib
import json
import os
import sys
import time
from typing import Any

VARIABLE = "STEPWATCH_PROVENANCE"
# Linux refuses to start a program with a variable of 128 KiB.
_MOST_BYTES = 40_000
_RECENT_FOLDERS = 3


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It has been deleted.
        return ""


# Hydra changes the working folder before the script opens its run, but the command line is relative to this one.
_folder_at_import = _working_folder()
# By working folder: the start of the first run, and the save folders that may have the code as of that time.
_first_runs: dict[str, tuple[float, list[str]]] = {}


def launch_variables(folder: str) -> dict[str, str]:
    """The variables for the recorder of a run that starts now, and for any that replaces it."""
    inherited = os.environ.get(VARIABLE, "")
    if inherited == "off":
        return {}
    started = round(time.time(), 6)
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    # A notebook has no script, and its user may change folders at will.
    cwd = _folder_at_import if script else _working_folder()
    # A process goes on running the code that it has imported, unless IPython reloads it.
    if "IPython.extensions.autoreload" in sys.modules:
        _first_runs.clear()
    code_time, code_folders = _first_runs.setdefault(cwd, (started, []))
    is_worker = "--multiprocessing-fork" in sys.orig_argv
    facts: dict[str, Any] = {
        "started": started,
        "command": _bounded([sys.executable, *sys.argv] if is_worker else sys.orig_argv),
        "cwd": cwd,
        "script": os.path.join(cwd, script) if isinstance(script, str) else "",
        "python": sys.version.split()[0],
        "python_path": _bounded([entry for entry in sys.path if isinstance(entry, str)]),
        "code_time": code_time,
        "code_folders": [],
    }
    # What a launcher such as `stepwatch run` says holds for every run below it.
    with contextlib.suppress(ValueError, TypeError):
        told = dict(json.loads(inherited or "{}"))
        facts |= told | {"code_folders": [*told.get("code_folders", ()), *code_folders]}
    code_folders.append(folder)
    del code_folders[1:-_RECENT_FOLDERS]
    return {VARIABLE: json.dumps(facts)}


def _bounded(words: list[str]) -> list[str]:
    size = 0
    for count, word in enumerate(words):
        size += len(json.dumps(word)) + 2
        if size > _MOST_BYTES:
            return [*words[:count], "..."]
    return words
