"""The capture of SummaryWriters, with a small double of tensorboardX. tests/frameworks has the real ones."""

import os
import subprocess
import sys
import textwrap

import pytest
from save_folder import SaveFolder

DOUBLE = """
    import os

    class FileWriter:
        def __init__(self, logdir, max_queue=10, flush_secs=120, filename_suffix=""):
            os.makedirs(logdir, exist_ok=True)
            self.path = os.path.join(logdir, "events.out.tfevents.1.host" + filename_suffix)
            open(self.path, "a").close()

    class SummaryWriter:
        def __init__(self, logdir="runs/today"):
            self.logdir, self.file_writer = logdir, FileWriter(logdir, 10, 120)

        def add_scalar(self, tag, scalar_value, global_step=None):
            pass

        def add_scalars(self, main_tag, tag_scalar_dict, global_step=None):
            pass

        def add_hparams(self, hparam_dict, metric_dict):
            for name, value in metric_dict.items():
                SummaryWriter(self.logdir + "/trial").add_scalar(name, value)

        def close(self):
            pass
"""


@pytest.fixture
def run(project):
    project.write("tensorboardX/__init__.py", DOUBLE)
    start = "from tensorboardX import SummaryWriter\n"
    return lambda script, *flags, **named: project.run(start + textwrap.dedent(script), *flags, **named)


def test_a_default_writer_gives_one_run_under_the_filter(project, run):
    script = """
        writer = SummaryWriter()
        for step in (1, 2):
            writer.add_scalar("loss", 0.1 * step, global_step=step)
            writer.add_scalar("debug", 1, step)
            writer.add_scalar("uncounted", step)
            writer.add_scalars("lr", {"a": 1, "b": 2}, step)
            print(f"step {step} | printed_loss 0.5")
        writer.add_hparams({"width": 8}, {"best": 0.25})
    """
    run(script, "--exclude", "debug", "--name", "a")
    expected = {"loss": {1: 0.1, 2: 0.2}, "uncounted": {0: 1, 1: 2}, "lr/a": {1: 1, 2: 1}, "lr/b": {1: 2, 2: 2}}
    assert project.curves() == expected
    folder = SaveFolder(project.path / "runs/a")
    assert folder.declared("config") == {"width": 8} and folder.read("metrics.json")["best"] == 0.25
    assert (project.path / "runs/today/events.out.tfevents.1.host.stepwatch").exists()


def test_writers_do_not_overwrite_each_other_and_validation_does_not_rewind(project, run):
    run("""
        train, val, other = SummaryWriter("runs/x/train"), SummaryWriter("runs/x/val"), SummaryWriter("runs/x/b")
        for epoch in range(3):
            for step in range(10 * epoch, 10 * epoch + 10):
                train.add_scalar("loss", 1, step)
            val.add_scalar("loss", 2, epoch)
            other.add_scalar("val/loss", 3, epoch)
    """)
    assert {name: len(curve) for name, curve in project.curves().items()} == {
        "train/loss": 30,
        "val/loss": 3,
        "b/val/loss": 3,
    }


def test_a_writer_that_came_first_joins_the_wandb_run_and_each_keeps_its_steps(project, run):
    run("""
        import wandb
        writer = SummaryWriter()
        writer.add_scalar("early", 1, 0)
        wandb.init(config={"lr": 1})
        for n in range(4):
            wandb.log({"a": n, "both": n})
            writer.add_scalar("b", n, 100 * n + 100)
            writer.add_scalar("both", -n, 100 * n + 100)
    """)
    by_call, by_writer = {n: n for n in range(4)}, {100 * n + 100: n for n in range(4)}
    apart = {step: -value for step, value in by_writer.items()}
    expected = {"early": {0: 1}, "a": by_call, "both": by_call, "b": by_writer, "tensorboard/both": apart}
    assert project.curves() == expected
    assert SaveFolder(project.folders()[0]).launches() == 1


def test_a_value_that_goes_to_both_loggers_at_one_step_is_one_curve(project, run):
    run("""
        import wandb
        wandb.init()
        writer = SummaryWriter()
        for step in (10, 20, 30):
            writer.add_scalar("loss", step, step)
            wandb.log({"loss": step}, step=step)
    """)
    assert project.curves() == {"loss": {10: 10, 20: 20, 30: 30}}


def test_writers_in_turn_are_runs_of_their_own(project, run):
    run("""
        for rate in (1, 2):
            writer = SummaryWriter(f"runs/rate{rate}")
            writer.add_scalar("loss", rate, 0)
            writer.close()
    """)
    assert project.all_curves() == [{"loss": {0: 1}}, {"loss": {0: 2}}]


def test_only_the_lowest_rank_that_writes_records(project, run):
    script = "import os\nfor step in range(3): SummaryWriter().add_scalar('rank', int(os.environ['RANK']), step)"
    ranks = f"export WORLD_SIZE=2; RANK=1 {sys.executable} train.py & RANK=0 {sys.executable} train.py; wait"
    run(script, command=["sh", "-c", ranks])
    assert project.curves() == {"rank": {0: 0, 1: 0, 2: 0}}


@pytest.mark.parametrize("start", ["wandb.init(sync_tensorboard=True)", "wandb.tensorboard.patch(); wandb.init()"])
def test_sync_tensorboard_needs_no_wrapper(project, start):
    project.write("tensorboardX/__init__.py", DOUBLE)
    script = (
        f"import stepwatch.wandb as wandb, tensorboardX; {start}; tensorboardX.SummaryWriter().add_scalar('a', 1, 5)"
    )
    paths = os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry)
    subprocess.run([sys.executable, "-c", script], cwd=project.path, env=os.environ | {"PYTHONPATH": paths}, check=True)
    assert project.curves() == {"a": {5: 1}}
