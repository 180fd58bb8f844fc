"""Real trainings on three ranks that hang or die."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from stepwatch._command import find_command


@contextlib.contextmanager
def job(tmp_path, fault, timeout=600, *, wrapped=True, before=()):
    """Under `stepwatch run`, or else with `stepwatch.init` alone."""
    words = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    words += ["--nproc-per-node=3", Path(__file__).with_name("failing_ranks.py"), fault, str(timeout)]
    words = [find_command(), "run", "--name=a", "--", *words] if wrapped else [*words, "runs/a"]
    (tmp_path / "runs").mkdir()
    process = subprocess.Popen([*before, *words], cwd=tmp_path)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(120)


def ask(tmp_path, command):
    return json.loads(
        subprocess.run([find_command(), command, "--json", tmp_path / "runs"], capture_output=True).stdout
    )


def incident_of(tmp_path):
    (incident,) = [found for found in ask(tmp_path, "check")["incidents"] if found["severity"] == "major"]
    return incident


def ending_of(tmp_path, fault, **options):
    """The cause's kind, and the incident."""
    with job(tmp_path, fault, **options) as process:
        assert process.wait(600) != 0
    deadline = time.monotonic() + 30
    while (run := ask(tmp_path, "ls")["runs"][0])["state"] == "live" and time.monotonic() < deadline:
        time.sleep(0.5)
    incident = incident_of(tmp_path)
    assert (run["state"], incident["kind"]) == ("crashed", "crashed")
    assert incident["detail"].startswith(run["cause"]["detail"])
    return run["cause"]["kind"], incident


def without_lines(detail):
    return re.sub(r"failing_ranks.py:\d+ in ", "", detail)


@pytest.mark.parametrize(
    ("fault", "wrapped", "odd"),
    [
        ("loader", True, "is in the data loader (train)"),
        ("collective", True, "waits in barrier (go_wrong)"),
        ("gil", False, "is at go_wrong"),
    ],
)
def test_a_hang(tmp_path, fault, wrapped, odd):
    with job(tmp_path, fault, wrapped=wrapped):
        words = ["timeout", "600", find_command(), "watch", tmp_path / "runs"]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as watch:
            event = next(event for event in map(json.loads, watch.stdout) if event["kind"] == "stalled")
            watch.terminate()
        assert without_lines(event["detail"]) == f"rank 1 {odd}; 2 ranks wait in all_reduce (train)"
        assert [group["ranks"] for group in event["stacks"]] == [[1], [0, 2]]
        assert incident_of(tmp_path)["stacks"] == event["stacks"]
    assert incident_of(tmp_path)["stacks"] == event["stacks"]


def test_a_hang_that_ends_by_a_collectives_timeout(tmp_path):
    kind, incident = ending_of(tmp_path, "collective", timeout=12)
    assert kind == "collective-timeout"
    hang = "it had hung: rank 1 waited in barrier (go_wrong); 2 ranks waited in all_reduce (train)"
    assert without_lines(incident["detail"]).endswith(hang)


@pytest.mark.parametrize(
    ("wrapped", "detail"), [(True, "killed by SIGKILL"), (False, "gone with no word, as when killed by SIGKILL")]
)
def test_one_rank_is_killed(tmp_path, wrapped, detail):
    kind, incident = ending_of(tmp_path, "kill", wrapped=wrapped)
    assert (kind, incident["detail"]) == ("signal", detail + " (rank 1 failed first)")


def test_one_rank_raises(tmp_path):
    kind, incident = ending_of(tmp_path, "exception")
    assert (kind, incident["detail"]) == ("exception", "ValueError: a bad batch (rank 1 failed first)")
    assert incident["stacks"][0]["frames"][-1].endswith(" in go_wrong")


@pytest.fixture
def memory_group():
    """A new cgroup of 1.5 GiB below this process's own; None if none can be made."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    parent = "memory" + groups["memory"] if "memory" in groups else "." + groups.get("", "/")
    group = Path("/sys/fs/cgroup", parent, f"stepwatch-test-{os.getpid()}")
    try:
        group.mkdir()
        (group / ("memory.limit_in_bytes" if "memory" in groups else "memory.max")).write_text(str(3 << 29))
    except OSError:
        yield None
    else:
        yield group
    for _ in range(100):
        with contextlib.suppress(OSError):
            group.rmdir()
        if not group.exists():
            break
        time.sleep(0.2)


def test_one_rank_runs_out_of_memory(tmp_path, memory_group):
    before = ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', memory_group] if memory_group else []
    kind, incident = ending_of(tmp_path, "memory" if memory_group else "address-space", before=before)
    assert kind == "out-of-memory"
    assert incident["detail"].endswith("(rank 1 failed first)")
