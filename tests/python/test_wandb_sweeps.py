"""Sweeps of the W&B stand-in."""

import json
import math
import os
import random
import subprocess
import sys

import pytest
import stepwatch.wandb as wandb
from save_folder import SaveFolder
from stepwatch.wandb._search_space import SearchSpace

GRID = {"method": "grid", "parameters": {"lr": {"values": [1, 2]}, "depth": {"min": 3, "max": 4}}}


@pytest.fixture(autouse=True)
def in_empty_folder(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    yield
    wandb.finish()


def runs():
    return SaveFolder("runs").ask("ls", "--json")["runs"]


def configs():
    return sorted((run["config"] for run in SaveFolder("runs").ask("export")["runs"]), key=json.dumps)


def test_a_grid_runs_each_config_and_can_be_ranked():
    def train():
        run = wandb.init(project="other", config={"lr": 0, "seed": 7})
        wandb.config.update({"depth": 0})
        assert run.sweep_id == id
        wandb.log({"loss": wandb.config.lr * wandb.config.depth})

    id = wandb.sweep({**GRID, "metric": {"name": "loss", "goal": "maximize"}}, project="toy")
    wandb.agent(f"us/toy/{id}", train)
    assert [(run["state"], run["group"]) for run in runs()] == [("finished", f"sweep-{id}")] * 4
    assert configs() == [{"lr": lr, "seed": 7, "depth": depth} for lr in (1, 2) for depth in (3, 4)]
    ranking = SaveFolder(f"runs/toy/sweep-{id}").ask("rank", "--json")
    assert (ranking["better"], [row["value"] for row in ranking["runs"]]) == ("higher", [8, 6, 4, 3])
    assert wandb.init().sweep_id is None


def test_nested_parameters_are_laid_over_the_defaults():
    parameters = {"optimizer": {"parameters": {"lr": {"value": 2}}}}
    id = wandb.sweep({"method": "grid", "parameters": parameters})
    defaults = {"optimizer": {"lr": 1, "name": "adam"}}
    wandb.agent(id, lambda: wandb.init(config=defaults))
    assert configs() == [{"optimizer": {"lr": 2, "name": "adam"}}]
    assert defaults["optimizer"]["lr"] == 1


def test_a_failing_trial_is_crashed_and_the_rest_go_on(capsys):
    def train():
        wandb.init().log({"loss": 1 / (wandb.config.lr - 1)})

    wandb.agent(wandb.sweep(GRID), train)
    assert sorted(run["state"] for run in runs()) == ["crashed", "crashed", "finished", "finished"]
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_ctrl_c_ends_the_agent():
    def train():
        wandb.init().log({"loss": 1})
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        wandb.agent(wandb.sweep(GRID), train)
    assert [run["state"] for run in runs()] == ["stopped"]


def test_an_endless_sweep_whose_trials_all_fail_ends():
    with pytest.raises(RuntimeError, match="the first 5 trials failed"):
        wandb.agent(wandb.sweep({**GRID, "method": "random"}), lambda: 1 / 0)


@pytest.mark.parametrize("limits, count", [({}, 3), ({"run_cap": 3}, None)])
def test_a_random_sweep_ignores_the_scripts_seed(limits, count):
    def train():
        random.seed(0)
        drawn.add(wandb.init(mode="disabled").config.lr)

    drawn = set()
    wandb.agent(
        wandb.sweep({"method": "random", "parameters": {"lr": {"min": 0.0, "max": 1}}, **limits}), train, count=count
    )
    assert len(drawn) == 3


def test_agents_share_the_grid():
    id = wandb.sweep(GRID)
    script = f"import stepwatch.wandb as wandb; wandb.agent({id!r}, wandb.init, count=3)"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    agents = [subprocess.Popen([sys.executable, "-B", "-c", script], env=environment) for _ in range(2)]
    assert [agent.wait() for agent in agents] == [0, 0]
    assert configs() == [{"lr": lr, "depth": depth} for lr in (1, 2) for depth in (3, 4)]


@pytest.mark.parametrize(
    "command, words",
    [
        (None, "--lr=2 --fast=False"),
        (["${interpreter}", "${program}", 5, "${args_no_hyphens}", "${envvar:PART}"], "5 lr=2 fast=False a"),
        (["${interpreter}", "${program}", "${args_no_boolean_flags}"], "--lr=2"),
    ],
)
def test_a_program_gets_its_arguments_and_its_config(tmp_path, monkeypatch, command, words):
    monkeypatch.setenv("PART", "a")
    program = "import sys, wandb\nwandb.init(config={'words': ' '.join(sys.argv[1:])}).log({'a': 1})"
    (tmp_path / "train.py").write_text(program)
    parameters = {"lr": {"value": 2}, "fast": {"value": False}}
    wandb.agent(wandb.sweep({"method": "grid", "parameters": parameters, "program": "train.py", "command": command}))
    assert configs() == [{"words": words, "lr": 2, "fast": False}]


def test_a_program_that_fails_is_crashed(tmp_path):
    (tmp_path / "train.py").write_text(
        "import sys\nassert '--lr=2' in sys.argv\nimport wandb\nwandb.init().log({'a': 1})"
    )
    id = wandb.sweep({"method": "grid", "parameters": {"lr": {"values": [1, 2]}}, "program": "train.py"}, project="p")
    wandb.agent(id)
    listed = SaveFolder(f"runs/p/sweep-{id}").ask("ls", "--json")["runs"]
    assert sorted(run["state"] for run in listed) == ["crashed", "finished"]


def test_a_trial_resumes_no_other_and_can_be_found_again():
    ids = []
    wandb.agent(wandb.sweep(GRID), lambda: ids.append(wandb.init(id="same", resume="allow").id), count=2)
    assert len(set(ids)) == 2
    assert wandb.init(id=ids[1], resume="must").config.depth == 4


@pytest.mark.parametrize(
    "spec, holds",
    [
        ({"values": ["a", "b"], "probabilities": [0, 1]}, lambda value: value == "b"),
        ({"min": 1, "max": 3}, lambda value: value in (1, 2, 3)),
        ({"distribution": "q_uniform", "min": 8, "max": 32, "q": 8}, lambda value: repr(value) in "8 16 24 32"),
        ({"distribution": "log_uniform", "min": -2, "max": -1}, lambda value: -2 <= math.log(value) <= -1),
        ({"distribution": "inv_log_uniform", "min": 1, "max": 2}, lambda value: -2 <= math.log(value) <= -1),
        ({"distribution": "log_uniform_values", "min": "1e-4", "max": 0.1}, lambda value: 1e-4 <= value <= 0.1),
        ({"distribution": "q_log_uniform_values", "min": 2, "max": 4, "q": 2}, lambda value: value in (2, 4)),
        ({"distribution": "normal", "mu": 100}, lambda value: 80 < value < 120),
        ({"distribution": "log_normal", "mu": 5, "sigma": 0.01}, lambda value: 120 < value < 180),
        ({"distribution": "beta", "a": 2, "b": 2}, lambda value: 0 <= value <= 1),
    ],
)
def test_distributions(spec, holds):
    space = SearchSpace("random", {"x": spec})
    assert all(holds(space.config(trial)["x"]) for trial in range(50))


@pytest.mark.parametrize(
    "change, message",
    [
        ({"method": "bayes"}, "'bayes' is not supported; use 'grid' or 'random'"),
        ({"early_terminate": {"type": "hyperband"}}, "early_terminate is not supported"),
        ({"parameters": {"lr": {"min": 0.1, "max": 1.0}}}, "lr: a grid needs"),
        ({"parameters": {"a": {"parameters": {"b": [1]}}}}, "a.b: use a dict"),
        ({"parameters": {"lr": {"values": []}}}, "lr: give a value"),
        ({"parameters": {"lr": {"distribution": "zipf"}}}, "lr: no distribution is named 'zipf'"),
        ({"parameters": {"lr": {"distribution": "log_uniform_values", "min": 0, "max": 1}}}, "a min above 0"),
    ],
)
def test_what_cannot_be_run_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        wandb.sweep({**GRID, **change})


def test_a_sweep_of_wandbs_server_is_refused():
    with pytest.raises(ValueError, match="has no sweep 'abc123'. A sweep on W&B's server cannot be run"):
        wandb.agent("us/toy/abc123", wandb.init)
