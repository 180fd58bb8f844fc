"""The PEP 517 backend. It needs only the standard library, so pip has nothing to fetch for it."""

import io
import sys
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bundling import bundle, platform_tag
from notices import notices_for
from toolchain import build_programs, choose_toolchain
from wheel_file import SOURCE, metadata, release_name, write_wheel

Settings = Mapping[str, object] | None


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    toolchain = choose_toolchain()
    (command,) = build_programs(toolchain, "wheel", "headless", "stepwatch")
    return pack(command, Path(wheel_directory), toolchain.environment, toolchain.prefix).name


def pack(command: Path, folder: Path, environment: Mapping[str, str], prefix: Path = Path("/usr")) -> Path:
    with tempfile.TemporaryDirectory() as stage:
        originals = bundle({"bin/stepwatch": command}, Path(stage), environment)
        files = {path.relative_to(stage).as_posix(): path for path in originals}
        notices = notices_for(set(originals.values()) - {command}, prefix)
        return write_wheel(folder, files, platform_tag(originals, environment), notices)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    def without_caches(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if entry.name.endswith("__pycache__") else entry

    name = release_name()
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as archive:
        for part in ("CMakeLists.txt", "CMakePresets.json", "pyproject.toml", "app", "core", "resources"):
            archive.add(SOURCE / part, f"{name}/{part}", filter=without_caches)
        text = metadata().encode()
        entry = tarfile.TarInfo(f"{name}/PKG-INFO")
        entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text))
    return f"{name}.tar.gz"


if __name__ == "__main__":
    build_wheel(sys.argv[1])
