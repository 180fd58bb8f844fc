"""Media from real libraries. STEPWATCH_EVENT_FOLDERS may name more folders of event files, parted by colons."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
import stepwatch
import torch
from save_folder import SaveFolder

PIL = pytest.importorskip("PIL.Image")
PIXELS = np.arange(5 * 6 * 3, dtype="uint8").reshape(5, 6, 3)


def pixels_of(png):
    return np.asarray(PIL.open(io.BytesIO(png)))


def tensorboards_items(path):
    """By tag, each item's step and content, as TensorBoard's own loader has them."""
    from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
    from tensorboard.util.tensor_util import make_ndarray

    plugins, found = {}, {}
    for event in EventFileLoader(str(path)).Load():
        for value in event.summary.value:
            plugin = plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
            if plugin in ("images", "audio", "text", "histograms", "pr_curves"):
                array = make_ndarray(value.tensor)
                parts = array[2:] if plugin == "images" else array if plugin == "audio" else [array]
                found.setdefault(value.tag, []).extend((event.step, plugin, part) for part in parts)
    return {tag: items for tag, items in found.items() if items}


def assert_same_item(ours, plugin, theirs):
    if plugin == "histograms":
        buckets = np.column_stack([ours["edges"][:-1], ours["edges"][1:], ours["counts"]])
        np.testing.assert_allclose(buckets.astype("float32"), theirs, rtol=1e-6)
    elif plugin == "pr_curves":
        np.testing.assert_array_equal(np.array(ours["data"]).T[[3, 4, 5, 6, 1, 2]], theirs)
    elif plugin == "text" and theirs.size > 1:
        assert [cell.strip() for line in ours.splitlines()[2:] for cell in line.split(b"|")[1:-1]] == [*theirs.flat]
    else:
        assert ours == (theirs.item() if plugin == "text" else theirs)


def assert_as_in_tensorboard(path):
    ours, theirs = SaveFolder(path).media(), tensorboards_items(path)
    assert {tag: [item[0] for item in items] for tag, items in ours.items()} == {
        tag: [item[0] for item in items] for tag, items in theirs.items()
    }
    for tag, items in theirs.items():
        for (_, content, _), (_, plugin, expected) in zip(ours[tag], items, strict=True):
            assert_same_item(content, plugin, expected)
    return sum(map(len, ours.values()))


@pytest.mark.parametrize("library", ["torch.utils.tensorboard", "tensorboardX"])
def test_event_files_read_as_in_tensorboard(library, tmp_path):
    random = np.random.default_rng(0)
    with pytest.importorskip(library).SummaryWriter(str(tmp_path)) as writer:
        for step in range(0, 30, 10):
            writer.add_histogram("h", random.normal(size=999), step)
            writer.add_image("p", PIXELS + step, step, dataformats="HWC")
            writer.add_text("t", f"*é* {step}", step)
            writer.add_pr_curve("c", random.random(99) > 0.5, random.random(99), step)
    (path,) = tmp_path.iterdir()
    assert assert_as_in_tensorboard(path) == 12


@pytest.mark.parametrize("root", filter(None, os.environ.get("STEPWATCH_EVENT_FOLDERS", "").split(":")))
def test_other_event_files_read_as_in_tensorboard(root):
    counts = [assert_as_in_tensorboard(path) for path in Path(root).rglob("*tfevents*") if tensorboards_items(path)]
    print(f"{root}: {sum(counts)} items in {len(counts)} files")
    assert counts


@pytest.mark.parametrize(
    "picture",
    [
        PIXELS,
        PIXELS / 255 - 1e-4,
        PIXELS.transpose(2, 0, 1),
        PIXELS.astype("int64"),
        torch.tensor(PIXELS / 255, requires_grad=True).permute(2, 0, 1),
        torch.tensor(PIXELS / 127.5 - 1)[None],
        torch.tensor(PIXELS).bfloat16(),
        PIL.fromarray(PIXELS),
    ],
    ids=["bytes", "unit floats", "channels first", "integers", "a graph's tensor", "a batch", "bfloat16", "PIL"],
)
def test_a_picture_keeps_its_pixels(picture, folder):
    with stepwatch.init(folder.path) as run:
        run.log({"p": stepwatch.Image(picture)})
    np.testing.assert_array_equal(pixels_of(folder.media()["p"][0][1]), PIXELS)


def test_a_histogram_is_numpys_and_a_figure_is_drawn_at_once(folder):
    figure = pytest.importorskip("matplotlib.figure").Figure(figsize=(2, 1), dpi=50, facecolor="red")
    weights = torch.randn(100, 10)
    counts, edges = np.histogram(weights.double().numpy(), 64)
    with stepwatch.init(folder.path) as run:
        run.log({"h": stepwatch.Histogram(weights), "f": figure})
        weights.zero_()
        figure.set_facecolor("blue")
    media = folder.media()
    assert media["h"][0][1] == {"edges": pytest.approx(edges), "counts": counts.tolist()}
    assert pixels_of(media["f"][0][1])[49, 99].tolist() == [255, 0, 0, 255]


def test_wandbs_own_objects_are_recorded_and_its_files_read_alike(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    wandb = pytest.importorskip("wandb")

    def values():
        return {
            "p": [wandb.Image(PIXELS, caption="one"), wandb.Image(PIXELS + 1, caption="two")],
            "h": wandb.Histogram([1, 2, 2], num_bins=2),
            "t": wandb.Table(["a", "b"], [["x", 1]]),
        }

    with wandb.init(mode="offline", dir=tmp_path) as theirs, stepwatch.init(folder.path) as ours:
        ours.log(values(), step=3)
        theirs.log(values(), step=3)
    media = folder.media()
    assert media == SaveFolder(tmp_path / "wandb").media()
    assert media["h"] == [(3, {"edges": [1, 1.5, 2], "counts": [1, 2]}, "")]
    np.testing.assert_array_equal(pixels_of(media["p"][1][1]), PIXELS + 1)


def test_lightnings_image_and_table_calls(folder):
    lightning = pytest.importorskip("lightning")
    from stepwatch.lightning import StepwatchLogger

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(2, 1)

        def training_step(self, batch, index):
            self.logger.log_image("p", [PIXELS], caption=[f"batch {index}"])
            self.logger.log_text("t", columns=["a"], data=[[index]])
            return self.layer(batch).sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    logger = StepwatchLogger(folder.path)
    trainer = lightning.Trainer(logger=logger, max_steps=2, enable_checkpointing=False, enable_progress_bar=False)
    trainer.fit(Model(), torch.utils.data.DataLoader(torch.ones(4, 2)))
    logger.finish()
    media = folder.media()
    assert [(step, caption) for step, _, caption in media["p"]] == [(0, "batch 0"), (1, "batch 1")]
    assert media["t"][1] == (1, {"columns": ["a"], "data": [[1]]}, "")


def test_composers_image_and_table_calls(folder):
    composer = pytest.importorskip("composer")
    from test_composer import trainer_for

    class Samples(composer.Callback):
        def epoch_end(self, state, logger):
            logger.log_images(np.stack([PIXELS, PIXELS]), "p", channels_last=True)
            logger.log_table(["a"], [[1]], "t")

    trainer = trainer_for(folder, Samples())
    trainer.fit()
    trainer.close()
    media = folder.media()
    assert [step for step, _, _ in media["p"]] == [10, 10]
    assert media["t"] == [(10, {"columns": ["a"], "data": [[1]]}, "")]
