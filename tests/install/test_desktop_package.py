"""The .deb of this build, unpacked in a scratch folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


def output(*words, **options):
    return subprocess.check_output(words, text=True, **options)


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    config = Path(os.environ["STEPWATCH_BUILD"], "CPackConfig.cmake")
    # Only dpkg-shlibdeps is left out: it is slow, and stops the real packaging when it fails.
    output("cpack", "--config", config, "-B", folder, "-D", "CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF")
    return next(folder.glob("*.deb"))


@pytest.fixture(scope="module")
def usr(deb):
    output("dpkg-deb", "--extract", deb, deb.parent / "root")
    return deb.parent / "root/usr"


@pytest.fixture(scope="module")
def helps(usr):
    """The help of each subcommand, and under "" the command's own."""
    top = output(usr / "bin/stepwatch", "--help")
    names = re.findall(r"^  (\w+)  ", top.partition("Subcommands:")[2].partition("\n\n")[0], re.M)
    assert {"demo", "record", "plot"} <= set(names)
    return {"": top} | {name: output(usr / "bin/stepwatch", name, "--help") for name in names}


def completions(usr, *words):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _stepwatch "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = usr / "share/bash-completion/completions/stepwatch"
    return set(output("bash", "-c", script, completion, usr / "bin/stepwatch", *words, cwd=usr).split())


def test_the_dependencies_cover_what_the_cmake_package_looks_for(deb, usr):
    depends = re.findall(r"(?:^|, )([^\s,]+)", output("dpkg-deb", "--field", deb, "Depends"))
    files = output("dpkg-query", "--listfiles", *depends)
    config = next(usr.rglob("StepwatchConfig.cmake")).read_text()
    for name in set(re.findall(r"find_dependency\(([\w-]+)", config)) - {"Threads"}:
        # CMake's own module finds ICU, by this header.
        sign = r"/unicode/utypes\.h$" if name == "ICU" else rf"/{name}(Config|-config)\.cmake$"
        assert re.search(sign, files, re.M), name


def test_the_copyright_file_has_the_libraries_that_are_compiled_in(usr):
    text = (usr / "share/doc/stepwatch/copyright").read_text()
    assert "not yet chosen a licence" in text and "Niels Lohmann" in text and "was not found" not in text


def test_run_serves_the_installed_python_package(usr, tmp_path):
    script = "import wandb; print(wandb.__file__)"
    words = [usr / "bin/stepwatch", "run", "--", sys.executable, "-B", "-c", script]
    assert output(*words, cwd=tmp_path).startswith(str(usr.resolve() / "share/stepwatch/python/stepwatch/wandb"))


def test_the_menu_entry_is_valid_and_names_what_is_installed(usr):
    entry = usr / "share/applications/stepwatch.desktop"
    assert output("desktop-file-validate", entry) == ""
    fields = dict(re.findall(r"^(\w+)=(\S+)", entry.read_text(), re.M))
    assert os.access(usr / "bin" / fields["Exec"], os.X_OK)
    assert (usr / f"share/icons/hicolor/scalable/apps/{fields['Icon']}.svg").is_file()


def test_the_man_page_says_all_that_the_help_does(usr, helps):
    roff = output("gzip", "-dc", usr / "share/man/man1/stepwatch.1.gz")
    page = output("groff", "-man", "-Tascii", "-ww", "-P-cbou", input=roff, stderr=subprocess.STDOUT)
    assert "warning:" not in page
    for text in helps.values():
        assert "".join(text.replace("Usage:", "").split()) in "".join(page.split())


def test_completion_offers_every_subcommand_and_option(usr, helps):
    assert completions(usr, "") == set(filter(None, helps)) | {path.name for path in usr.iterdir()}
    for name, text in helps.items():
        options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", text, re.M))
        assert completions(usr, *name.split(), "--") == options and "--help" in options


def test_completion_offers_an_options_values(usr):
    assert completions(usr, "export", "--layout", "s") == {"series", "steps"}
    assert completions(usr, "ls", "--source", "tensorb") == {"tensorboard"}
    assert completions(usr, "record", "runs/a", "--", "python", "--") == set()
