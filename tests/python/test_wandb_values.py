"""What the stand-in for W&B takes beside numbers: configs, bare values, charts, files and artifacts."""

import io
import subprocess
import threading
import wave
from pathlib import Path

import pytest
from save_folder import SaveFolder
from stepwatch.wandb._copies import in_background
from test_wandb import wandb  # noqa: F401

# ruff: noqa: F811


def media_of(run):
    run.finish()
    return {name: [content for _, content, _ in items] for name, items in SaveFolder(run.folder).media().items()}


@pytest.fixture
def slow_disk():
    """Holds back all copies until it is called."""
    may_go = threading.Event()
    in_background("", may_go.wait)
    yield may_go.set
    may_go.set()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.yaml", "wandb_version: 1\nlr:\n  desc: rate\n  value: 0.1\nnet: {value: 1, depth: 2}"),
        ("c.yml", "\ufefflr: 0.1\r\nnet: {value: 1, depth: 2}"),
        ("c.json", '\ufeff{"lr": 0.1, "net": {"value": 1, "depth": 2}}'),
    ],
)
def test_a_file_is_a_config(wandb, name, text):
    pytest.importorskip("yaml")
    Path(name).write_text(text)
    Path("config-defaults.yaml").write_text("lr: {value: 5}\nepochs: {value: 3}")
    run = wandb.init(config=name)
    run.finish()
    expected = {"lr": 0.1, "epochs": 3, "net": {"value": 1, "depth": 2}}
    assert dict(run.config) == SaveFolder(run.folder).declared("config") == expected


@pytest.mark.parametrize(("text", "cause"), [(None, "No such file"), ("{", "line 1"), ("[1]", "not a list")])
def test_a_bad_config_file_is_named(wandb, text, cause):
    if text:
        Path("c.json").write_text(text)
    with pytest.raises(ValueError, match=rf"c\.json.*{cause}"):
        wandb.init(config="c.json")


def test_what_is_assigned_to_the_config_is_recorded(wandb):
    wandb.config = {"before": 1}
    run = wandb.init(config={"given": 2})
    wandb.config = own = {"after": 3}
    assert wandb.config is own and run.config.after == 3
    wandb.config.update({"later": 4}, allow_val_change=True)
    run.finish()
    assert SaveFolder(run.folder).declared("config") == {"before": 1, "given": 2, "after": 3, "later": 4}


def test_texts_and_lists_are_kept(wandb, caplog):
    run, values = wandb.init(), [3, 1.5]
    run.log({"phase": "warm-up", "per_class": values, "loss": 1, "odd": object()})
    values.clear()
    for phase in ("warm-up", "decay", "warm-up"):
        run.log({"phase": phase})
    run.summary["best"] = {"path": "step7.pt", "loss": 0.5}
    run.summary["other"] = 1
    assert media_of(run) == {
        "phase": [b"warm-up", b"decay", b"warm-up"],
        "per_class": [{"columns": ["index", "value"], "data": [[0, 3], [1, 1.5]]}],
        "best/path": [b"step7.pt"],
    }
    assert SaveFolder(run.folder).read("metrics.json") == {"loss": 1, "best/loss": 0.5, "other": 1}
    assert run.summary["best"]["path"] == "step7.pt"
    assert len(caplog.messages) == 1 and "'odd' is not a single number" in caplog.text


def test_a_chart_is_the_table_behind_it(wandb):
    run, table = wandb.init(), wandb.Table(["x", "y"], [[1, 2]])
    truth, scores = [0, 1, 1, 0], [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8], [0.6, 0.4]]
    charts = {
        "line": wandb.plot.line(table, "x", "y"),
        "own": wandb.plot_table("spec", table, {}),
        "series": wandb.plot.line_series([0, 1], [[5, 6]], keys=["a"]),
        "matrix": wandb.plot.confusion_matrix(probs=scores, y_true=truth, class_names=["no", "yes"]),
        "roc": wandb.plot.roc_curve(truth, scores, labels=["no", "yes"], classes_to_plot=[1]),
        "pr": wandb.plot.pr_curve(truth, scores, classes_to_plot=[1], interp_size=3),
    }
    run.log(charts)
    assert {name: tables[0]["data"] for name, tables in media_of(run).items()} == {
        "line_table": [[1, 2]],
        "own_table": [[1, 2]],
        "series_table": [[0, "a", 5], [1, "a", 6]],
        "matrix_table": [["no", "no", 2], ["no", "yes", 0], ["yes", "no", 1], ["yes", "yes", 1]],
        "roc_table": [["yes", 0, 0], ["yes", 0, 0.5], ["yes", 0.5, 1], ["yes", 1, 1]],
        "pr_table": [[1, 0.667, 1], [1, 1, 0.5], [1, 1, 0]],
    }


def test_a_table_can_be_read_and_extended(wandb):
    table = wandb.Table(columns=["a"], data=[[1], [2]])
    table.add_computed_columns(lambda index, row: {"b": index + 10 * row["a"]})
    assert (table.get_column("b"), list(table.iterrows())) == ([10, 21], [(0, [1, 10]), (1, [2, 21])])
    for too_short in (lambda: table.add_data(1), lambda: table.add_column("c", [1])):
        with pytest.raises(ValueError, match="a value for each"):
            too_short()


def test_sound_video_and_pages_are_kept_as_files(wandb):
    run = wandb.init(metrics_to_exclude=["private*"])
    Path("clip.mp4").write_bytes(b"frames")
    run.log({"val/clip": [wandb.Video("clip.mp4"), wandb.Video(io.BytesIO(b"more"), format="mp4")]}, step=3)
    Path("clip.mp4").unlink()
    run.log({"tone": wandb.Audio([0.0, 1.0, -2.0], 8000), "private": wandb.Html("x")}, step=3)
    run.log({"t": wandb.Table(["page"], [[wandb.Html("<b>é</b>")]]), "cloud": wandb.Object3D({"a": 1})}, step=3)
    assert media_of(run)["val/clip"] == [b"`files/media/val_clip_step3.mp4`", b"`files/media/val_clip_step3_2.mp4`"]
    files = {path.name: path.read_bytes() for path in Path(run.folder, "files/media").iterdir()}
    with wave.open(io.BytesIO(files.pop("tone_step3.wav"))) as sound:
        assert (sound.getframerate(), sound.readframes(9)) == (8000, b"\x00\x00\xff\x7f\x01\x80")
    assert files == {
        "val_clip_step3.mp4": b"frames",
        "val_clip_step3_2.mp4": b"more",
        "t_page_step3.html": "<b>é</b>".encode(),
        "cloud_step3.pts.json": b'{"a": 1}',
    }


def test_an_artifact_comes_back_in_a_later_run(wandb, slow_disk, caplog):
    first, weights = wandb.init(project="p"), Path("model.pt")
    for content, aliases in ((b"1" * (2 << 20), ["best"]), (b"2", None)):
        weights.write_bytes(content)
        artifact = wandb.Artifact("model", type="model", metadata={"bytes": len(content)})
        artifact.add_file(weights)
        weights.unlink()
        with artifact.new_file("about/notes.csv") as file:
            file.write("step,loss\n1,2\n2,1\n")
        artifact.add(wandb.Table(["a"], [[1]]), "scores")
        logged = wandb.log_artifact(artifact, aliases=aliases)
    slow_disk()
    assert (logged.wait().name, first.log_artifact(logged).wait().version) == ("model:v1", "v1")
    first.finish()
    second = wandb.init(project="q")
    best, latest = second.use_artifact("us/p/model:best"), wandb.use_artifact("p/model:latest")
    assert Path(best.download(), "model.pt").stat().st_size == best.metadata["bytes"] == 2 << 20
    assert Path(latest.get_entry("model.pt").download("out")).read_bytes() == b"2"
    assert latest.get("scores").data == [[1]] and not caplog.text
    second.finish()
    assert Path(first.folder, ".stepwatch/artifacts/model/v0.metadata.json").stat().st_mode & 0o077 == 0
    assert len(SaveFolder("runs").ask("ls", "--json")["runs"]) == 2


def test_a_file_that_is_rewritten_too_soon_is_not_passed_off_as_the_old_one(wandb, slow_disk, caplog):
    run = wandb.init()
    Path("model.pt").write_bytes(b"1" * (2 << 20))
    artifact = run.log_artifact("model.pt", name="model")
    Path("model.pt").write_bytes(b"2")
    slow_disk()
    with pytest.raises(wandb.errors.CommError):
        artifact.wait().download()
    assert "model.pt was rewritten before it could be copied" in caplog.text


def test_what_only_the_servers_know_raises(wandb):
    run = wandb.init()
    declared = run.use_artifact("team/project/data:v3")
    for ask in (declared.download, wandb.Api, lambda: wandb.restore("model.pt"), lambda: run.use_model("m")):
        with pytest.raises(wandb.errors.CommError):
            ask()
    with pytest.raises(ValueError, match="leads out"):
        declared.add_file(__file__, name="../x")


@pytest.mark.parametrize("root", [".", "scratch"], ids=["a repository", "an ignored folder"])
def test_logged_code_is_private_and_has_no_ignored_files_or_lists_of_secrets(wandb, root):
    subprocess.run(["git", "init", "-q"], check=True)
    Path(".gitignore").write_text("/local_settings.py\nscratch/\n")
    Path("scratch").mkdir()
    for name in ("local_settings.py", f"{root}/train.py", f"{root}/secrets.py"):
        Path(name).write_text("KEY = 1")
    run = wandb.init()
    assert [entry.name for entry in run.log_code(root).files()] == ["train.py"]
    assert Path(run.folder, ".stepwatch/artifacts/source-code/v0/train.py").stat().st_mode & 0o777 == 0o600


def test_saved_files_and_code_are_copied(wandb):
    for name in ("out/a.txt", "train.py", "pkg/net.py", ".env", ".hidden/x.py", "env/pyvenv.cfg", "env/y.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("early")
    run = wandb.init(id="first", project="project")
    wandb.save("out/*.txt")
    assert [entry.name for entry in run.log_code().files()] == ["train.py", "pkg/net.py"]
    for name in ("out/a.txt", "out/b.txt"):
        Path(name).write_text("the last")
    run.finish()
    wandb.init()
    for name in ("out/a.txt", "out/b.txt"):
        with wandb.restore(name, run_path="us/project/first") as file:
            assert file.read() == "the last"
