"""Real jobs on the Slurm of `./dev slurm`. The least time limit is a minute, so one fixture runs them all at once."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

STEPWATCH = os.environ["STEPWATCH_BIN"]
TRAIN = f"{sys.executable} {Path(__file__).with_name('train.py')}"
LAUNCHES = {
    "run-srun": f"{STEPWATCH} run -- srun {TRAIN} print",
    "run-srun-wandb": f"{STEPWATCH} run -- srun {TRAIN} wandb",
    "srun-run": f"srun {STEPWATCH} run -- {TRAIN} print",
    "init": f"{TRAIN} init",
    "srun-init-handler": f"srun {TRAIN} init handles-term",
    "bare-log": f"srun -n1 {TRAIN} print",
}
FATES = {
    "timed-out": (["--time=1"], "stopped time-limit"),
    "cancelled": ([], "stopped asked"),
    "preempted": (["--partition=spare", "--mem=18000"], "stopped preempted"),
    "requeued": (["--requeue", "--open-mode=append"], "finished"),
    "out-of-memory": ([], "crashed out-of-memory"),
    "node-failure": (["--requeue"], "crashed node-failure"),
}
LIMITS_MEMORY = "task/cgroup" in Path(os.environ["SLURM_CONF"]).read_text()


def output_of(*words, **options):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True, **options).stdout.strip()


def wait_for(what, condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain until {what}\n{output_of('squeue')}"
        time.sleep(1)


class Job:
    def __init__(self, folder, command, *options):
        folder.mkdir()
        self.folder = folder
        # The last command keeps the shell from becoming the trainer, as in most scripts.
        words = ["sbatch", "--parsable", "--ntasks=2", "--no-requeue", *options, f"--wrap={command}; true"]
        self.id = output_of(*words, cwd=folder)
        self.log = folder / f"slurm-{self.id}.out"

    def has_trained(self):
        checkpoint = self.folder / "checkpoint"
        return checkpoint.exists() and checkpoint.stat().st_size >= 30

    def runs(self):
        """A recorded run is opened without its job's log, which lies outside it."""
        path = self.folder / "runs" if (self.folder / "runs").exists() else self.log
        return json.loads(output_of(STEPWATCH, "ls", "--json", path))["runs"]

    def forecasts(self):
        done = subprocess.run([STEPWATCH, "check", "--json", self.folder / "runs"], capture_output=True, check=False)
        return [found for found in json.loads(done.stdout)["incidents"] if found["kind"] == "running-out"]


def ending_of(run):
    return f"{run['state']} {run['cause']['kind']}" if run.get("cause") else run["state"]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Runs every job to its end. Returns the jobs, and what was seen while they ran."""
    root = tmp_path_factory.mktemp("jobs")
    jobs, seen = {}, {}

    def submit(*fates):
        for fate in fates:
            for name, command in LAUNCHES.items():
                habit = " eats-memory" * (fate == "out-of-memory")
                # Without it, the other task would train on alone.
                command = command.replace("srun ", "srun --kill-on-bad-exit ") if habit else command
                jobs[fate, name] = Job(root / f"{fate}-{name}", command + habit, *FATES[fate][0])
        started = [job for (fate, _), job in jobs.items() if fate in fates]
        wait_for(f"the jobs to be {fates} train", lambda: all(job.has_trained() for job in started))

    def ids(fate):
        return ",".join(jobs[fate, name].id for name in LAUNCHES)

    extended = Job(root / "extended", LAUNCHES["init"], "--time=2")
    jobs["truncated", "bare-log"] = Job(root / "truncated", LAUNCHES["bare-log"], "--requeue", "--open-mode=truncate")
    submit("timed-out", "requeued")
    seen["listening"] = output_of("ss", "-ltnpH")
    watch = subprocess.Popen(
        [STEPWATCH, "watch", "--until-ended", jobs["timed-out", "init"].folder / "runs"], stdout=subprocess.PIPE
    )
    wait_for("the job with a truncated log trains", jobs["truncated", "bare-log"].has_trained)
    output_of("scontrol", "requeue", f"{ids('requeued')},{jobs['truncated', 'bare-log'].id}")
    wait_for("the time limit is foreseen", extended.forecasts)
    seen["forecasts"] = extended.forecasts()
    output_of("scontrol", "update", f"JobId={extended.id}", "TimeLimit=600")
    submit("cancelled", "preempted")
    output_of("scancel", *ids("cancelled").split(","))
    # It fits only once all the jobs of the spare partition have gone.
    Job(root / "urgent", "true", "--mem=111000")
    if LIMITS_MEMORY:
        submit("out-of-memory")
    wait_for("only the extended job is left", lambda: output_of("squeue", "-h", "-o%i") == extended.id)
    submit("node-failure")
    wait_for("the extension is noticed", lambda: not extended.forecasts())
    seen["extended"] = extended.runs()
    output_of("scontrol", "update", "NodeName=localhost", "State=DOWN", "Reason=test")
    # A viewer waits for ten seconds without a heartbeat.
    time.sleep(15)
    seen["watched"] = [json.loads(line) for line in watch.communicate(timeout=60)[0].splitlines()]
    return jobs, seen


def test_slurm_listens_only_on_loopback(history):
    lines = history[1]["listening"].splitlines()
    assert all(any(f'"{program}"' in line for line in lines) for program in ("slurmctld", "slurmd", "srun"))
    assert all(line.split()[3].startswith("127.0.0.1:") for line in lines)


@pytest.mark.parametrize("launch", LAUNCHES)
@pytest.mark.parametrize("fate", [fate for fate in FATES if fate != "requeued"])
def test_a_run_has_its_jobs_ending(history, fate, launch):
    if fate == "out-of-memory" and not LIMITS_MEMORY:
        pytest.skip("Slurm has no memory cgroup here")
    job = history[0][fate, launch]
    assert [ending_of(run) for run in job.runs()] == [FATES[fate][1]], job.log.read_text()[-1000:]


@pytest.mark.parametrize("launch", LAUNCHES)
def test_a_requeued_job_is_one_run(history, launch):
    job = history[0]["requeued", launch]
    (run,) = job.runs()
    assert "DUE TO JOB REQUEUE" in job.log.read_text()
    assert not run.get("cause")
    (exported,) = json.loads(output_of(STEPWATCH, "export", run["path"]))["runs"]
    steps = exported["metrics"]["loss"]["step"]
    assert (steps[0], steps[-1]) == (1, (job.folder / "checkpoint").stat().st_size)
    if launch != "bare-log":
        assert run["state"] == "finished"
        assert len(list(Path(run["path"]).glob(".stepwatch/launch-*.jsonl"))) == 2


def test_a_truncated_log_has_the_second_launch_and_no_cause(history):
    (run,) = history[0]["truncated", "bare-log"].runs()
    assert run["metrics"]["loss"]["points"] == 25
    assert not run.get("cause")


def test_the_time_limit_is_foreseen_until_it_is_extended_or_met(history):
    jobs, seen = history
    (forecast,) = seen["forecasts"]
    assert forecast["detail"].startswith("the job's time limit, at ")
    assert forecast["detail"].endswith(" of 10,000")
    assert [run["state"] for run in seen["extended"]] == ["live"]
    assert not jobs["timed-out", "init"].forecasts()


def test_watch_tells_of_the_time_limit_at_most_once_and_then_of_the_end(history):
    events = history[1]["watched"]
    assert [event["kind"] for event in events] in (["unfinished"], ["running-out", "unfinished"])
    assert "DUE TO TIME LIMIT" in events[-1]["detail"]
