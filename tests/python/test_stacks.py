"""What ranks leave when they hang or fail, with no torch."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest
from save_folder import wait_until
from stepwatch._command import find_command

# Shortens the monitor's patience, and returns once the rank has its file.
OPENING = """
import ctypes, faulthandler, glob, os, signal, sys, time
import stepwatch
from stepwatch import _rank_dumps, _rank_monitor
_rank_monitor.LEAST_PAUSE_SECONDS = _rank_monitor._POLL_SECONDS = 0.2
_rank_dumps._TICK_SECONDS = 0.2
rank = int(os.environ.get("RANK", 0))
run = stepwatch.init("run", provenance=False)
if rank == 0:
    run.log({"loss": 1}, 1)
while not _rank_monitor._monitor._live_launch:
    time.sleep(0.02)
"""


@pytest.fixture
def start(tmp_path):
    processes = []

    def start_rank(script, rank=0, ranks=1, before=""):
        (tmp_path / f"train{rank}.py").write_text(before + OPENING + textwrap.dedent(script))
        environment = {**os.environ, "RANK": str(rank), "WORLD_SIZE": str(ranks)}
        pipe = subprocess.PIPE
        words = [sys.executable, f"train{rank}.py"]
        processes.append(
            subprocess.Popen(words, cwd=tmp_path, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        )
        return processes[-1]

    yield start_rank
    for process in processes:
        process.kill()
        process.communicate()


def texts(path):
    found = []
    for file in sorted(path.glob("**/.stepwatch/stacks/launch-*")):
        try:
            found.append(file.read_text())
        except FileNotFoundError:
            continue
    return found


def incident_in(path):
    incidents = json.loads(subprocess.run([find_command(), "check", "--json", path], capture_output=True).stdout)
    return next((found for found in incidents["incidents"] if found["kind"] == "crashed"), None)


def test_a_slow_rank_is_not_disturbed_and_leaves_nothing(start, tmp_path):
    process = start("""
        def wait_for_data(secret="hunter2"):
            # A signal would end this read early.
            assert ctypes.CDLL(None).read(0, ctypes.create_string_buffer(1), 1) == 1
        wait_for_data()
        while "Stalled" in open(glob.glob("run/.stepwatch/stacks/*")[0]).read():
            run.log({"loss": 1})
            time.sleep(0.02)
    """)
    wait_until(lambda: "in wait_for_data" in "".join(texts(tmp_path)))
    assert "hunter2" not in texts(tmp_path)[0]
    assert process.communicate("x") == ("", "")
    assert process.returncode == 0
    assert not (tmp_path / "run/.stepwatch/stacks").exists()


def test_a_call_that_holds_the_gil_leaves_its_stack_until_it_returns(start, tmp_path):
    process = start("""
        def hold_the_gil():
            ctypes.PyDLL(None).read(0, ctypes.create_string_buffer(1), 1)
        hold_the_gil()
        input()
    """)
    wait_until(lambda: "in hold_the_gil" in "".join(texts(tmp_path)).partition("Current thread")[2])
    process.stdin.write("x")
    process.stdin.flush()
    wait_until(lambda: "in hold_the_gil" not in "".join(texts(tmp_path)))
    assert process.communicate("\n") == ("", "")


def test_a_forked_child_exits_and_is_no_rank(start, tmp_path):
    process = start("""
        if os.fork() == 0:
            raise ValueError("the child's")
        os.wait()
        print(*(open(name).read() for name in glob.glob("run/.stepwatch/stacks/*")))
    """)
    output, _ = process.communicate(timeout=120)
    assert (output.count("stepwatch.rank"), "ValueError" in output) == (1, False)


def test_the_stacks_of_a_rank_that_was_suspended_are_not_read_while_it_runs(start, tmp_path):
    process = start("""
        # A dump would go here, and could crash the rank.
        faulthandler.register(signal.SIGURG, sys.stdout)
        print(flush=True)
        input()
    """)
    process.stdout.readline()
    process.send_signal(signal.SIGSTOP)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(3)
    process.send_signal(signal.SIGCONT)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.5)
    assert (process.communicate("\n"), process.returncode) == (("", ""), 0)


def test_a_program_that_closes_all_descriptors_keeps_its_files_clean(start, tmp_path):
    process = start("""
        os.closerange(3, 4096)
        files = [open(f"own{number}", "w") for number in range(40)]
        os.kill(os.getpid(), signal.SIGTERM)
    """)
    assert process.wait() == -signal.SIGTERM
    assert {file.read_text() for file in tmp_path.glob("own*")} == {""}


def test_the_programs_own_faulthandler_works(start):
    process = start(
        """
        faulthandler.dump_traceback_later(1, file=sys.stdout)
        input()
        ctypes.string_at(0)
        """,
        before="import faulthandler; faulthandler.enable()",
    )
    assert process.stdout.readline().startswith("Timeout (")
    assert "Segmentation fault" in process.communicate("\n")[1]


@pytest.mark.parametrize(
    ("fault", "detail", "has_traceback"),
    [
        ("raise ValueError('api_key=sk-abcdef123456')", "ValueError: api_key=[redacted]", True),
        ("try: 1 / 0\n    except Exception: sys.exit(1)", "ZeroDivisionError: division by zero", True),
        ("ctypes.string_at(0)", "killed by SIGSEGV", True),
        ("os.kill(os.getpid(), signal.SIGKILL)", "gone with no word, as when killed by SIGKILL", False),
    ],
)
def test_the_rank_that_failed_first_is_named(start, tmp_path, fault, detail, has_traceback):
    first = start("input(); raise RuntimeError('[gloo] Connection closed by peer')", 0, 3)
    last = start("print(flush=True); input()", 2, 3)
    start(f"def fail():\n    {fault}\nfail()", 1, 3).wait()
    last.stdout.readline()
    last.terminate()
    assert last.wait() == -signal.SIGTERM
    first.communicate("\n")
    incident = incident_in(tmp_path / "run")
    assert incident["detail"] == detail + " (rank 1 failed first)"
    assert ("in fail" in str(incident.get("stacks"))) == has_traceback
    assert "abcdef" not in "".join(texts(tmp_path))


def test_a_later_launch_does_not_get_an_earlier_failure(start, tmp_path):
    start("raise ValueError('early')").wait()
    assert incident_in(tmp_path / "run")["stacks"]
    start("run.finish(3)").wait()
    assert incident_in(tmp_path / "run").keys().isdisjoint({"stacks"})


def test_under_the_wrapper_a_rank_that_never_logs_reports_and_its_child_does_not(project):
    script = """
        import glob, subprocess, sys, time
        while not glob.glob("runs/*/.stepwatch/stacks/*"):
            time.sleep(0.02)
        subprocess.run([sys.executable, "-c", "raise KeyError(1)"])
        raise ValueError("the rank's")
    """
    project.run(script, status=1)
    (text,) = texts(project.path)
    assert text.endswith("ValueError: the rank's\n")
    assert incident_in(project.path)["stacks"] == [{"ranks": [0], "frames": ["train.py:6 in <module>"]}]


def test_a_probe_that_failed_before_training_is_not_the_cause(project):
    script = """
        import glob, os, subprocess, sys, time
        import stepwatch.wandb as wandb
        if len(sys.argv) == 1:
            while not glob.glob("runs/*/.stepwatch/stacks/*"): time.sleep(0.02)
            subprocess.run([sys.executable, "-c", "import absent"], env={**os.environ, "STEPWATCH_MONITORED_RANK": ""})
            os.execv(sys.executable, [sys.executable, sys.argv[0], "again"])
        wandb.init()
        while "ModuleNotFound" in "".join(os.popen("cat runs/*/.stepwatch/stacks/* 2>/dev/null")):
            time.sleep(0.02)
        raise ValueError("the trainer's")
    """
    project.run(script, status=1)
    assert incident_in(project.path)["stacks"] == [{"ranks": [0], "frames": ["train.py:11 in <module>"]}]


@pytest.mark.parametrize(("setting", "is_taken"), [("", True), ("off", False)])
def test_faulthandler_can_be_left_alone(start, setting, is_taken):
    before = f"import os; os.environ['STEPWATCH_FAULTHANDLER'] = {setting!r}\n"
    process = start("print(faulthandler.is_enabled(), faulthandler.unregister(signal.SIGURG))", before=before)
    assert process.communicate()[0].split() == [str(is_taken)] * 2
