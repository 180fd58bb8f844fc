"""Trainers that die, recorders that die or hang, and folders that cannot be written."""

import fcntl
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import stepwatch
from save_folder import SaveFolder, wait_until
from stepwatch import _recorder
from stepwatch._command import find_command

OPENING = "import os, signal, sys, stepwatch\nrun = stepwatch.init(sys.argv[1])\nrun.log({'a': 1}, 1)\n"


def trainer(folder, code, **options):
    command = [sys.executable, "-c", code, folder.path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(
    "code, ending",
    [
        ("pass", ("finished", "")),
        ("1 / 0", ("crashed", "ZeroDivisionError: division by zero")),
        ("raise KeyboardInterrupt", ("stopped", "interrupted")),
        ("run.finish(exit_code=2)", ("crashed", "exit status 2")),
        ("sys.exit(1)", ("crashed", "exit status 1")),
        ("exit('no data')", ("crashed", "SystemExit: no data")),
        ("sys.exit(0)", ("finished", "")),
        ("def main(): sys.exit(3)\ntry: main()\nfinally: print()", ("crashed", "exit status 3")),
        ("try: sys.exit(1)\nexcept SystemExit: pass", ("finished", "")),
        ("import threading; threading.Thread(target=sys.exit, args=[1]).start()", ("finished", "")),
        ("signal.signal(15, lambda *_: sys.exit(143)); os.kill(os.getpid(), 15)", ("stopped", "exit status 143")),
        ("run.update(total_steps=9)", ("stopped", "it closed after step 1 of 9")),
        ("run.update(total_steps=9); raise SystemExit(1)", ("stopped", "it closed after step 1 of 9")),
        ("run.update(total_steps=9)\nwith run: sys.exit()", ("stopped", "it closed after step 1 of 9")),
        ("run.update(total_steps=9); run.finish()", ("finished", "")),
        ("run.update(total_steps=2)", ("finished", "")),
        ("with run: sys.exit(0)", ("finished", "")),
        ("with run: sys.exit(143)", ("stopped", "exit status 143")),
        ("with run: raise MemoryError", ("crashed", "MemoryError")),
        ("if os.fork() == 0: run.log({'b': 1}, 2); sys.exit()\nos.wait(); run.finish(3)", ("crashed", "exit status 3")),
    ],
)
def test_how_a_trainer_ends_is_recorded(folder, code, ending):
    trainer(folder, OPENING + code).communicate()
    assert (folder.ending(), folder.read("metrics.json")) == (ending, {"a": 1})


def test_the_status_that_main_returns_is_seen(folder):
    code = "import sys, stepwatch\ndef main():\n stepwatch.init(sys.argv[1])\n return 2\nsys.exit(main())"
    assert trainer(folder, code).wait() == 2
    assert folder.ending() == ("crashed", "exit status 2")


def test_an_unfinished_run_fails_the_check(folder):
    trainer(folder, OPENING + "run.update(total_steps=9)").communicate()
    checked = subprocess.run([find_command(), "check", folder.path], capture_output=True, text=True)
    assert checked.returncode == 3 and "unfinished" in checked.stdout


@pytest.mark.parametrize("code, how", [("pass", "finished"), ("1 / 0", "crashed"), ("sys.exit(1)", "crashed")])
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_run_in_a_child_of_multiprocessing_is_closed(folder, method, code, how):
    start = (
        f"import multiprocessing as m\nm.get_context({method!r}).Process(target=exec, args=[{OPENING + code!r}, {{}}])"
    )
    trainer(folder, start + ".start()").communicate()
    assert folder.ending()[0] == how


def test_sigkill_loses_no_step_even_with_a_worker_left_behind(folder):
    code = """
if os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
for step in range(2, 1001):
    run.log({f'm{i}': step / 7 for i in range(25)}, step)
os.kill(os.getpid(), signal.SIGKILL)
"""
    with trainer(folder, OPENING + code) as process:
        assert process.wait() == -signal.SIGKILL
        assert folder.ending()[0] == "crashed"
    assert folder.steps() == list(range(1, 1001))
    assert folder.read("metrics.json")["m24"] == 1000 / 7
    assert folder.ask("ls", "--json")["runs"][0]["state"] == "crashed"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_recorder_outlives_a_signal_to_the_whole_job(folder, number):
    code = f"""
signal.pthread_sigmask(signal.SIG_BLOCK, [{number.value}])
signal.signal({number.value}, lambda *_: None)
print(run._recorder._process.pid, flush=True)
sys.stdin.read()
run.log({{'a': 2}}, 2)
"""
    with trainer(folder, OPENING + code, start_new_session=True) as process:
        recorder = int(process.stdout.readline())
        wait_until(folder.steps)
        os.killpg(process.pid, number)
        os.kill(recorder, number)
    assert (folder.steps(), folder.ending(), folder.launches()) == ([1, 2], ("finished", ""), 1)


def frozen_recorder(folder, run):
    """Stops the recorder once it has written step 0."""
    run.log({"a": 0}, 0)
    wait_until(folder.steps)
    process = run._recorder._process
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOWAIT)
    return process


def test_the_pipe_holds_a_mebibyte(folder):
    allowed = int(Path("/proc/sys/fs/pipe-max-size").read_text())
    if allowed < 1 << 20:
        pytest.skip("the system allows no such pipe")
    with stepwatch.init(folder.path) as run:
        assert fcntl.fcntl(run._recorder._write_end, fcntl.F_GETPIPE_SZ) == 1 << 20


@pytest.mark.parametrize("at_finish", [False, True])
def test_a_dead_recorder_is_replaced_and_given_what_it_had_not_read(folder, caplog, at_finish):
    with stepwatch.init(folder.path, {"lr": 1}, resume_step=0) as run:
        process = frozen_recorder(folder, run)
        for step in range(1, 600):
            run.log({"a" * 3000: step}, step)
        process.kill()
        if not at_finish:
            wait_until(lambda: folder.steps(2))
    assert folder.steps(2) == list(range(1, 600))
    assert (folder.declared("config", 2), folder.declared("resume_step", 2)) == ({"lr": 1}, None)
    assert (folder.ending(2)[0], run.dropped) == ("finished", 0)
    assert "being restarted" in caplog.text


def test_a_hung_recorder_costs_bounded_memory_and_drops_are_counted(folder, caplog, monkeypatch):
    monkeypatch.setattr(_recorder, "BACKLOG_BYTES", 100_000)
    with stepwatch.init(folder.path) as run:
        process = frozen_recorder(folder, run)
        for step in range(1, 1000):
            run.log({"a" * 3000: step}, step)
        held = len(run._recorder._backlog)
        process.send_signal(signal.SIGCONT)
    assert held < 104_000
    assert 0 < run.dropped == 1000 - len(folder.steps()) == folder.status()["dropped"]
    assert caplog.text.count("not keeping up") == 1 and f"{run.dropped} records were dropped" in caplog.text


def test_finish_gives_up_on_a_hung_recorder_which_can_still_finish(folder, caplog, monkeypatch):
    monkeypatch.setattr(_recorder, "PATIENCE_SECONDS", 0.05)
    run = stepwatch.init(folder.path)
    process = frozen_recorder(folder, run)
    run.finish()
    process.send_signal(signal.SIGCONT)
    assert "does not answer" in caplog.text
    assert folder.ending()[0] == "finished"


@pytest.mark.parametrize("fault", ["exit 9", "rm $0; exit 9"], ids=["it keeps dying", "it is removed"])
def test_a_recorder_that_cannot_be_kept_alive_does_not_stop_training(folder, tmp_path, use_command, caplog, fault):
    command = tmp_path / "stepwatch"
    command.write_text(f'#!/bin/sh\ncase "$*" in *--rank=1) exit 0;; esac\n{fault}\n')
    command.chmod(0o755)
    use_command(command)
    with stepwatch.init(folder.path) as run:
        for step in range(10):
            run.log({"a": step})
    assert run.dropped == 10 and "10 records were dropped" in caplog.text


def test_a_folder_that_cannot_be_written_is_a_warning(folder, capfd, caplog):
    folder.path.write_text("a file")
    with stepwatch.init(folder.path / "run") as run:
        run.log({"a": 1})
    assert str(folder.path) in capfd.readouterr().err
    assert "restarted" not in caplog.text


def test_what_a_full_disk_never_took_is_in_dropped(folder):
    code = """
import resource, sys, stepwatch
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
with stepwatch.init(sys.argv[1]) as run:
    for step in range(300):
        run.log({"a": step})
print(run.dropped)
"""
    output, errors = trainer(folder, code, stderr=subprocess.PIPE).communicate()
    lost = 300 - len(folder.steps())
    assert int(output) == folder.status()["dropped"] == lost > 200
    assert f"{lost} records were dropped" in errors


def test_a_second_trainer_learns_its_folder_and_keeps_it_through_a_restart(folder, capfd):
    with trainer(folder, OPENING + "sys.stdin.read()"):
        wait_until(folder.steps)
        aside = SaveFolder(folder.path / "concurrent-2")
        with stepwatch.init(folder.path) as second:
            wait_until(lambda: second.folder == str(aside.path))
            frozen_recorder(aside, second).kill()
            second.log({"a": 5}, 5)
    assert (aside.steps(1), aside.steps(2), folder.launches()) == ([0], [5], 1)
    assert capfd.readouterr().err.count("another trainer") == 1


def test_a_long_list_of_data_paths_costs_no_step(folder):
    paths = [f"/data/{'shards/' * 50}part-{number}.npy" for number in range(200_000)]
    with stepwatch.init(folder.path, data_paths=paths) as run:
        for step in range(100):
            run.log({"a": step})
        run.log_checkpoint(99)
    assert (folder.steps(), run.dropped) == (list(range(100)), 0)
    assert (folder.path / "step99/data_paths.txt").read_text().split("\n") == paths


def test_a_signal_handler_can_finish_in_the_middle_of_a_log(folder, caplog):
    run = stepwatch.init(folder.path)
    with run._recorder._lock:
        run.log({"a": 1})
        run.finish()
        assert folder.read("metrics.json") == {"a": 1}
    assert not caplog.text
