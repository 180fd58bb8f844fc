"""`stepwatch watch` and its alert rules, on runs that are being recorded."""

import json
import signal
import subprocess

import pytest
import stepwatch
from save_folder import take, wait_until
from stepwatch._command import find_command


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


def test_a_minor_incident_is_printed_and_runs_no_command(folder, tmp_path):
    with stepwatch.init(folder.path) as run:
        run.log({"loss": 2, "grad_norm": 1}, 1)
        wait_until(lambda: 1 in folder.steps())
        watch = Watch(folder.path, "--until-ended", "--exec", f'echo "$STEPWATCH_NAME" >> {tmp_path}/told')
        run.log({"loss": 2, "grad_norm": float("inf")}, 2)
        assert watch.event()["severity"] == "minor"
        run.log({"loss": float("nan")}, 3)
        assert watch.event()["severity"] == "major"
    watch.end()
    assert (tmp_path / "told").read_text() == "loss\n"


def test_watch_stops_a_run_that_turns_nan_and_not_one_that_did_before(folder):
    with stepwatch.init(folder.path, name="a'; touch $HOME/x #", actions=["stop"]) as run:
        for step in range(1, 1001):
            run.log({"loss": float("nan") if step == 1 else 2}, step)
        wait_until(lambda: 1000 in folder.steps())
        stopping = f'[ "$STEPWATCH_KIND" != non-finite ] || {find_command()} send "$STEPWATCH_PATH" stop'
        watch = Watch(folder.path, "--until-ended", "--alert", "low=loss < 1", "--exec", stopping)
        run.log({"loss": 0.5}, 1001)
        expected = {"run": run.name, "path": str(folder.path), "kind": "alert", "name": "low", "step": 1001}
        assert watch.event() == {**expected, "detail": "loss < 1, with loss at 0.5", "severity": "major"}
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
            run.log({"queue": step}, step)

    def check(rule):
        return subprocess.run([find_command(), "check", folder.path, "--json", "--alert", rule], capture_output=True)

    fired = check("high=queue >= 7")
    (alert,) = json.loads(fired.stdout)["incidents"]
    assert (fired.returncode, alert["kind"], alert["name"], alert["step"], alert["last_step"]) == (
        3,
        "alert",
        "high",
        7,
        9,
    )
    assert [check(rule).returncode for rule in ("high=queue > 70", "high=queu > 7", "queue", "high=queue >")] == [
        0,
        1,
        2,
        2,
    ]


def test_until_waits_for_a_run_that_has_only_just_been_launched(folder):
    watch = Watch(folder.path, "--until", "eval/loss < 2")
    with stepwatch.init(folder.path) as run:
        for step, loss in enumerate([3, 1, 3]):
            run.log({"eval/loss": loss}, step)
    status, lines, _ = watch.end()
    where = {"run": "run", "path": str(folder.path), "kind": "condition", "name": "eval/loss", "step": 1}
    answer = {"outcome": "met", "until": "eval/loss < 2", "runs": 1, "detail": "eval/loss < 2, with eval/loss at 1"}
    assert (status, lines) == (0, [answer | where])


def test_until_reports_a_crash_and_then_that_the_run_has_ended(folder):
    with pytest.raises(MemoryError), stepwatch.init(folder.path) as run:
        run.log({"loss": 3}, 1)
        wait_until(folder.steps)
        for_incident, for_loss = (Watch(folder.path, "--until", until) for until in ("incident", "loss < 2"))
        raise MemoryError
    status, lines, _ = for_incident.end()
    assert (status, lines[-1]["outcome"], lines[-1]["kind"]) == (0, "met", "crashed")
    status, (crash, answer), _ = for_loss.end()
    assert (status, crash["kind"], answer["outcome"]) == (3, "crashed", "ended")
    assert answer["unmet"][0]["state"] == "crashed" and "MemoryError" in answer["unmet"][0]["cause"]["detail"]


def test_until_has_the_documented_exit_statuses(folder):
    def status(*flags, path=folder.path):
        return subprocess.run([find_command(), "watch", path, *flags], capture_output=True, timeout=120).returncode

    with stepwatch.init(folder.path) as run:
        run.log({"loss": 3}, 1)
        wait_until(folder.steps)
        assert [status("--until", until, "--timeout", "0") for until in ("loss > 2", "loss < 2", "los < 2")] == [
            0,
            3,
            3,
        ]
        assert status("--until-ended", "--timeout", "0") == 3
    assert [status("--until", until) for until in ("loss > 2", "loss < 2", "incident", "los < 2")] == [0, 3, 3, 1]
    assert status("--until-ended", "--timeout", "0") == 0
    assert status("--until", "incident", "--timeout", "0", path=folder.path / "mistyped") == 1
    for misuse in (["--until", "loss <"], ["--until", ""], ["--timeout", "1"], ["--all"]):
        assert status(*misuse) == 2


@pytest.mark.parametrize("until", ["step >= 5055", "elapsed >= 5055"])
def test_a_position_goes_by_the_metric_that_is_logged_most_though_the_watch_thins_it(tmp_path, until):
    rows = ({"step": n, "timestamp": 1.8e9 + n, "acc": 0.5} | ({} if n % 10 else {"loss": 1}) for n in range(5060))
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert subprocess.run([find_command(), "watch", tmp_path, "--until", until, "--timeout", "0"]).returncode == 0


@pytest.mark.parametrize("loss", ["nan", "inf"])
def test_a_long_journal_of_non_finite_losses_is_read(folder, loss):
    with stepwatch.init(folder.path) as run:
        for step in range(1, 2001):
            run.log({"loss": float(loss)}, step)
    assert folder.ask("ls", "--json")["runs"][0]["metrics"]["loss"]["points"] == 2000
