"""Gathers the notices of the libraries in a package from whoever packaged them: conda-forge or the distribution."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

_OWN_TERMS = """\
Stepwatch

The owner of Stepwatch has not yet chosen a licence for it, and this file grants none.
The window uses Qt Charts, which is under the GPL, version 3, or a commercial licence.

The notices of the libraries in this package follow.
"""

# Code from these is compiled into the programs.
_HEADERS = """
    CLI/CLI.hpp cereal/cereal.hpp cminpack-1/cminpack.h fast_float/fast_float.h fmt/format.h nlohmann/json.hpp
    protozero/pbf_reader.hpp simdjson.h tao/pegtl.hpp tl/expected.hpp
"""


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _conda_notices(files: set[Path], prefix: Path) -> tuple[dict[str, str], set[Path]]:
    """By package; and the files for which none of them has a text."""
    notices = {}
    rest = set(files)
    packages = [json.loads(_text_of(record)) for record in prefix.glob("conda-meta/*.json")]
    for package in packages:
        if owned := files & {prefix / name for name in package["files"]}:
            # One source may make several packages, of which only some have its texts.
            kin = [other for other in packages if all(other.get(key) == package[key] for key in ("version", "license"))]
            folders = [Path(one["extracted_package_dir"], top, "licenses") for one in kin for top in ("info", "share")]
            texts = sorted({_text_of(text) for folder in folders for text in folder.rglob("*") if text.is_file()})
            rest -= owned if texts else set()
            notices[f"{package['name']} {package['version']}"] = "\n\n".join([f"Licence: {package['license']}", *texts])
    return notices, rest


def _debian_owner(file: Path) -> str | None:
    if not shutil.which("dpkg-query"):
        return None
    # dpkg may know a file by its place from before /lib became a link into /usr.
    places = [str(file.resolve()), str(file), str(file.resolve()).removeprefix("/usr")]
    found = subprocess.run(["dpkg-query", "--search", *places], capture_output=True, text=True).stdout
    return found.partition(":")[0] or None


def _debian_notices(files: Iterable[Path]) -> dict[str, str]:
    notices = {}
    for file in files:
        owner = _debian_owner(file)
        if owner and (terms := Path("/usr/share/doc", owner, "copyright")).is_file():
            notices[owner] = _text_of(terms)
            for name in re.findall(r"/usr/share/common-licenses/([\w.+-]*\w)", notices[owner]):
                if (common := Path("/usr/share/common-licenses", name)).is_file():
                    notices[str(common)] = _text_of(common)
        else:
            print(f"No notice was found for {file}; add it before you pass this package on.", file=sys.stderr)
            notices[file.name] = "Its notice was not found where this package was built."
    return notices


def _system_namesake(file: Path, prefix: Path) -> Path:
    """The system's copy has the notice where conda-forge's has none, or where the headers were borrowed."""
    if prefix == Path("/usr") or not file.is_relative_to(prefix):
        return file
    libraries = Path("/usr/lib/x86_64-linux-gnu").glob(file.name.partition(".so")[0] + ".so.*")
    return next(libraries, "/usr" / file.relative_to(prefix))


def notices_for(libraries: Iterable[Path], prefix: Path) -> str:
    """For those files, and for the headers below `prefix` that every package has compiled in."""
    prefix = prefix.resolve()
    headers = {prefix / "include" / header for header in _HEADERS.split()}
    notices, rest = _conda_notices({library.resolve() for library in libraries} | headers, prefix)
    notices |= _debian_notices(_system_namesake(file, prefix) for file in rest)
    return _OWN_TERMS + "".join(f"\n\n==== {name} ====\n\n{text}" for name, text in sorted(notices.items()))


if __name__ == "__main__":
    Path(sys.argv[1]).parent.mkdir(parents=True, exist_ok=True)
    Path(sys.argv[1]).write_text(notices_for([], Path("/usr")), encoding="utf-8")
