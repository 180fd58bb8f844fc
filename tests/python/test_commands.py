"""Commands, from `stepwatch send` to a trainer's `poll`."""

import collections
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
from save_folder import SaveFolder, take, wait_until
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
