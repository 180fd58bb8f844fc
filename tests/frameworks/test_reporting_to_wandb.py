"""Frameworks that report to "wandb" under `stepwatch run`, with no edit."""

import importlib.util
import json
from pathlib import Path

import pytest
from peers import assert_same_curves, curves_of, run_script
from save_folder import SaveFolder
from stepwatch._command import find_command

SCRIPT = Path(__file__).with_name("reporting_to_wandb.py")


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("framework", ["transformers", "lightning", "accelerate", "trl"])
def test_a_framework_gives_one_run_with_what_it_logged(framework, ranks, tmp_path, monkeypatch, capfd):
    if not importlib.util.find_spec(framework):
        pytest.skip(f"needs {framework}")
    monkeypatch.chdir(tmp_path)
    # Should the real W&B be reached after all, it must stay off the network.
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    assert run_script(SCRIPT, framework, ranks=ranks, wrapper=[find_command(), "run", "--"]) == 0
    assert "is not supported" not in capfd.readouterr().err and not list(tmp_path.rglob("*.wandb"))

    runs = SaveFolder(tmp_path / "runs")
    (listed,) = runs.ask("ls", "--json")["runs"]
    (exported,) = runs.ask("export")["runs"]
    assert (listed["state"], exported["config"]["learning_rate"]) == ("finished", 0.01)
    assert exported["name"].rpartition("/")[2] == "tiny"
    logged = curves_of(json.loads(Path("logged.txt").read_text()))
    shown = {name: points for name, points in runs.curves().items() if not name.endswith("/global_step")}
    # TRL gives its timings and completions straight to wandb.
    timings = [shown.pop(name) for name in list(shown) if name.startswith("profiling/")]
    assert_same_curves(shown, logged)
    if framework == "trl":
        assert {len(points) for points in timings} == {4}
        assert {step for step, _, _ in runs.media()["completions"]} == {1, 2, 3, 4}
    if framework == "lightning":
        assert list(runs.path.glob("**/.stepwatch/artifacts/*/v0/model.ckpt"))


def test_layers_that_a_framework_watches_land_at_its_steps(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    pytest.importorskip("lightning")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    assert run_script(SCRIPT.with_name("watching_through_wandb.py"), wrapper=[find_command(), "run", "--"]) == 0
    runs = SaveFolder(tmp_path / "runs").ask("export")["runs"]
    steps = {name: metric["step"] for run in runs for name, metric in run["metrics"].items()}
    assert steps["layers/grad_norm/transformer.h.0.attn.c_attn"] == [100]
    assert steps["layers/grad_norm/layer"] == [3, 7]
