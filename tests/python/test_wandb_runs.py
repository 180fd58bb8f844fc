"""Which run the stand-in's `init` gives, and who else may log to it."""

import copy
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from save_folder import SaveFolder, wait_until
from test_wandb import wandb  # noqa: F401

# ruff: noqa: F811


def losses(folder, *flags):
    runs = SaveFolder(folder).ask("export", *flags)["runs"]
    return {run["name"]: dict(zip(*map(run["metrics"]["loss"].get, ("step", "value")), strict=True)) for run in runs}


def train(wandb, values, exit_code=0, **options):
    run = wandb.init(**options)
    for value in values:
        run.log({"loss": value})
    run.finish(exit_code)
    return run


def in_other_process(script, **variables):
    command = [sys.executable, "-c", f"import stepwatch.wandb as wandb\n{script}"]
    subprocess.run(command, env={**os.environ, **variables}, check=True, timeout=120)


def guests(run):
    return len(list(Path(run.folder).glob(".stepwatch/guest-*")))


@pytest.mark.parametrize("reinit", [None, "default", "return_previous", False])
def test_a_second_init_returns_the_active_run(wandb, reinit):
    first = wandb.init()
    assert wandb.init(name="other", config={"a": 1}, reinit=reinit) is first is wandb.run and not first.config
    with pytest.raises(wandb.Error, match="while another is active"):
        wandb.init(id="a", resume="must", reinit=reinit)


@pytest.mark.parametrize("how", ["argument", "word", "settings", "dict", "setup", "variable", "notebook"])
def test_reinit_can_finish_all_previous_runs(wandb, monkeypatch, how):
    earlier = [wandb.init(), wandb.init(reinit="create_new")]
    if how == "setup":
        wandb.setup(wandb.Settings(reinit="finish_previous"))
    if how == "variable":
        monkeypatch.setenv("WANDB_REINIT", "true")
    if how == "notebook":
        monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=object))
    settings = {"settings": wandb.Settings(reinit=True), "dict": {"reinit": "finish_previous"}}.get(how)
    run = wandb.init(reinit={"argument": True, "word": "finish_previous"}.get(how), settings=settings)
    assert run is wandb.run and run not in earlier
    assert [SaveFolder(other.folder).ending() for other in earlier] == [("finished", "")] * 2


def test_a_side_run_leaves_the_modules_run_alone(wandb):
    main = wandb.init(config={"a": 1})
    with wandb.init(reinit="create_new", config={"a": 2}):
        assert (wandb.run, wandb.config.a) == (main, 1)
        with pytest.raises(wandb.UsageError, match="active in this process"):
            wait_until(SaveFolder(main.folder).journal)
            wandb.init(id=main.id, reinit="create_new")
    assert wandb.run is main


def test_arguments_beat_settings_which_beat_setup_and_variables(wandb, monkeypatch, tmp_path):
    for name in ("ENTITY", "PROJECT", "NAME", "RUN_GROUP", "TAGS"):
        monkeypatch.setenv(f"WANDB_{name}", "variable")
    wandb.setup({"project": "setup", "run_name": "setup", "run_group": "setup"})
    settings = wandb.Settings(run_name="settings", run_group="settings", run_id="i", root_dir="out", console="off")
    run = wandb.init(group="argument", settings=settings)
    assert (run.path, run.name, run.group, run.tags) == ("variable/setup/i", "settings", "argument", ("variable",))
    assert (run.folder, run.project_name()) == (str(tmp_path / "out/runs/setup/settings-i"), "setup")
    assert (run.settings.console, run.settings.mode, run.offline) == ("off", "offline", True)
    assert run.start_time <= time.time() and run.status().sync_items_pending == 0


@pytest.mark.parametrize(
    "options",
    [
        {"reinit": "sometimes"},
        {"mode": "quiet"},
        {"fork_from": "a"},
        {"fork_from": "a?_step=1", "id": "a"},
        {"fork_from": "a?_step=1", "resume": "allow"},
        {"resume_from": "a?_step=1", "id": "b"},
        {"resume_from": "missing?_step=1"},
    ],
    ids=repr,
)
def test_bad_settings_raise_wandbs_error(wandb, options):
    with pytest.raises(wandb.errors.UsageError):
        wandb.init(**options)
    assert wandb.run is None and not Path("runs").exists()


def test_a_disabled_run_looks_for_nothing_and_makes_nothing(wandb):
    run = wandb.init(id="a", resume="must", settings={"mode": "disabled"})
    run.alert("title", "text")
    copy.deepcopy(run).log({"loss": 1})
    os.rmdir(run.dir)
    assert run.disabled and not wandb.init().disabled
    wandb.finish()
    assert len(os.listdir("runs")) == 1


def test_an_id_without_resume_starts_again_and_keeps_the_earlier_points(wandb):
    train(wandb, [1, 2, 3], id="a", config={"lr": 1})
    run = train(wandb, [4, 5], id="a")
    assert (run.resumed, run.starting_step, dict(run.config)) == (False, 0, {})
    (exported,) = SaveFolder("runs").ask("export")["runs"]
    assert (exported["metrics"]["loss"]["value"], exported["abandoned_points"]) == ([4, 5], 3)


def test_a_resumed_summary_has_every_metric(wandb):
    with wandb.init(id="a") as run:
        for row in ({"acc": 1}, {"loss": 2}, {"acc": 3}, {"loss": 4}):
            run.log(row)
    assert dict(wandb.init(id="a", resume="must").summary) == {"acc": 3, "loss": 4}


def test_resume_from_goes_back_in_the_same_run(wandb):
    train(wandb, [1, 2, 3, 4], id="a", name="named")
    with wandb.init(resume_from="a?_step=1") as run:
        assert (run.id, run.step, run.summary["loss"]) == ("a", 2, 2)
        run.log({"loss": 9})
    assert losses("runs") == {"named": {0: 1, 1: 2, 2: 9}}


def test_a_fork_is_drawn_from_its_parent(wandb):
    train(wandb, [1, 2, 3, 4], id="a", name="trunk")
    fork = train(wandb, [9], name="branch", fork_from="a?_step=1")
    train(wandb, [8], id=fork.id, resume="must")
    assert losses("runs") == {"trunk": {0: 1, 1: 2, 2: 3, 3: 4}, "branch": {0: 1, 1: 2, 2: 9, 3: 8}}
    assert losses(fork.folder) == {"branch": {2: 9, 3: 8}}


def test_auto_takes_only_an_interrupted_run_of_its_own_name(wandb):
    crashed = train(wandb, [1], 1, name="a", resume="auto")
    assert not train(wandb, [1], name="b", resume="auto").resumed
    assert wandb.init(name="a", resume="auto").id == crashed.id
    wait_until(lambda: SaveFolder(crashed.folder).status()["launch"] == 2)
    in_other_process("assert not wandb.init(name='a', resume='auto').resumed")


def test_a_run_is_found_by_its_id_whatever_its_folder_is_called(wandb):
    os.rename(train(wandb, [1], id="a", project="p").folder, "runs/p/renamed")
    assert not train(wandb, [], id="renamed", project="p", resume="allow", name="other").resumed
    assert wandb.init(id="a", project="p", resume="must").step == 1


def test_a_run_of_an_earlier_release_is_found_by_its_folders_name(wandb):
    shutil.copytree(Path(__file__).parent / "../data/record/version-1", "runs/old-one")
    assert wandb.init(id="old-one", resume="must").step > 0


def test_alerts_and_preemption_are_recorded(wandb):
    run = wandb.init()
    for _ in range(2):
        wandb.alert(title="Slow", text="one node lags", level=wandb.AlertLevel.WARN)
    wandb.mark_preempting()
    wandb.finish(exit_code=1)
    folder = SaveFolder(run.folder)
    assert [(alert["title"], alert["text"]) for alert in folder.events("alert")] == [("Slow", "one node lags")]
    assert folder.ending() == ("stopped", "preempted")


def work(run, value):
    if value is not None:
        run.log({"loss": value})
        run.config["from_worker"] = True


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_what_workers_log_lands_in_the_run(wandb, method):
    run = wandb.init(name="a", config={"lr": 1}, metrics_to_exclude=["debug"])
    with multiprocessing.get_context(method).Pool(2) as pool:
        pool.starmap(work, [(run, None)] * 4)
        assert guests(run) == 0
        for value in (0, 1):
            copy.deepcopy(run).log({"loss": value})
        pool.starmap(work, [(run, value) for value in range(2, 12)], chunksize=1)
    run.log({"loss": 12})
    run.finish()
    wait_until(lambda: len(losses("runs")["a"]) == 13)
    (exported,) = SaveFolder("runs").ask("export")["runs"]
    assert (sorted(exported["metrics"]["loss"]["value"]), exported["state"]) == (list(range(13)), "finished")
    assert exported["config"] == {"lr": 1, "from_worker": True} and guests(run) <= 2


def test_a_forked_child_logs_through_the_module_and_may_start_a_run_of_its_own(wandb):
    def child():
        wandb.log({"loss": 1, "note": wandb.Table(columns=["a"], data=[[1]])})
        wandb.finish()
        train(wandb, [2], name="own")

    run = wandb.init(name="parent")
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    run.log({"loss": 3})
    run.finish()
    assert losses("runs") == {"parent": {0: 1, 1: 3}, "own": {0: 2}}
    assert list(SaveFolder(run.folder).media()) == ["note"]


@pytest.mark.parametrize("options", ["resume='must'", "", "settings=wandb.Settings(mode='shared', x_primary=False)"])
def test_an_evaluator_joins_a_live_run(wandb, options):
    run = wandb.init(id="a", name="named")
    folder = SaveFolder(run.folder)
    for step in range(4):
        run.log({"loss": step})
    wait_until(lambda: 3 in folder.steps())
    in_other_process(f"wandb.init(id='a', {options}).log({{'acc': 5}}, step=1); wandb.finish(1)")
    run.log({"loss": 4})
    run.finish()
    (exported,) = SaveFolder("runs").ask("export")["runs"]
    assert (exported["name"], exported["state"], folder.launches()) == ("named", "finished", 1)
    assert folder.curves() == {"acc": {1: 5}, "loss": {step: step for step in range(5)}}


def test_of_ranks_that_share_an_id_the_lowest_records_unless_the_run_is_shared(wandb):
    second_rank = {"RANK": "1", "WORLD_SIZE": "2"}
    in_other_process("wandb.init(id='s', mode='shared').log({'loss': 7}, step=5)", **second_rank)
    train(wandb, [1], id="s", name="shared", mode="shared")
    with wandb.init(id="a", name="plain") as run:
        run.log({"loss": 1})
        run.log({"loss": 2})
        wait_until(lambda: 1 in SaveFolder(run.folder).steps())
        in_other_process("wandb.init(id='a').log({'loss': 7}, step=5)", **second_rank)
    assert losses("runs") == {"shared": {0: 1, 5: 7}, "plain": {0: 1, 1: 2}}
