"""Samples of this machine, from real processes. tests/record has the arithmetic, on a made-up /proc."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import stepwatch
from save_folder import SaveFolder, wait_until
from stepwatch._command import find_command

OFTEN = {"STEPWATCH_SYSTEM_INTERVAL": "0.1"}
BALLAST = 64 << 20
AWAIT_SAMPLES = """
import glob, time
def await_samples(pattern):
    while not glob.glob(pattern + "/.stepwatch/system/*.csv"):
        time.sleep(0.02)
"""


def last_samples(folder: Path) -> list[dict[str, str]]:
    """Of each file."""
    samples = []
    for path in sorted(folder.glob(".stepwatch/system/*.csv")):
        lines = [line.split(",") for line in path.read_text().split("\n")[:-1] if not line.startswith("#")]
        if len(lines) > 1 and lines[-1][0] != "time":
            samples.append(dict(zip([line for line in lines if line[0] == "time"][-1], lines[-1], strict=True)))
    return samples


def await_memory(folder: Path, least: int, node: int = 0) -> None:
    name = f"system/node/{node}/memory_bytes"
    wait_until(lambda: any(float(sample.get(name) or 0) > least for sample in last_samples(folder)))


def processes_naming(folder: Path) -> list[str]:
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [path.parent.name] if os.fsencode(folder) in path.read_bytes() else []
    return found


def start(words, **variables):
    return subprocess.Popen(words, stdin=subprocess.PIPE, env=os.environ | OFTEN | variables)


@pytest.mark.parametrize("way", ["run", "record", "pipe", "init"])
def test_every_way_in_samples_the_trainers_children(folder, way):
    child = [sys.executable, "-c", f"import sys; ballast = b'x' * {BALLAST}; sys.stdin.read()"]
    opening = f"import stepwatch; stepwatch.init({str(folder.path)!r}); " if way == "init" else ""
    trainer = [sys.executable, "-c", f"{opening}import subprocess; subprocess.run({child})"]
    words = {
        "run": [find_command(), "run", "--dir", folder.path.parent, "--name", "run", "--", *trainer],
        "record": [find_command(), "record", folder.path, "--", *trainer],
        "pipe": ["sh", "-c", 'to=$1; shift; "$@" | cat | "$0" record "$to"', find_command(), folder.path, *trainer],
        "init": trainer,
    }[way]
    with start(words):
        await_memory(folder.path, BALLAST)
    assert len(last_samples(folder.path)) == 1


def test_each_run_of_a_sweep_is_sampled(project):
    script = """
for name in "ab":
    run = __import__("wandb").init(name=name)
    await_samples(run.folder)
    run.finish()
"""
    project.run(AWAIT_SAMPLES + script, **OFTEN)
    assert [bool(last_samples(folder)) for folder in project.folders()] == [True, True]


def test_a_node_whose_ranks_never_log_is_sampled_until_they_are_killed(folder):
    run = stepwatch.init(folder.path)
    script = f"import stepwatch, sys; run = stepwatch.init({str(folder.path)!r}); sys.stdin.read()"
    job = {"WORLD_SIZE": "4", "MASTER_PORT": str(os.getpid()), "GROUP_RANK": "1"}
    before = processes_naming(folder.path)
    ballast = f"ballast = b'x' * {BALLAST}; "
    with (
        start([sys.executable, "-c", script], RANK="2", LOCAL_RANK="0", **job) as first,
        start([sys.executable, "-c", ballast + script], RANK="3", LOCAL_RANK="1", **job) as second,
    ):
        await_memory(folder.path, BALLAST, node=1)
        first.kill()
        second.kill()
    wait_until(lambda: processes_naming(folder.path) == before)
    assert len(last_samples(folder.path)) == 1
    run.finish()


def test_a_hung_driver_costs_only_the_gpus_samples(folder, tmp_path):
    library = Path(os.environ["STEPWATCH_BIN"]).parents[1] / "mock_nvml/new" if "STEPWATCH_BIN" in os.environ else None
    if not library or not (library / "libnvidia-ml.so.1").exists():
        pytest.skip("the mock library is built with the C++ tests")
    (tmp_path / "0").mkdir()
    for name in ("uuid", "hang"):
        (tmp_path / "0" / name).touch()
    words = [find_command(), "record", folder.path, "--", "cat"]
    with start(words, LD_LIBRARY_PATH=str(library), MOCK_NVML=str(tmp_path)):
        wait_until((tmp_path / "0/asked").exists)
        await_memory(folder.path, 0)
    assert folder.ending() == ("finished", "")
    assert not processes_naming(folder.path)


def test_the_frozen_sample_reads():
    (run,) = SaveFolder(Path(__file__).parents[1] / "data/record/version-1-system").ask("ls", "--json")["runs"]
    assert run["system"]["system/node/0/memory_bytes"] == {"points": 6, "last": 2142208, "min": 2060288, "max": 2142208}
    assert run["system"]["system/gpu/0/power_watts"] == {"points": 4, "last": 412.5, "min": 412.5, "max": 412.5}
    assert "system/gpu/0/ecc_errors" not in run["system"]


def test_a_bad_interval_is_refused(folder, project, monkeypatch):
    _, errors = project.run("", status=2, STEPWATCH_SYSTEM_INTERVAL="often")
    assert "STEPWATCH_SYSTEM_INTERVAL: use a number of seconds from 0.05 to 3600, or off, not 'often'" in errors
    monkeypatch.setenv("STEPWATCH_SYSTEM_INTERVAL", "0")
    with pytest.raises(ValueError, match="STEPWATCH_SYSTEM_INTERVAL: use a number"):
        stepwatch.init(folder.path)


@pytest.fixture
def small_cgroup():
    """The list of processes of a new cgroup of 128 MiB, below this process's own."""
    own = [line.split(":")[2] for line in Path("/proc/self/cgroup").read_text().split() if ":memory:" in line]
    group = Path(f"/sys/fs/cgroup/memory{''.join(own)}/stepwatch-test-{os.getpid()}")
    if not own or not os.environ.get("STEPWATCH_TEST_CGROUP"):
        pytest.skip("set STEPWATCH_TEST_CGROUP=1 to let this make a version 1 memory cgroup")
    group.mkdir()
    for name in ("memory.limit_in_bytes", "memory.memsw.limit_in_bytes"):
        with contextlib.suppress(OSError):
            (group / name).write_text(str(128 << 20))
    yield group / "cgroup.procs"
    wait_until(lambda: not (group / "cgroup.procs").read_text())
    group.rmdir()


@pytest.mark.parametrize("way", ["run", "record", "init", "run and init"])
def test_a_kill_for_memory_is_the_reason(folder, small_cgroup, way):
    opening = f"import stepwatch; stepwatch.init({str(folder.path)!r}).log({{'loss': 1}}); " if "init" in way else ""
    trainer = [sys.executable, "-c", f"{opening}import sys; sys.stdin.read(); b'x' * (1 << 30)"]
    wrapper = {
        "run": [find_command(), "run", "--dir", folder.path.parent, "--name", "run", "--"],
        "record": [find_command(), "record", folder.path, "--"],
        "init": [],
    }[way.split()[0]]
    with start(["sh", "-c", 'echo $$ > "$0" && exec "$@"', small_cgroup, *wrapper, *trainer]) as job:
        await_memory(folder.path, 0)
        wait_until(lambda: "init" not in way or folder.steps())
    assert job.returncode == -signal.SIGKILL
    how, reason = folder.ending()
    assert how == "crashed"
    assert reason.startswith("out of memory: the kernel killed a process at the job's limit of 128 MiB; ")
