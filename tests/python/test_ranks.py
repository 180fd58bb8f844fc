import sys
from types import SimpleNamespace

import pytest
import stepwatch
from save_folder import SaveFolder, take, wait_until


def init_as(monkeypatch, folder, variables, **options):
    """Opens a run and logs once, with a launcher's variables."""
    with monkeypatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, str(value))
        run = stepwatch.init(folder.path, **options)
        run.log({"loss": 1}, 1)
    return run


def test_a_lora_rank_is_no_rank(folder, monkeypatch):
    init_as(monkeypatch, folder, {"RANK": 8}).finish()
    assert folder.steps() == [1]


def test_a_rank_of_minus_one_is_no_rank(folder, monkeypatch):
    init_as(monkeypatch, folder, {}, rank=-1).finish()
    assert folder.steps() == [1]


def test_each_task_of_a_slurm_job_records_its_own_folder(folder, monkeypatch):
    folders = [SaveFolder(folder.path / str(task)) for task in range(3)]
    for task, own in enumerate(folders):
        init_as(monkeypatch, own, {"SLURM_JOB_ID": 7, "SLURM_PROCID": task}).finish()
    assert [own.steps() for own in folders] == [[1]] * 3


def test_the_last_rank_is_recorded_and_steered_if_only_it_logs(folder, monkeypatch):
    options = {"config": {"lr": 1}, "resume_step": 0, "actions": ["stop"]}
    with init_as(monkeypatch, folder, {"RANK": 7, "WORLD_SIZE": 8}, **options) as run:
        folder.await_declaration()
        folder.send("stop")
        assert take(run, 1) == ["stop"]
    assert (folder.steps(), folder.declared("config"), folder.declared("resume_step")) == ([1], {"lr": 1}, 0)


@pytest.mark.parametrize("launcher", ["torchrun", "lightning", "torch.distributed"])
def test_a_higher_rank_is_silent_where_a_lower_one_records(folder, monkeypatch, caplog, capfd, launcher):
    first = init_as(monkeypatch, folder, {})
    variables = {"torchrun": {"RANK": 1, "WORLD_SIZE": 2}, "lightning": {"LOCAL_RANK": 1, "WORLD_SIZE": 2}}
    if launcher == "torch.distributed":
        answers = {"is_available": True, "is_initialized": True, "get_rank": 1, "get_world_size": 2}
        joined = SimpleNamespace(**{name: lambda value=value: value for name, value in answers.items()})
        monkeypatch.setitem(sys.modules, "torch.distributed", joined)
    # The two are in one process here, where a second run in a folder ends the first.
    monkeypatch.setattr("stepwatch._opening._open_runs", {})
    second = init_as(monkeypatch, folder, variables.get(launcher, {"RANK": 0, "WORLD_SIZE": 1}))
    first.log({"loss": 1}, 2)
    wait_until(lambda: second._recorder.is_left_out)
    second.log({"loss": 9}, 2)
    second.finish()
    first.finish()
    assert (folder.curves(), second.summary["loss"]) == ({"loss": {1: 1, 2: 1}}, 9)
    assert not caplog.records and not capfd.readouterr().err


def test_a_given_rank_is_told_that_nobody_records(folder, monkeypatch, capfd):
    init_as(monkeypatch, folder, {}, rank=1).finish()
    assert f"nothing is recorded in {folder.path}" in capfd.readouterr().err
    assert not folder.path.exists()


def test_a_rank_that_never_logs_leaves_nothing(folder, monkeypatch):
    monkeypatch.setenv("OMPI_COMM_WORLD_RANK", "1")
    stepwatch.init(folder.path, {"lr": 1}, name="a").finish()
    assert not folder.path.exists()
