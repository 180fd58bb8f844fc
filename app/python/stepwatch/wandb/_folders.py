"""Where the stand-in keeps its runs, and how it finds one again."""

import contextlib
import glob
import json
import os
import time
from typing import Any

from .._journal import first_description, journals_in, read_past
from .._opening import folder_under_wrapper, local_folder
from .._values import file_name_for
from .._wrapper import LINK_FOLDER, wrapper
from ._options import Settings

# A recorder writes its status every two seconds.
_SILENCE_SECONDS = 7.0


def search_folder(settings: Settings) -> str:
    """The folder whose subfolders may be runs of the project."""
    return os.path.join(local_folder(settings.root_dir or "."), "runs", file_name_for(settings.project or ""))


def new_run_folder(settings: Settings, *, is_main: bool) -> str:
    """The folder for a new run. Ranks that give the same settings get the same one. Only a run that `is_main` may get
    the folder of `stepwatch run`."""
    # The processes of a shared run start at once, and often only the primary one knows the name.
    is_named = settings.run_name and settings.mode != "shared" and settings.x_primary
    name = f"{file_name_for(settings.run_name)}-" if is_named else ""
    name += file_name_for(settings.run_id)
    if settings.mode != "disabled" and (folder := folder_under_wrapper(settings.run_id, name, may_claim=is_main)):
        return folder
    return os.path.join(sweep_folder(settings) if settings.sweep_id else search_folder(settings), name)


def sweep_folder(settings: Settings) -> str:
    """The folder of a sweep's runs."""
    return os.path.join(search_folder(settings), f"sweep-{file_name_for(settings.sweep_id)}")


def find_run(settings: Settings, id: str) -> str | None:
    """The folder of the project's run with that id."""
    folders = _subfolders(settings)
    named = [folder for folder in folders if f"-{os.path.basename(folder)}".endswith(f"-{file_name_for(id)}")]
    # Most folders are named after their run's id, so trying those first spares reading all the others.
    for folder in dict.fromkeys(named + folders):
        description = first_description(folder)
        if not _is_of_project(description, settings):
            continue
        if description.get("id") == id:
            return folder
        is_named_so = not description.get("id") and _id_in_name(folder, description) == file_name_for(id)
        if is_named_so and journals_in(folder, "launch"):
            return folder
    return None


def find_interrupted_run(settings: Settings, *, may_be_live: bool) -> tuple[str, str] | None:
    """The id and the folder of the project's newest run, if that did not finish. If the settings have a name, only runs
    of that name count."""
    for folder in sorted(_subfolders(settings), key=_last_written, reverse=True):
        description = first_description(folder)
        if not _last_written(folder) or not _is_of_project(description, settings):
            continue
        if settings.run_name and description.get("name") != str(settings.run_name):
            continue
        if read_past(folder).finished:
            return None
        if may_be_live or not _is_live(folder):
            return description.get("id") or _id_in_name(folder, description), folder
    return None


def _subfolders(settings: Settings) -> list[str]:
    own = search_folder(settings)
    # `stepwatch run` puts the runs of all projects side by side, among runs that are not the stand-in's.
    shared = _save_folders_in(wrapper.parent if wrapper else os.path.dirname(own))
    with_ids = [folder for folder in shared if first_description(folder).get("id")]
    others = [folder for folder in _save_folders_in(own) if not os.path.isdir(os.path.join(folder, LINK_FOLDER))]
    sweeps = glob.glob(os.path.join(glob.escape(own), "sweep-*"))
    return sorted({*with_ids, *others, *(folder for sweep in sweeps for folder in _save_folders_in(sweep))})


def _save_folders_in(parent: str) -> list[str]:
    return sorted(os.path.dirname(hidden) for hidden in glob.glob(os.path.join(glob.escape(parent), "*", ".stepwatch")))


def _is_of_project(description: dict[str, Any], settings: Settings) -> bool:
    return not description.get("id") or (description.get("project") or "") == (settings.project or "")


def _id_in_name(folder: str, description: dict[str, Any]) -> str:
    """Earlier releases kept the id only in the folder's name, `<name>-<id>`. Both parts may hold hyphens."""
    return os.path.basename(folder).removeprefix(f"{file_name_for(description.get('name') or '')}-")


def _status_file(folder: str) -> str:
    return os.path.join(folder, ".stepwatch", "status.json")


def _last_written(folder: str) -> float:
    try:
        return os.path.getmtime(_status_file(folder))
    except OSError:
        return 0


def _is_live(folder: str) -> bool:
    """Whether the recorder's heartbeat goes on. It waits only if the run has not ended, and was written just now."""
    first_beat = None
    deadline = time.monotonic() + _SILENCE_SECONDS - max(0.0, time.time() - _last_written(folder))
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError), open(_status_file(folder), "rb") as file:
            status = json.load(file)
            if status["ended"]:
                return False
            first_beat = first_beat or status["heartbeat"]
            if status["heartbeat"] != first_beat:
                return True
        time.sleep(0.05)
    return False
