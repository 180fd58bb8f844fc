"""The part of a W&B run that takes what is no number: bare values, artifacts and files."""

import contextlib
import datetime
import enum
import functools
import glob
import inspect
import math
import os
import re
import subprocess
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any

from .._endings import Ending
from .._media import Item, Media, Text, items_in, table_bytes
from .._pictures import copy_of_array
from .._run import Run as BaseRun
from .._run import StrPath
from .._settings import Config, top_level
from .._values import flatten
from ._artifacts import Artifact, files_below, find_artifact
from ._copies import MOST_HELD, Source, in_background, path_within, wait_for_copies
from ._data_types import Histogram, Table
from ._file_types import Plotly
from ._folders import find_run
from ._options import Settings
from ._unsupported import CommError

# W&B turns a larger array into a histogram.
_LARGEST_EXACT_ARRAY = 32
_GIT_SECONDS = 5
_lists_secrets = re.compile(r"/(\.env[^/]*|(secrets?|credentials|creds|api_keys)\.\w+)$", re.I).search


class _Sequence(Media):
    """A list or a small array, as a table with a row for each element."""

    def __init__(self, values: Any) -> None:
        def copy() -> tuple[Callable[[], bytes], int]:
            kept = copy_of_array(values).tolist() if hasattr(values, "shape") else list(values)
            kept = [copy_of_array(v) if hasattr(v, "detach") else v for v in kept] if _has_tensors(kept) else kept
            return lambda: table_bytes(["index", "value"], [[*pair] for pair in enumerate(kept)]), 64 * len(kept)

        self._take("table", copy)


def _has_tensors(values: list[Any]) -> bool:
    return any(hasattr(kind, "detach") for kind in set(map(type, values)))


def _as_media(value: Any) -> Any:
    """Wraps a bare value. What is media already, or cannot become any, is returned as it is."""
    kind = type(value)
    if isinstance(value, str | os.PathLike | datetime.date | datetime.timedelta | enum.Enum):
        return Text(value)
    if hasattr(kind, "itertuples"):
        return Table(dataframe=value)
    if hasattr(kind, "to_plotly_json"):
        return Plotly(value)
    if hasattr(kind, "shape") and hasattr(kind, "__len__") and len(value.shape) > 0:
        is_text = getattr(getattr(value, "dtype", None), "kind", "f") in "OSU"
        is_large = math.prod(value.shape) > _LARGEST_EXACT_ARRAY
        return Histogram(value) if is_large and not is_text else _Sequence(value)
    return _Sequence(value) if isinstance(value, list | tuple | set | range) else value


def record_assigned(assigned: Any, config: Config) -> None:
    """Adds to `config` what a script has put in place of `wandb.config`."""
    if not isinstance(assigned, Config):
        with contextlib.suppress(TypeError):
            # Libraries pass this option to `update`, and a plain dict takes it for a key.
            config.update({key: value for key, value in top_level(assigned).items() if key != "allow_val_change"})


def _is_source(path: str) -> bool:
    return path.endswith((".py", "requirements.txt", "Dockerfile"))


class RunWithValues(BaseRun):
    project: str
    settings: Settings
    _last_texts: Mapping[str, str] = {}
    _saved_globs: Mapping[str, str] = {}
    """The patterns to save again at the end, each with its base folder."""
    _saved_versions: Mapping[str, tuple[int, int]] = {}

    def log_artifact(  # type: ignore[override]
        self,
        artifact_or_path: Artifact | StrPath,
        name: str | None = None,
        type: str | None = None,
        aliases: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
    ) -> Artifact:
        """Copies the files on another thread; `wait` of the result waits for that."""
        artifact = artifact_or_path
        if isinstance(artifact, str | os.PathLike):
            path = os.fspath(artifact)
            artifact = Artifact(name or f"run-{self.id}-{os.path.basename(path.rstrip('/'))}", type or "unspecified")
            add = artifact.add_dir if os.path.isdir(path) else artifact.add_file
            (artifact.add_reference if "://" in path else add)(path)
        artifact.aliases = [*artifact.aliases, *([aliases] if isinstance(aliases, str) else aliases or ())]
        self._keep(artifact)
        return artifact

    def log_model(  # type: ignore[override]
        self, path: StrPath, name: str | None = None, aliases: Iterable[str] | None = None
    ) -> None:
        self.log_artifact(path, name, "model", aliases)

    def use_artifact(self, artifact_or_name: Artifact | str, *_: Any, **__: Any) -> Artifact:
        """An unknown artifact raises only when its contents are asked for, since many scripts merely declare it."""
        if isinstance(artifact_or_name, Artifact):
            return self.log_artifact(artifact_or_name)
        if found := find_artifact(self.folder, self.project, artifact_or_name):
            return found
        self._warn_once(f"no run here has logged the artifact {artifact_or_name!r}, so it has no files or metadata")
        unknown = Artifact(artifact_or_name)
        unknown._is_logged = True
        return unknown

    def use_model(self, name: str) -> str:
        artifact = self.use_artifact(name)
        return artifact.file() if len(artifact.files()) == 1 else artifact.download()

    def log_code(
        self,
        root: StrPath | None = ".",
        name: str | None = None,
        include_fn: Callable[..., bool] = _is_source,
        exclude_fn: Callable[..., bool] = lambda path: False,
    ) -> Artifact:
        """Hidden folders, Python environments, files that git ignores and lists of secrets are left out. The rest
        is not redacted, so only its owner may read it."""
        top = os.path.abspath(root or ".")
        artifact = Artifact(name or "source-code", "code")

        def holds(test: Callable[..., bool], path: str) -> bool:
            return bool(test(*(path, top)[: len(inspect.signature(test).parameters)]))

        def collect() -> None:
            found = files_below(top, _holds_no_source)
            wanted = [path for path in found if holds(include_fn, path) and not holds(exclude_fn, path)]
            for count, path in enumerate(_without_private_files(top, wanted)):
                artifact._entries[os.path.relpath(path, top)] = Source(path, hold=count < MOST_HELD, is_private=True)

        self._keep(artifact, collect)
        return artifact

    def save(
        self, glob_str: StrPath | None = None, base_path: StrPath | None = None, policy: str = "live"
    ) -> list[str]:
        """Copies the matching files now, at the end, or with the policy "live" both. Returns the copies' paths."""
        if glob_str is None or not self._listener_for_log():
            return []
        pattern = os.path.abspath(glob_str)
        is_inside = not os.path.isabs(glob_str) and not os.path.relpath(pattern).startswith("..")
        # For an absolute path W&B keeps the name of the file's folder.
        base = os.path.abspath(base_path or ("." if is_inside else os.path.dirname(os.path.dirname(pattern))))
        path_within(os.path.relpath(pattern, base))
        if policy != "now":
            self._saved_globs = {**self._saved_globs, pattern: base}
        return [] if policy == "end" else self._save(pattern, base)

    def restore(
        self, name: str, run_path: str | None = None, replace: bool = False, root: StrPath | None = None
    ) -> IO[str]:
        """Opens a file that this run saved, or the run whose path or id is `run_path`."""
        wait_for_copies()
        folders = [self.folder]
        if run_path is not None:
            *owners, id = run_path.split("/")
            project = owners[-1] if owners else self.settings.project
            other = find_run(Settings(root_dir=self.settings.root_dir, project=project), id)
            folders = [other] if other else []
        places = [os.path.join(f, part, path_within(name)) for f in folders for part in ("files", ".stepwatch/saved")]
        found = next((place for place in places if os.path.isfile(place)), None)
        if found is None:
            raise CommError(f"restore: the run {run_path or self.id!r} has no saved file {name!r} here")
        if root is not None:
            source, found = Source(found, hold=False), os.path.abspath(os.path.join(root, name))
            if replace or not os.path.exists(found):
                source.copy_to(found)
        return open(found)

    def _save(self, pattern: str, base: str) -> list[str]:
        copies: list[str] = []
        for path in filter(os.path.isfile, glob.glob(pattern, recursive=True) or [pattern]):
            if path.startswith(self.folder + os.sep):
                copies.append(path)
                continue
            copies.append(os.path.join(self.folder, ".stepwatch", "saved", os.path.relpath(path, base)))
            try:
                source = Source(path, hold=len(copies) <= MOST_HELD)
            except OSError as error:
                self._warn_once(f"{path} is not kept: {error.strerror}")
                continue
            if self._saved_versions.get(copies[-1]) != source.version:
                vars(self).setdefault("_saved_versions", {})[copies[-1]] = source.version
                in_background(path, functools.partial(source.copy_to, copies[-1]))
        return copies

    def _keep(self, artifact: Artifact, collect: Callable[[], None] = lambda: None) -> None:
        def store() -> None:
            collect()
            artifact._store(self.folder, self.project)

        if not artifact._is_logged and self._listener_for_log():
            artifact._is_logged = True
            BaseRun.log_artifact(self, artifact.name, type=artifact.type)
            in_background(f"the artifact {artifact.name!r}", store)

    def _items_among(self, values: Mapping[str, Any]) -> list[tuple[str, Item]]:
        items: list[tuple[str, Item]] = []
        refused = {}
        for name, value in values.items():
            if type(value) is str:
                # A label such as the phase comes with every step, and seldom changes.
                if self._last_texts.get(name) != value:
                    vars(self).setdefault("_last_texts", {})[name] = value
                    items += [(name, item) for item in items_in(Text(value))]
            elif isinstance(value, Artifact):
                self.log_artifact(value)
            elif found := items_in(value) or items_in(_as_media(value)):
                items += [(name, item) for item in found]
            else:
                refused[name] = value
        return items + super()._items_among(refused)

    def _send_summary(self) -> None:
        """What is no number becomes media at the last step."""
        assigned, tallies = self._summary._set, self._summary._tallies
        plain = (float, int)
        for key in [key for key, value in assigned.items() if type(value) not in plain and not tallies.get(key)]:
            numbers: dict[str, float] = {}
            others: dict[str, Any] = {}
            flatten({key: assigned[key]}, numbers, others)
            if others:
                del assigned[key]
                assigned.update(numbers)
                self._log_media(others, max(self.step - 1, 0))
        super()._send_summary()

    def _end(self, ending: Ending) -> None:
        if self._recorder and not self._why_ignored:
            for pattern, base in self._saved_globs.items():
                if not self._save(pattern, base) and not self._saved_versions:
                    self._warn_once(f"save: no file matches {pattern}")
            wait_for_copies()
        super()._end(ending)


def _holds_no_source(folder: str) -> bool:
    is_environment = any(os.path.exists(os.path.join(folder, sign)) for sign in ("pyvenv.cfg", "conda-meta"))
    return is_environment or os.path.basename(folder).startswith(".") or os.path.basename(folder) == "wandb"


def _without_private_files(top: str, paths: list[str]) -> list[str]:
    ignored: set[str] = set()
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        question = ["git", "-C", top, "-c", "core.fsmonitor=false", "check-ignore", "--stdin", "-z"]
        names = os.fsencode("\0".join([top, *paths]))
        answer = subprocess.run(question, input=names, capture_output=True, timeout=_GIT_SECONDS).stdout
        ignored = set(os.fsdecode(answer).split("\0"))
    # A script that lies in an ignored folder still means its own code.
    return [path for path in paths if (top in ignored or path not in ignored) and not _lists_secrets(path)]
