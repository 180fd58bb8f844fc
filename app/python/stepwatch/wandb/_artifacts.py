"""Artifacts. Version N of one is the folder `.stepwatch/artifacts/<name>/v<N>` of the run that logged it, and is
complete once `v<N>.json` lies beside that. Versions count across the runs of a project."""

import contextlib
import glob
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from .._media import Item, items_in, json_bytes
from .._recorder import warn
from .._run import StrPath
from .._values import file_name_for
from ._copies import MOST_HELD, Source, path_within, wait_for_copies, write_file
from ._data_types import Table
from ._unsupported import CommError, WithRestOfWandb

_EXTENSIONS = {"image": "png", "text": "txt"}


class Artifact(WithRestOfWandb):
    def __init__(
        self, name: str, type: str = "unspecified", description: str | None = None, metadata: Any = None, **_: Any
    ) -> None:
        self.name, self.type, self.description = name, type, description
        self.metadata = dict(metadata or {})
        self.aliases: list[str] = []
        self.tags: list[str] = []
        self.version: str | None = None
        self._entries: dict[str, Source | Item] = {}
        self._references: dict[str, str] = {}
        self._folder: str | None = None
        self._is_logged = False

    @property
    def id(self) -> str:
        return self.name

    qualified_name = source_name = id

    def add_file(self, local_path: StrPath, name: str | None = None, *_: Any, **__: Any) -> None:
        if not os.path.isfile(local_path):
            raise ValueError(f"add_file: {local_path} is not a file")
        source = Source(local_path, hold=len(self._entries) < MOST_HELD)
        self._entries[path_within(name or os.path.basename(local_path))] = source

    def add_dir(self, local_path: StrPath, name: str | None = None, *_: Any, **__: Any) -> None:
        if not os.path.isdir(local_path):
            raise ValueError(f"add_dir: {local_path} is not a folder")
        for path in files_below(local_path):
            self.add_file(path, os.path.join(name or "", os.path.relpath(path, local_path)))

    @contextlib.contextmanager
    def new_file(self, name: str, mode: str = "x", encoding: str | None = None) -> Iterator[IO[Any]]:
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, os.path.basename(name))
            with open(path, mode, encoding=encoding) as file:
                yield file
            self._entries[path_within(name)] = Source(path)

    def add(self, obj: Any, name: str, overwrite: bool = False) -> None:
        items = items_in(obj)
        if not items:
            raise ValueError(f"add: {name!r} is no table or other media")
        for index, item in enumerate(items):
            extension = item.extension or _EXTENSIONS.get(item.kind, f"{item.kind}.json")
            self._entries[path_within(f"{name}{f'/{index}' * (index > 0)}.{extension}")] = item

    def __setitem__(self, name: str, obj: Any) -> None:
        self.add(obj, name)

    def add_reference(self, uri: str, name: str | None = None, *_: Any, **__: Any) -> None:
        """Only the address is kept, without its credentials and query."""
        address = re.sub(r"(?<=://)[^/]*@|\?.*", "", str(uri))
        self._references[name or os.path.basename(address)] = address

    def save(self, *_: Any, **__: Any) -> None:
        sys.modules[__name__.rpartition(".")[0]].log_artifact(self)

    def wait(self, timeout: float | None = None) -> "Artifact":
        wait_for_copies()
        return self

    def download(self, root: StrPath | None = None, *_: Any, **__: Any) -> str:
        """Copies the files, since a script may change them."""
        stored = self._stored()
        if self._references:
            raise CommError(
                f"the artifact {self.name!r} refers to {min(self._references.values())}; fetch that yourself"
            )
        target = os.path.abspath(root or os.path.join("artifacts", os.path.basename(self.name)))
        shutil.copytree(stored, target, dirs_exist_ok=True)
        return target

    checkout = download

    def file(self, root: StrPath | None = None) -> str:
        names = [os.path.relpath(path, self._stored()) for path in files_below(self._stored())]
        if len(names) != 1:
            raise ValueError(f"the artifact {self.name!r} has {len(names)} files; call download")
        return os.path.join(self.download(root), names[0])

    def get(self, name: str) -> Table:
        path = os.path.join(self._stored(), path_within(name.removesuffix(".table.json")) + ".table.json")
        if not os.path.isfile(path):
            raise CommError(f"the artifact {self.name!r} has no table {name!r}; for other files, call download")
        with open(path, "rb") as file:
            return Table(**json.load(file))

    __getitem__ = get

    def get_entry(self, name: str) -> "_Entry":
        if not os.path.isfile(os.path.join(self._stored(), path_within(name))):
            raise KeyError(f"the artifact {self.name!r} has no file {name!r}")
        return _Entry(self, name)

    get_path = get_entry

    def files(self, *_: Any, **__: Any) -> list["_Entry"]:
        return [_Entry(self, os.path.relpath(path, self._stored())) for path in files_below(self._stored())]

    def _stored(self) -> str:
        wait_for_copies()
        if self._folder is None:
            raise CommError(f"no run here has logged the artifact {self.name!r}, and W&B's servers are not asked")
        return self._folder

    def _store(self, run_folder: str, project: str) -> None:
        name = self.name.partition(":")[0]
        version = f"v{next((number + 1 for number, *_ in _versions(run_folder, project, name)), 0)}"
        folder = os.path.join(run_folder, ".stepwatch", "artifacts", file_name_for(name), version)
        os.makedirs(folder, exist_ok=True)
        entries, self._entries = self._entries, {}
        try:
            for path, entry in entries.items():
                if isinstance(entry, Source):
                    entry.copy_to(os.path.join(folder, path))
                else:
                    _write_bytes(os.path.join(folder, path), entry.encode())
        except Exception:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        # Metadata is often the script's whole config, secrets included, so only its owner may read it.
        _write_bytes(folder + ".metadata.json", json_bytes(self.metadata), 0o600)
        fields = {field: getattr(self, field) for field in ("type", "description", "aliases")}
        _write_bytes(folder + ".json", json_bytes({**fields, "project": project, "references": self._references}))
        self.name, self.version, self._folder = f"{name}:{version}", version, folder


class _Entry:
    def __init__(self, artifact: Artifact, name: str) -> None:
        self._artifact = artifact
        self.name = self.path = name

    def download(self, root: StrPath | None = None, *_: Any, **__: Any) -> str:
        return os.path.join(self._artifact.download(root), self.name)


def find_artifact(run_folder: str, project: str, address: str) -> Artifact | None:
    """Searches near the run. `address` is `[[entity/]project/]name[:version or alias]`."""
    wait_for_copies()
    *owners, last = address.split("/")
    name, _, alias = last.partition(":")
    for number, folder, fields in _versions(run_folder, owners[-1] if owners else project, name):
        if alias in ("", "latest", f"v{number}", *fields["aliases"]):
            found = Artifact(f"{name}:v{number}", **fields)
            found.version, found.aliases = f"v{number}", fields["aliases"]
            found._folder, found._references, found._is_logged = folder, fields["references"], True
            try:
                with open(folder + ".metadata.json", "rb") as file:
                    found.metadata = json.load(file)
            except OSError as error:
                warn(f"the metadata of the artifact {found.name!r} cannot be read: {error.strerror}")
            return found
    return None


def _versions(run_folder: str, project: str, name: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each version's number, folder and fields, newest first."""
    # A project's runs lie in a folder named for it or, under `stepwatch run`, among those of other projects.
    parent, part = os.path.dirname(run_folder), file_name_for(project)
    places = {parent, os.path.join(parent, part), os.path.join(os.path.dirname(parent), part)}
    pattern = f"*/.stepwatch/artifacts/{file_name_for(name)}/v*.json"
    paths = [path for place in places for path in glob.glob(os.path.join(glob.escape(place), pattern))]
    numbered = [(int(found[1]), path) for path in paths if (found := re.search(r"/v(\d+)\.json$", path))]
    for number, path in sorted(numbered, reverse=True):
        with open(path, "rb") as file:
            fields = json.load(file)
        if fields["project"] == project:
            yield number, path.removesuffix(".json"), fields


def _write_bytes(target: str, data: bytes, mode: int = 0o666) -> None:
    write_file(target, lambda file: file.write(data), mode)


def files_below(root: StrPath, skips: Callable[[str], bool] = lambda folder: False) -> Iterator[str]:
    """Stepwatch's own folders are left out, or an artifact of the working folder would hold all the earlier ones."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(n for n in subfolders if n != ".stepwatch" and not skips(os.path.join(folder, n)))
        yield from filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(names)))


class Api:
    def __init__(self, *_: Any, **__: Any) -> None:
        raise CommError("wandb.Api needs W&B's servers, which are not asked. Read runs with `stepwatch export`.")
