"""Writes the wheel: the Python package, the given binaries and the metadata."""

import base64
import hashlib
import re
import stat
import zipfile
from collections.abc import Mapping
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]


def _project_field(name: str) -> str:
    found = re.search(
        rf'^project\([^)]*\b{name} (?:"([^"]*)"|([^\s)]+))', (SOURCE / "CMakeLists.txt").read_text(), re.M
    )
    if not found:
        raise SystemExit(f"CMakeLists.txt: project() has no {name}")
    return found[1] or found[2]


def release_name() -> str:
    return f"stepwatch-{_project_field('VERSION')}"


def metadata() -> str:
    return (
        "Metadata-Version: 2.2\n"
        "Name: stepwatch\n"
        f"Version: {_project_field('VERSION')}\n"
        f"Summary: {_project_field('DESCRIPTION')}: its recorder and command\n"
        "Requires-Python: >=3.10\n"
    )


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(folder: Path, binaries: Mapping[str, Path], platform: str, notices: str) -> Path:
    """`binaries` maps a place inside the package to the file that goes there."""
    tag = f"py3-none-{platform}"
    info = f"{release_name()}.dist-info"
    package = SOURCE / "app/python/stepwatch"
    sources = {path.relative_to(package).as_posix(): path for path in [*package.rglob("*.py"), package / "py.typed"]}
    contents = {f"stepwatch/{name}": path.read_bytes() for name, path in sorted({**sources, **binaries}.items())}
    contents[f"{info}/METADATA"] = metadata().encode()
    contents[f"{info}/licenses/NOTICES"] = notices.encode()
    contents[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: stepwatch\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    contents[f"{info}/entry_points.txt"] = b"[console_scripts]\nstepwatch = stepwatch._launcher:main\n"
    record = "".join(_record_line(name, content) for name, content in contents.items())
    contents[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{release_name()}-{tag}.whl"
    unfinished = wheel.with_suffix(".part")
    with zipfile.ZipFile(unfinished, "w") as archive:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            mode = 0o755 if name.removeprefix("stepwatch/") in binaries else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return unfinished.replace(wheel)
