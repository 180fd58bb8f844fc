"""Makes a program need nothing of its host but glibc, and finds out which glibc."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

_GLIBC = re.compile(r"(ld-linux[\w-]*|lib(c|m|dl|rt|pthread|util|resolv))\.so\.\d+")
_OLDEST_GLIBC = 17  # The oldest that pip accepts on every architecture.


def _output(environment: Mapping[str, str], *words: str | Path) -> str:
    if not shutil.which(words[0], path=environment.get("PATH")):
        raise SystemExit(f"{words[0]} is needed to make the package, and is not on PATH")
    return subprocess.check_output(words, env={**environment, "LC_ALL": "C"}, text=True)


def _libraries(program: Path, environment: Mapping[str, str]) -> dict[str, Path]:
    """All that the loader finds for `program`, directly or not, other than glibc."""
    libraries = {}
    for name, place in re.findall(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", _output(environment, "ldd", program), re.M):
        if place == "not found":
            raise SystemExit(f"{program} needs {name}, which was not found")
        if not _GLIBC.fullmatch(Path(name).name):
            libraries[name] = Path(place)
    return libraries


def bundle(binaries: Mapping[str, Path], stage: Path, environment: Mapping[str, str]) -> dict[Path, Path]:
    """Copies each binary to its place in `stage`, and their libraries to lib/. Returns the original of each copy."""
    originals = {stage / place: path for place, path in binaries.items()}
    for binary in binaries.values():
        originals |= {stage / "lib" / name: path for name, path in _libraries(binary, environment).items()}
    for copy, original in originals.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        _output(environment, "strip", "--strip-unneeded", "-o", copy, original)
        copy.chmod(0o755)
        # RPATH, unlike RUNPATH, comes before the LD_LIBRARY_PATH that a cluster's modules set.
        to_libraries = os.path.relpath(stage / "lib", copy.parent)
        _output(environment, "patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{to_libraries}", copy)
    return originals


def platform_tag(binaries: Iterable[Path], environment: Mapping[str, str]) -> str:
    """The manylinux tag of the newest glibc symbol that they use; plain linux if they need more than glibc."""
    paths = list(binaries)
    needs = _output(environment, "readelf", "--wide", "--dynamic", "--version-info", *paths)
    outside = set(re.findall(r"\(NEEDED\).*\[(.+)\]", needs)) - {path.name for path in paths}
    # libgcc defines versions named for glibc too, on lines that have no "Flags" after the name.
    versions = set(re.findall(r"Name: GLIBC_(\S+) +Flags", needs))
    minors = [re.fullmatch(r"2\.(\d+)(\.\d+)?", "2.36" if name == "ABI_DT_RELR" else name) for name in versions]
    if not minors or not all(minors) or not all(map(_GLIBC.fullmatch, outside)):
        return f"linux_{platform.machine()}"
    return f"manylinux_2_{max(_OLDEST_GLIBC, *(int(minor[1]) for minor in minors if minor))}_{platform.machine()}"
