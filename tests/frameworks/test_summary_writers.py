"""The real SummaryWriters under `stepwatch run`."""

import sys

import pytest
from launching import Project
from save_folder import SaveFolder

SCRIPT = """
    import os, torch
    from {package} import SummaryWriter

    rank = int(os.environ.get("RANK", 0))
    writer = SummaryWriter()
    for step in (1, 2):
        writer.add_scalar("loss", torch.tensor(step + 10.0 * rank), step)
        writer.add_scalars("lr", {{"a": 0.1}}, step)
    writer.add_image("sample", torch.zeros(3, 4, 4), 2)
    writer.add_histogram("weights", torch.arange(5.0), 2, bins="auto")
    writer.add_text("note", "hello", 2)
    writer.add_hparams({{"width": 8}}, {{"best": 0.25}})
    writer.close()
"""
TWO_RANKS = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", "train.py"]


@pytest.mark.parametrize(
    ("package", "command"),
    [("torch.utils.tensorboard", None), ("tensorboardX", None), ("torch.utils.tensorboard", TWO_RANKS)],
    ids=["torch", "tensorboardX", "two ranks"],
)
def test_all_that_a_writer_is_given_is_one_run(tmp_path, package, command):
    pytest.importorskip(package)
    project = Project(tmp_path)
    _, errors = project.run(SCRIPT.format(package=package), "--name", "a", command=command)
    assert "not recorded" not in errors
    assert project.curves() == {"loss": {1: 1, 2: 2}, "lr/a": {1: 0.1, 2: 0.1}}
    folder = SaveFolder(tmp_path / "runs/a")
    media = folder.media()
    assert media["sample"][0][1].startswith(b"\x89PNG") and media["note"][0][:2] == (2, b"hello")
    assert sum(media["weights"][0][1]["counts"]) == 5
    assert folder.declared("config") == {"width": 8} and folder.read("metrics.json")["best"] == 0.25
    assert [run["state"] for run in project.runs()] == ["finished"]
    assert any(path.stat().st_size > 100 for path in tmp_path.glob("runs/*/events.out.tfevents.*"))


def test_lightnings_default_logger_gives_its_hyperparameters(tmp_path):
    pytest.importorskip("lightning")
    script = """
        from lightning.pytorch.loggers import TensorBoardLogger

        logger = TensorBoardLogger("runs", default_hp_metric=False)
        logger.log_hyperparams({"width": 8, "rate": 0.5, "optimizer": "sgd"}, {"best": 1})
        logger.log_metrics({"loss": 2.5}, step=49)
    """
    project = Project(tmp_path)
    project.run(script, "--name", "a")
    assert project.curves()["loss"] == {49: 2.5}
    assert SaveFolder(tmp_path / "runs/a").declared("config") == {"width": 8, "rate": 0.5, "optimizer": "sgd"}
