import collections
import json
import os
import pickle
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import stepwatch
from save_folder import SaveFolder, wait_until
from stepwatch._command import find_command

KNOBS = {"lr_scale": (1.0, 0.0, 2.0)}
KILLS = int(os.environ.get("STEPWATCH_KILLS", "10"))
OBEYING_TRAINER = """
import os, sys, time, stepwatch
obeyed = os.open(sys.argv[1] + ".obeyed", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
run = stepwatch.init(sys.argv[1], actions=[f"a{number}" for number in range(60)])
while True:
    for action in run.poll(1):
        os.write(obeyed, action.encode() + b" ")
    time.sleep(0.002)
"""


def take(run, step, count=1):
    taken = []
    wait_until(lambda: taken.extend(run.poll(step)) or len(taken) >= count)
    return taken


def test_actions_come_in_order_and_knobs_change_only_in_poll(folder):
    with stepwatch.init(folder.path, actions=["checkpoint", "stop"], knobs=KNOBS) as run:
        run.log({"loss": 1}, 1)
        folder.await_declaration()
        for command in ("lr_scale=0.5", "stop", "checkpoint"):
            assert folder.send(command) == {"state": "pending", "step": None, "reason": "", "exit": 0}
        wait_until(lambda: len(folder.commands()) == 3)
        assert run.knobs["lr_scale"] == 1
        assert (take(run, 2, count=2), run.knobs["lr_scale"], run.poll(3)) == (["stop", "checkpoint"], 0.5, [])
        run.log({"loss": 1}, 2)
        run.done("checkpoint", OSError("no room"))
        run.done("stop")
    assert [(c["state"], c["step"], c["reason"]) for c in folder.commands()] == [
        ("delivered", 2, ""),
        ("done", 2, ""),
        ("refused", 2, "no room"),
    ]
    assert folder.curves()["knobs/lr_scale"] == {1: 1, 2: 0.5}


def test_send_waits_for_delivery_and_says_why_not(folder):
    with stepwatch.init(folder.path, actions=["stop"], knobs=KNOBS) as run, ThreadPoolExecutor() as pool:
        folder.await_declaration()
        for command, reason in (("lr_scale=3", "0 to 2"), ("lr_scale=nan", "0 to 2"), ("evaluate", "it takes stop")):
            answer = folder.send(command)
            assert (answer["state"], answer["exit"]) == ("refused", 3) and reason in answer["reason"]
        assert folder.send("lr_scale=1", "--wait", "0.1")["exit"] == 3
        answer = pool.submit(folder.send, "stop", "--wait", "100")
        take(run, 9)
        assert answer.result() == {"state": "delivered", "step": 9, "reason": "", "exit": 0}
        folder.send("stop")
    assert folder.commands()[-1]["state"] == "expired"
    assert folder.send("stop")["reason"] == "the run has ended"


def test_one_mistyped_run_stops_the_command_to_all(folder):
    with stepwatch.init(folder.path, actions=["stop"]):
        folder.await_declaration()
        done = subprocess.run([find_command(), "send", folder.path, folder.path / "no", "stop"], capture_output=True)
    assert (done.returncode, folder.commands()) == (1, [])


@pytest.mark.parametrize(
    "options",
    [
        {"actions": "stop"},
        {"actions": ["a b"]},
        {"actions": ["a", "a"]},
        {"knobs": {"a": 1}},
        {"knobs": {"a": (3, 0, 2)}},
    ],
)
def test_a_bad_declaration_is_refused_by_name(folder, options):
    with pytest.raises((TypeError, ValueError), match=f"^{next(iter(options))}"):
        stepwatch.init(folder.path, **options)


def test_a_plain_loop_keeps_its_knobs_in_a_checkpoint(folder):
    with stepwatch.init(folder.path, knobs=KNOBS) as run:
        run.knobs["lr_scale"] = 0.25
        saved = pickle.dumps(run.knobs)
    with stepwatch.init(folder.path, knobs=KNOBS, resume_step=1) as run:
        run.knobs.update(pickle.loads(saved))
        run.log({"loss": 1}, 2)
    assert (b"stepwatch" in saved, folder.curves()["knobs/lr_scale"]) == (False, {2: 0.25})


def test_a_new_recorder_takes_commands_and_knows_the_knobs(folder):
    with stepwatch.init(folder.path, actions=["stop"], knobs=KNOBS) as run:
        folder.await_declaration()
        folder.send("lr_scale=0.5")
        wait_until(lambda: run.poll(1) or run.knobs["lr_scale"] == 0.5)
        launch = folder.status()["steering"]["launch"]
        os.kill(folder.read(".stepwatch/recorder.lock")["pid"], signal.SIGKILL)
        wait_until(lambda: run.poll(2) or folder.status().get("steering", {}).get("launch", launch) != launch)
        assert folder.status()["steering"]["knobs"][0]["value"] == 0.5
        folder.send("stop")
        assert take(run, 3) == ["stop"]


@pytest.mark.parametrize("seed", range(KILLS // 10))
def test_no_kill_has_a_command_obeyed_twice(tmp_path, seed):
    folder, chance, trainer, launch = SaveFolder(tmp_path / "run"), random.Random(seed), None, None
    for turn in range(10):
        trainer = trainer or subprocess.Popen([sys.executable, "-c", OBEYING_TRAINER, folder.path])
        wait_until(lambda old=launch: folder.status().get("steering", {}).get("launch", old) != old)
        launch = folder.status()["steering"]["launch"]
        for number in range(6 * turn, 6 * turn + 6):
            folder.send(f"a{number}")
            time.sleep(chance.random() * 0.06)
        victims = chance.choice(["trainer", "recorder", "trainer and recorder"])
        if "recorder" in victims:
            os.kill(folder.read(".stepwatch/recorder.lock")["pid"], signal.SIGKILL)
        if "trainer" in victims or turn == 9:
            trainer.kill()
            trainer = trainer.wait() and None
    obeyed = [int(name[1:]) for name in (tmp_path / "run.obeyed").read_text().split()]
    assert max(collections.Counter(obeyed).values()) == 1 and obeyed == sorted(obeyed)


class Watch:
    def __init__(self, path, *flags):
        command = [find_command(), "watch", path, *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        while "watching" not in (line := self.process.stderr.readline()):
            assert line

    def event(self):
        return json.loads(self.process.stdout.readline())

    def end(self):
        lines, errors = self.process.communicate(timeout=120)
        return self.process.returncode, [json.loads(line) for line in lines.splitlines()], errors


def test_watch_stops_a_run_that_turns_nan_and_not_one_that_did_before(folder):
    with stepwatch.init(folder.path, name="a'; touch $HOME/x #", actions=["stop"]) as run:
        for step in range(1, 1001):
            run.log({"loss": float("nan") if step == 1 else 2}, step)
        wait_until(lambda: 1000 in folder.steps())
        stopping = f'[ "$STEPWATCH_KIND" != non-finite ] || {find_command()} send "$STEPWATCH_PATH" stop'
        watch = Watch(folder.path, "--until-ended", "--alert", "low=loss < 1", "--exec", stopping)
        run.log({"loss": 0.5}, 1001)
        expected = {"run": run.name, "path": str(folder.path), "kind": "alert", "name": "low", "step": 1001}
        assert watch.event() == {**expected, "detail": "loss < 1, with loss at 0.5"}
        assert folder.commands() == []
        run.log({"loss": float("nan")}, 1002)
        assert (watch.event()["kind"], take(run, 1002)) == ("non-finite", ["stop"])
    assert watch.end()[:2] == (0, [])


def test_a_storm_and_a_failing_command_leave_the_watch_going(folder):
    with stepwatch.init(folder.path) as run:
        run.log({"x": 0}, 0)
        wait_until(folder.steps)
        watch = Watch(folder.path, "--until-ended", "--alert", "on=x > 0", "--exec", "exit 4")
        for step in range(1, 2001):
            run.log({"x": step % 2}, step)
    status, events, errors = watch.end()
    assert (status, len(events), events[-1]["step"]) == (0, 21, 1999)
    assert len(events) + events[-1]["omitted"] == 1000 and "exited with status 4" in errors


def test_a_hanging_command_holds_up_no_event_and_ends_with_the_watch(folder):
    with stepwatch.init(folder.path) as run:
        run.log({"x": 0}, 0)
        wait_until(folder.steps)
        watch = Watch(folder.path, "--alert", "on=x > 0", "--exec", "sleep 1000")
        for step in (1, 3):
            run.log({"x": 1}, step)
            run.log({"x": 0}, step + 1)
            assert watch.event()["step"] == step
        watch.process.terminate()
        assert watch.end()[0] == -signal.SIGTERM


def test_check_takes_the_same_rules(folder):
    with stepwatch.init(folder.path) as run:
        for step in range(10):
            run.log({"loss": step}, step)

    def check(rule):
        return subprocess.run([find_command(), "check", folder.path, "--json", "--alert", rule], capture_output=True)

    fired = check("high=loss >= 7")
    (alert,) = json.loads(fired.stdout)["incidents"]
    assert (fired.returncode, alert["kind"], alert["name"], alert["step"], alert["last_step"]) == (
        3,
        "alert",
        "high",
        7,
        9,
    )
    assert [check(rule).returncode for rule in ("high=loss > 70", "high=los > 7", "loss", "high=loss >")] == [
        0,
        1,
        2,
        2,
    ]
