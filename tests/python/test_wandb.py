"""The stand-in for W&B, used as scripts use the real one."""

import importlib
from pathlib import Path

import pytest
import stepwatch.wandb
from save_folder import SaveFolder


@pytest.fixture
def wandb(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("MODE", "DISABLED", "PROJECT", "NAME", "DIR", "RUN_ID", "RESUME", "RUN_GROUP", "TAGS", "NOTES"):
        monkeypatch.delenv(f"WANDB_{name}", raising=False)
    yield importlib.reload(stepwatch.wandb)
    stepwatch.wandb.teardown()


def test_a_typical_script(wandb, tmp_path, caplog):
    class Settings:
        lr = 0.1

    assert wandb.login(key="unused") and wandb.run is None
    run = wandb.init(project="toy", entity="us", name="first/try", config=Settings(), group="g", save_interval=2)
    wandb.config.epochs = 3
    for epoch in range(wandb.config.epochs):
        wandb.log({"loss": 3 - epoch})
    wandb.run.summary["best"] = wandb.summary["loss"]
    wandb.finish()

    assert wandb.run is None and not caplog.text
    folder = SaveFolder(tmp_path / f"runs/toy/first_try-{run.id}")
    (exported,) = folder.ask("export")["runs"]
    assert (exported["name"], exported["group"], exported["config"]) == ("first/try", "g", {"lr": 0.1, "epochs": 3})
    assert (folder.curves(), folder.read("metrics.json")) == ({"loss": {0: 3, 1: 2, 2: 1}}, {"loss": 1, "best": 1})
    assert (folder.saved_steps(), folder.ending()) == ([0, 2], ("finished", ""))


def test_each_init_is_a_run_of_its_own(wandb, tmp_path):
    for _ in range(2):
        wandb.init(name="same", dir=tmp_path / "out", reinit=True).log({"a": 1})
    wandb.finish()
    runs = SaveFolder(tmp_path / "out").ask("ls", "--json")["runs"]
    assert [(run["state"], run["last_step"]) for run in runs] == [("finished", 0)] * 2


@pytest.mark.parametrize("again", [{"id": "abc", "resume": "must"}, {"id": "abc", "resume": "allow"}, {"resume": True}])
def test_a_resume_goes_on_where_the_run_was(wandb, again):
    first = wandb.init(project="p", id="abc", name="named", config={"lr": 1}, resume="allow")
    wandb.define_metric("acc", summary="max")
    for value in (1, 5, 2):
        wandb.log({"acc": value})
    wandb.finish(exit_code=1)
    second = wandb.init(project="p", **again)
    assert (first.resumed, second.resumed, second.step, second.id) == (False, True, 3, "abc")
    assert (second.name, wandb.config.lr, wandb.summary["acc"]) == ("named", 1, 2)
    wandb.define_metric("acc", summary="max")
    wandb.log({"acc": 3})
    wandb.finish()
    folder = SaveFolder(first.folder)
    assert (folder.curves(), folder.read("metrics.json")["acc/max"]) == ({"acc": {0: 1, 1: 5, 2: 2, 3: 3}}, 5)


@pytest.mark.parametrize("options", [{}, {"name": "a-b"}, {"name": "a-b", "enabled": False}], ids=repr)
def test_an_id_is_not_taken_for_the_end_of_another(wandb, options):
    first = wandb.init(id="gpt-small", **options)
    first.notes = "why"
    first.name = "renamed"
    wandb.finish(exit_code=1)
    assert wandb.init(resume=True).id == "gpt-small"
    assert not wandb.init(id="small", resume="allow", reinit=True).resumed
    assert wandb.init(id="gpt-small", resume="must", reinit=True).folder == first.folder


def test_a_resume_that_cannot_be_is_refused(wandb):
    with pytest.raises(ValueError, match="has no run with the id 'abc'"):
        wandb.init(id="abc", resume="must")
    wandb.init(id="abc", resume="never").finish()
    with pytest.raises(ValueError, match="has a run with the id 'abc'"):
        wandb.init(id="abc", resume="never")
    assert not wandb.init(resume="auto").resumed


def test_what_it_cannot_do_warns_once_and_does_nothing(wandb, caplog, monkeypatch):
    monkeypatch.setattr("stepwatch.wandb._unsupported._warned", set())
    run = wandb.init(sync_tensorboard=True, settings=wandb.Settings(start_method="thread"))
    for step in range(2):
        wandb.jupyter.attempt_colab_login("url")
        chart = wandb.sklearn.plot_roc([1])
        wandb.log({"loss": step, "chart": chart, "nested": {"molecule": wandb.Molecule("a.pdb")}})
    wandb.finish()
    names = ["wandb.jupyter.attempt_colab_login", "wandb.sklearn.plot_roc", "wandb.Molecule"]
    assert caplog.messages == [f"stepwatch: {name} is not supported, and does nothing" for name in names]
    assert SaveFolder(run.folder).curves() == {"loss": {0: 0, 1: 1}}


@pytest.mark.parametrize("option", [{"config_exclude_keys": ["patient"]}, {"config_include_keys": ["lr"]}])
def test_config_keys_can_be_left_out(wandb, option):
    run = wandb.init(config={"lr": 1, "patient": "Ada"}, **option)
    wandb.finish()
    assert dict(run.config) == SaveFolder(run.folder).declared("config") == {"lr": 1}


def test_a_resumed_run_is_not_given_a_redacted_value(wandb):
    wandb.init(id="a", config={"lr": 1, "hub_token": "abc"}).finish()
    assert dict(wandb.init(id="a", resume="allow").config) == {"lr": 1}


def test_a_run_that_records_nothing_still_answers(wandb, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    wandb.init(config={"lr": 1})
    wandb.log({"loss": 2})
    assert (wandb.config.lr, wandb.summary["loss"]) == (1, 2)
    wandb.finish()
    assert not Path("runs").exists()


def test_no_name_leads_out_of_the_folder(wandb, tmp_path):
    run = wandb.init(project="..", name="../../x", id="../y")
    assert Path(run.folder).parent == tmp_path / "runs"


def test_logging_before_init_is_an_error(wandb):
    with pytest.raises(ValueError, match="call wandb.init before wandb.log"):
        wandb.log({"a": 1})
