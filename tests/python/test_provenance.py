"""What a launch records of its command, code and packages, as real scripts start it."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
import stepwatch
from save_folder import SaveFolder, wait_until
from stepwatch._command import find_command

OPENS_A_RUN = "import stepwatch\nstepwatch.init('runs/a').log({'loss': 1})\n"


def git(*words):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout.strip()


def python(*words):
    subprocess.run([sys.executable, *words], check=True)


def record(*words):
    subprocess.run([find_command(), "record", *words], check=True, stdin=subprocess.DEVNULL)


def provenance(path, launch=1):
    events = SaveFolder(path).events("provenance", launch)
    found = {key: value for event in events for key, value in event.items()}
    return found | {
        key: Path(path, ".stepwatch", found[key]).read_text() for key in ("patch", "packages") if key in found
    }


@pytest.fixture
def project(folder, tmp_path, monkeypatch):
    """A repository with one commit, as the working folder."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PYTHONPATH", str(Path(stepwatch.__file__).parents[1].resolve()))
    path = tmp_path.resolve() / "project"
    path.mkdir()
    monkeypatch.chdir(path)
    Path("model.py").write_text("width = 1\n")
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "First")
    return path


@pytest.fixture
def fake_git(project, tmp_path, monkeypatch):
    def install(body):
        (tmp_path / "git").write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "git").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    return install


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def test_a_script_that_ends_at_once_has_all_its_provenance(project, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "77")
    monkeypatch.setenv("UNRELATED", "not-to-be-kept")
    Path("train.py").write_text(OPENS_A_RUN)
    python("-u", "train.py", "--token", "abcdefg", "--lr=1")
    found = provenance("runs/a")
    assert found["command"] == [sys.executable, "-u", "train.py", "--token", "[redacted]", "--lr=1"]
    assert found["cwd"] == found["repository"] == str(project)
    assert (found["host"], found["slurm_job"], found["python"]) == (platform.node(), "77", platform.python_version())
    assert (found["commit"], found["branch"], found["dirty"]) == (git("rev-parse", "HEAD"), "main", True)
    assert "+++ b/train.py" in found["patch"]
    assert f"pytest=={pytest.__version__}\n" in found["packages"]
    assert "left_out" not in found
    assert not [path for path in Path("runs").rglob("*") if path.is_file() and b"not-to-be-kept" in path.read_bytes()]


@pytest.mark.parametrize("words", [["train.py"], ["-m", "train"]])
def test_the_repository_is_the_scripts_wherever_it_runs(project, monkeypatch, words):
    Path("train.py").write_text(OPENS_A_RUN)
    monkeypatch.chdir(project.parent)
    monkeypatch.setenv("PYTHONPATH", f"{project}:{os.environ['PYTHONPATH']}")
    python(*[word.replace("train.py", "project/train.py") for word in words])
    assert provenance("runs/a")["repository"] == str(project)


def test_without_a_script_the_repository_is_the_working_folders(project):
    python("-c", OPENS_A_RUN)
    found = provenance("runs/a")
    assert (found["commit"], found["dirty"], "patch" in found) == (git("rev-parse", "HEAD"), False, False)


@pytest.mark.parametrize(
    "command", [[sys.executable, "train.py"], ["../launcher", "train.py"], ["../long", "train.py"]]
)
def test_record_asks_the_commands_own_interpreter(project, monkeypatch, command):
    for folder, version in (("first", "2.0"), ("second", "1.0")):
        (info := project.parent / folder / f"my_lib-{version}.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: My.Lib\nVersion: {version}\n")
    (project.parent / "second/old.egg-info").write_text("Name: old\nVersion: 0.1\n")
    monkeypatch.setenv("PYTHONPATH", f"{project.parent}/first:{project.parent}/second")
    Path("../launcher").write_text(f"#!{sys.executable}\n")
    Path("../long").write_text(f"#!/bin/sh\n'''exec' {sys.executable} $0\n' '''\n")
    for launcher in ("../launcher", "../long"):
        Path(launcher).chmod(0o755)
    Path("train.py").write_text("print('step: 1 | loss: 1')\n")
    record("runs/a", "--", *command)
    found = provenance("runs/a")
    assert (found["command"], found["python"]) == (command, platform.python_version())
    assert [line for line in found["packages"].split() if line.startswith(("My", "old="))] == [
        "My.Lib==2.0",
        "old==0.1",
    ]
    assert "+++ b/train.py" in found["patch"]


def test_standard_input_has_code_but_no_command(project):
    record("runs/a")
    found = provenance("runs/a")
    assert (found["commit"], "command" in found) == (git("rev-parse", "HEAD"), False)


def test_no_git_runs_when_it_is_off_or_the_rank_does_not_record(fake_git, monkeypatch):
    fake_git("touch git-ran")
    record("runs/a", "--no-provenance")
    record("runs/b", "--rank=1")
    stepwatch.init("runs/c", provenance=False).finish()
    python("-c", "import stepwatch.wandb as wandb; wandb.init(dir='w', settings={'disable_git': True})")
    monkeypatch.setenv("STEPWATCH_PROVENANCE", "off")
    stepwatch.init("runs/d").finish()
    record("runs/e")
    assert [provenance(f"runs/{name}") for name in "abcde"] == [{}] * 5
    assert not Path("git-ran").exists()


def test_later_runs_of_a_process_have_the_code_of_the_first(project):
    Path("sweep.py").write_text(
        "import stepwatch\n"
        "for trial in range(6):\n"
        "    stepwatch.init(f'runs/{trial}').finish()\n"
        "    open('model.py', 'w').write('width = 2')\n"
    )
    python("sweep.py")
    first, last = provenance("runs/0"), provenance("runs/5")
    assert first["patch"] == last["patch"]
    assert "+++ b/model.py" not in last["patch"]
    assert first["started"] < last["started"]


def test_a_launcher_gives_its_command_start_and_code(project, monkeypatch):
    Path("train.py").write_text(OPENS_A_RUN)
    told = '{"started": 1700000000.5, "code_time": 1700000000.5, "command": ["sweep"], "code_folders": ["runs/all"]}'
    monkeypatch.setenv("STEPWATCH_PROVENANCE", told)
    record("runs/all")
    Path("model.py").write_text("width = 2\n")
    python("train.py")
    found = provenance("runs/a")
    assert (found["started"], found["command"]) == (1700000000.5, ["sweep"])
    assert found["patch"] == provenance("runs/all")["patch"]
    assert found["python"] == platform.python_version()


def test_a_restarted_recorder_goes_on_with_the_launch(project):
    Path("train.py").write_text(
        "import pathlib, time, stepwatch\n"
        "run = stepwatch.init('runs/a')\n"
        "while not list(pathlib.Path('runs/a').glob('.stepwatch/packages/*.json')) or not list(\n"
        "        pathlib.Path('runs/a').glob('.stepwatch/code/*.json')): time.sleep(0.01)\n"
        "open('model.py', 'w').write('width = 2')\n"
        "run._recorder._process.kill()\n"
        "while not pathlib.Path('runs/a/.stepwatch/launch-2.jsonl').exists(): time.sleep(0.01)\n"
    )
    python("train.py")
    second = provenance("runs/a", 2)
    assert [path.name for path in Path("runs/a/.stepwatch/code").glob("*.json")] == [f"at-{second['started']:.6f}.json"]
    assert "+++ b/train.py" in second["patch"]
    assert "+++ b/model.py" not in second["patch"]


def test_a_hung_git_costs_only_the_code_and_is_ended(fake_git):
    fake_git("sleep 600 & echo $! > sleeper; wait")
    Path("train.py").write_text(OPENS_A_RUN)
    python("train.py")
    found = provenance("runs/a")
    assert found["left_out"] == ["The code is missing or incomplete: git had not answered when the run ended."]
    assert "packages" in found
    assert SaveFolder("runs/a").steps() == [0]
    wait_until(lambda: is_gone(int(Path("sleeper").read_text())))


def test_a_killed_recorder_leaves_no_git_behind(fake_git):
    fake_git("echo $$ > next; mv next sleeper; exec sleep 600")
    with subprocess.Popen([find_command(), "record", "runs/a"], stdin=subprocess.PIPE) as recorder:
        wait_until(Path("sleeper").exists)
        recorder.kill()
    wait_until(lambda: is_gone(int(Path("sleeper").read_text())))


@pytest.mark.parametrize(
    ("body", "cause"),
    [("exit 127", "git is not installed"), ("echo 'fatal: detected dubious ownership' >&2; exit 128", "dubious")],
)
def test_a_git_that_fails_is_named(fake_git, body, cause):
    fake_git(body)
    Path("train.py").write_text(OPENS_A_RUN)
    python("train.py")
    found = provenance("runs/a")
    assert cause in found["left_out"][0]
    assert not {"commit", "dirty", "patch"} & found.keys()
