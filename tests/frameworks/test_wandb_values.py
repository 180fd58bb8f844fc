"""Arrays, DataFrames and configs of real libraries, given to the stand-in for W&B."""

import io
import sys
import wave
from pathlib import Path

import numpy as np
import pytest
from save_folder import SaveFolder

PIL = pytest.importorskip("PIL.Image")


@pytest.fixture
def wandb(tmp_path, monkeypatch):
    """Other tests in this process use the real W&B, so the stand-in must not go on serving its name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    import stepwatch.wandb

    yield stepwatch.wandb
    stepwatch.wandb.finish()


def logged(wandb, values):
    with wandb.init() as run:
        run.log(values)
    return {name: items[0][1] for name, items in SaveFolder(run.folder).media().items()}, Path(run.folder)


def pixels_of(png):
    return np.asarray(PIL.open(io.BytesIO(png))).tolist()


def test_masks_and_faint_pictures_are_not_black(wandb):
    mask = np.array([[0, 1]])
    pictures = {kind: wandb.Image(mask.astype(kind)) for kind in ("bool", "uint8", "int64", "float32")}
    pictures["tiny"] = wandb.Image(mask * 1e-6)
    pictures["raw"] = wandb.Image(mask * 20.0, normalize=False)
    box = {"position": {"minX": 0}, "class_id": 3}
    pictures["p"] = wandb.Image(mask, masks={"truth": {"mask_data": mask * 3}}, boxes={"found": {"box_data": [box]}})
    media, _ = logged(wandb, pictures)
    assert media.pop("p/boxes/found") == {"columns": list(box), "data": [list(box.values())]}
    assert pixels_of(media.pop("raw")) == [[0, 20]]
    assert [pixels_of(png) for png in media.values()] == [[[0, 255]]] * 7


def test_bare_arrays_and_dataframes(wandb):
    pandas, torch = pytest.importorskip("pandas"), pytest.importorskip("torch")
    values = {
        "small": torch.tensor([1.0, 2.0], requires_grad=True),
        "tensors": [torch.tensor(1.0), torch.tensor(2.0)],
        "series": pandas.Series([1.0, 2.0]),
        "large": np.arange(100.0).reshape(10, 10),
        "frame": pandas.DataFrame({"item": ["a"], "n": [1]}),
    }
    media, _ = logged(wandb, values)
    assert media["small"]["data"] == media["tensors"]["data"] == media["series"]["data"] == [[0, 1], [1, 2]]
    assert media["large"]["counts"] == np.histogram(values["large"], 64)[0].tolist()
    assert media["frame"] == {"columns": ["item", "n"], "data": [["a", 1]]}


def test_sound_and_video_from_arrays(wandb):
    frames = np.arange(3, dtype="uint8").reshape(3, 1, 1, 1) * np.ones((3, 3, 4, 5), "uint8")
    media, folder = logged(wandb, {"v": wandb.Video(frames, fps=10), "s": wandb.Audio(np.full((9, 2), 0.5), 8000)})
    video = PIL.open(io.BytesIO(media["v"]))
    assert (video.size, video.n_frames, video.info["duration"]) == ((5, 4), 3, 100)
    with wave.open(str(folder / "files/media/s_step0.wav")) as sound:
        assert (sound.getnchannels(), sound.getnframes(), sound.readframes(1)) == (2, 9, b"\x00\x40" * 2)


def test_omegaconf_and_absl_as_config(wandb):
    omegaconf, flags = pytest.importorskip("omegaconf"), pytest.importorskip("absl.flags")
    settings = omegaconf.OmegaConf.create({"lr": 1, "net": {"rate": "${lr}", "path": "???", "odd": "${nowhere}"}})
    given = flags.FlagValues()
    flags.DEFINE_integer("depth", 2, "", flag_values=given)
    with wandb.init(config=settings) as run:
        run.config.update(given)
        run.config.nested = settings.net
    net = {"rate": 1, "path": "???", "odd": "${nowhere}"}
    assert SaveFolder(run.folder).declared("config") == {"lr": 1, "net": net, "depth": 2, "nested": net}
