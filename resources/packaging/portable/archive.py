"""Makes the archive that runs from any folder of any Linux desktop: both programs, with their own Qt."""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from bundling import bundle, platform_tag
from notices import notices_for
from toolchain import Toolchain, build_programs, toolchain_with_qt
from wheel_file import SOURCE, release_name

_PLUGINS = """
    platforms/libqxcb platforms/libqwayland platforms/libqoffscreen wayland-shell-integration/libxdg-shell
    wayland-decoration-client/libbradient platforminputcontexts/libcomposeplatforminputcontextplugin
    imageformats/libqgif imageformats/libqjpeg imageformats/libqtiff imageformats/libqwebp
"""
_NEWEST_GLIBC = 28
_PACKAGING = SOURCE / "resources/packaging"


def _blank_out(prefix: Path, binary: Path) -> None:
    """Some libraries have the builder's folder compiled in as the place of their data. It becomes a path of the same
    length, so that nothing in the file moves, and one at which nothing can exist."""
    name = os.fsencode(prefix)
    binary.write_bytes(binary.read_bytes().replace(name, b"/dev/null".ljust(len(name), b"/")))


def _fill(stage: Path, toolchain: Toolchain) -> None:
    command, window = build_programs(toolchain, "archive", "release", "stepwatch", "stepwatch-gui")
    plugins = {f"plugins/{name}.so": toolchain.prefix / f"lib/qt6/plugins/{name}.so" for name in _PLUGINS.split()}
    originals = bundle(
        {"bin/stepwatch": command, "bin/stepwatch-window": window, **plugins}, stage, toolchain.environment
    )
    for copy in originals:
        _blank_out(toolchain.prefix, copy)
    tag = platform_tag(originals, toolchain.environment)
    if not tag.startswith("manylinux_2_") or int(tag.split("_")[2]) > _NEWEST_GLIBC:
        raise SystemExit(f"the archive would need more of its host than glibc 2.{_NEWEST_GLIBC}: {tag}")

    font = toolchain.prefix / "fonts/DejaVuSans.ttf"
    for place, original in {
        "bin/stepwatch-gui": _PACKAGING / "archive/start_window.sh",
        "bin/qt.conf": _PACKAGING / "archive/qt.conf",
        "share/fonts.conf": _PACKAGING / "archive/fonts.conf",
        f"share/fonts/{font.name}": font,
        "share/applications/stepwatch.desktop": _PACKAGING / "stepwatch.desktop",
        "share/icons/hicolor/scalable/apps/stepwatch.svg": SOURCE / "resources/icons/stepwatch.svg",
    }.items():
        (stage / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, stage / place)
    package = stage / "share/stepwatch/python/stepwatch"
    shutil.copytree(SOURCE / "app/python/stepwatch", package, ignore=shutil.ignore_patterns("__pycache__"))
    (stage / "bin/stepwatch-gui").chmod(0o755)
    notices = notices_for({font, *originals.values()} - {command, window}, toolchain.prefix)
    (stage / "NOTICES").write_text(notices, encoding="utf-8")


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def main(folder: Path) -> None:
    name = f"{release_name()}-linux-x86_64"
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / f"{name}.part"
    with tempfile.TemporaryDirectory() as scratch:
        _fill(Path(scratch, name), toolchain_with_qt())
        with tarfile.open(unfinished, "w:gz", compresslevel=6) as archive:
            archive.add(Path(scratch, name), name, filter=_without_owner)
    unfinished.replace(folder / f"{name}.tar.gz")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
