"""Runs the same random programs with the real W&B, offline, and with the stand-in, and compares what is read.

These differences are intended, and are checked against each program's own record of what it logged:

- W&B ignores a call whose step is lower than the run's. The stand-in keeps it, and takes a rewind for a resume.
- W&B joins nested names with a dot, and the stand-in with a slash.
- Offline, W&B's second launch of an id knows nothing of the first, so it forgets the config and the summary.
- Values of an abandoned branch stay in W&B's summary, and values of an ignored call are missing from it.
- W&B commits the last row at `finish`, over any value that was set in the summary since.

STEPWATCH_PROGRAMS sets the number of programs.
"""

import importlib.util
import os
import subprocess
import sys

import pytest
import random_programs
from save_folder import SaveFolder

SEEDS = range(int(os.environ.get("STEPWATCH_PROGRAMS", "24")))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    found = importlib.util.find_spec("wandb")
    if found is None:
        pytest.skip("wandb is not installed")
    top = tmp_path_factory.mktemp("programs")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("WANDB_")}
    environment.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", WANDB_SILENT="true", WANDB_CONSOLE="off")
    environment.update(WANDB_X_DISABLE_STATS="true", WANDB_X_DISABLE_META="true", WANDB_DISABLE_GIT="true")
    environment.update({f"WANDB_{kind}_DIR": str(top / kind.lower()) for kind in ("CACHE", "CONFIG", "DATA")})
    for module in ("wandb", "stepwatch.wandb"):
        command = [sys.executable, "-B", random_programs.__file__, module, top / module, "0", str(SEEDS[-1])]
        subprocess.run(command, env=environment, cwd=top, check=True)
    return top / "wandb", top / "stepwatch.wandb"


def read(folder):
    """By name, what `export` and `ls` say of each run."""
    listed = {run["name"]: run for run in SaveFolder(folder).ask("ls", "--json")["runs"]}
    exported = SaveFolder(folder).ask("export", "--abandoned")["runs"]
    return {run["name"].rpartition("/")[2]: {**listed[run["name"]], **run} for run in exported}


def with_slashes(values):
    return {name.replace(".", "/"): value for name, value in values.items()}


def curves(run):
    metrics = with_slashes(run["metrics"]).items()
    return {name: dict(zip(metric["step"], metric["value"], strict=True)) for name, metric in metrics}


def kept_aside(metric):
    return [value for part in metric["abandoned"] for value in part["value"]]


def check_against_the_record(script, run):
    for name, curve in curves(run).items():
        if name in script.counters:
            continue
        logged = [each for each in script.logged if each.name == name]
        kept = [*curve.values(), *kept_aside(run["metrics"][name])]
        assert sorted(kept) == sorted(each.value for each in logged), f"{name}: a value is lost"
        step_of = {value: step for step, value in curve.items()}
        # Of a stray value and the one whose step it took, either may be superseded.
        strays = [each for each in logged if each.is_stray and each.value in step_of]
        displaced = [each.value for each in logged if each.value not in step_of and not each.is_stray][: len(strays)]
        for each in logged:
            if each.is_rewound:
                assert each.value not in step_of
            elif not each.is_stray and each.value not in displaced and (name == "loss" or not script.has_rewound):
                assert each.value in step_of and each.given_step in (None, step_of[each.value]), each
    assert {each.name for each in script.logged} == set(run["metrics"])


def check_against_wandb(script, ours, theirs):
    for field in ("tags", "state", "last_step"):
        assert ours[field] == theirs[field], field
    assert theirs["config"].items() <= ours["config"].items() and ours["config"].keys() - theirs["config"].keys() <= {
        "epochs"
    }
    ignored = {each.value for each in script.logged if each.is_ignored and each.name not in script.counters}
    if script.has_rewound and ignored:
        return
    their_curves, their_metrics = curves(theirs), with_slashes(theirs["metrics"])
    for name, curve in curves(ours).items():
        lower = {step for step, value in curve.items() if value in ignored}
        wanted = {step: value for step, value in their_curves.pop(name, {}).items() if step not in lower}
        assert {step: value for step, value in curve.items() if step not in lower} == wanted, name
        for key in ("axis", "own_clock") if wanted else ():
            assert ours["metrics"][name].get(key) == their_metrics[name].get(key), name
    assert not their_curves
    if script.launches == 1 and not script.has_rewound:
        for name, value in with_slashes(theirs["final"]).items():
            is_overwritten = name == "speed" and script.sets_speed and script.style == "given steps"
            assert ours["final"][name] == value or is_overwritten or (name.startswith("loss/") and ignored), name


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_reads_the_same(folders, seed):
    theirs, ours = (read(folder / str(seed)) for folder in folders)
    scripts = random_programs.program(seed)
    assert ours.keys() == theirs.keys() == {script.id for script in scripts}
    for script in scripts:
        check_against_the_record(script, ours[script.id])
        check_against_wandb(script, ours[script.id], theirs[script.id])
