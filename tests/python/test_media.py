import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import stepwatch
import stepwatch.wandb as wandb
from save_folder import wait_until
from stepwatch._media import Item, Media

GIF = (
    b"GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"
)


def test_the_four_kinds_are_recorded_as_they_were_when_logged(folder, tmp_path):
    (tmp_path / "p.gif").write_bytes(GIF)
    values, rows = [0, 1, 1, 4, float("nan")], [["é", 1.5, None]]
    long_text = "é" * 500_000
    with stepwatch.init(folder.path) as run:
        run.log({"loss": 1.0, "val": {"p": stepwatch.Image(tmp_path / "p.gif", caption="c")}}, step=7)
        run.log({"h": stepwatch.Histogram(values, bins=2), "rows": stepwatch.Table("abc", rows)}, step=7)
        run.log({"t": [stepwatch.Text(long_text), stepwatch.Text("")]}, step=8)
        (tmp_path / "p.gif").unlink()
        values.clear()
        rows[0][0] = "changed"
    media = folder.media()
    assert folder.curves() == {"loss": {7: 1.0}}
    assert media["val/p"] == [(7, GIF, "c")]
    assert media["h"] == [(7, {"edges": [0, 2, 4], "counts": [3, 1]}, "1 value NaN or inf")]
    assert media["rows"] == [(7, {"columns": ["a", "b", "c"], "data": [["é", 1.5, None]]}, "")]
    assert media["t"] == [(8, long_text.encode(), ""), (8, b"", "")]


def test_a_bad_item_is_a_warning(folder, caplog, capfd):
    with stepwatch.init(folder.path) as run:
        run.log({"gone": stepwatch.Image("/no/such.png"), "words": stepwatch.Histogram(["x"]), "loss": 1})
        run.log({"ragged": stepwatch.Table(["a"], [[1, 2]]), "flat": stepwatch.Table(["a"], [1])})
    for name in ("gone", "words", "flat"):
        assert f"'{name}' is not recorded" in caplog.text
    assert "'ragged': rows: use lists" in capfd.readouterr().err
    assert folder.media() == {} and folder.steps() == [0]


def test_what_scripts_do_with_wandbs_objects_still_works(folder, caplog):
    class Settings:
        def __getattr__(self, name):
            raise KeyError(name)

    cell = {"k": 1}
    table = wandb.Table(columns=["a", "b"])
    table.data = [{"b": wandb.Molecule("x"), "a": cell}][: wandb.Table.MAX_ROWS]
    picture, counted = pickle.loads(pickle.dumps((wandb.Image(GIF), wandb.Histogram([[1], [2]], num_bins=1))))
    with stepwatch.init(folder.path) as run:
        run.log({"p": [None, picture, "x.png"], "h": counted, "t": table, "settings": Settings()})
        cell["k"] = 2
    assert folder.media() == {
        "h": [(0, {"edges": [1, 2], "counts": [2]}, "")],
        "p": [(0, GIF, "")],
        "t": [(0, {"columns": ["a", "b"], "data": [[{"k": 1}, None]]}, "")],
    }
    assert "'p' is not recorded: a part of the list" in caplog.text


def test_steps_go_on_while_an_item_is_being_encoded(folder):
    may_end = threading.Event()

    class Slow(Media):
        _item = Item("text", lambda: b"late" if may_end.wait(120) else b"")

    with stepwatch.init(folder.path) as run:
        run.log({"slow": Slow()}, step=1)
        run.log({"loss": 1}, step=2)
        wait_until(lambda: folder.steps() == [2])
        pickle.loads(pickle.dumps(run)).log({"copy": stepwatch.Text("x")})
        may_end.set()
    assert folder.media() == {"slow": [(1, b"late", "")]}


def test_media_for_a_stuck_recorder_are_dropped_before_any_number_is(folder, monkeypatch):
    monkeypatch.setattr("stepwatch._media_sender.WAITING_BYTES", 30 << 20)
    with stepwatch.init(folder.path) as run:
        os.kill(run._recorder._process.pid, signal.SIGSTOP)
        for step in range(5):
            run.log({"loss": 1, "t": stepwatch.Text("x" * (20 << 20))}, step=step)
        os.kill(run._recorder._process.pid, signal.SIGCONT)
    assert folder.steps() == [0, 1, 2, 3, 4]
    assert [event["step"] for event in folder.events("media")] == [0, 1] and run.dropped == 3


def test_media_are_written_at_exit(folder):
    script = "import stepwatch, sys; stepwatch.init(sys.argv[1]).log({'t': stepwatch.Text('x' * 3_000_000)})"
    subprocess.run([sys.executable, "-c", script, folder.path], check=True)
    assert len(folder.media()["t"][0][1]) == 3_000_000


def test_the_stand_in_for_wandb_records_its_objects(folder, tmp_path):
    with wandb.init(dir=tmp_path) as run:
        table = wandb.Table(columns=["picture"])
        table.add_data(wandb.Image(GIF, caption="one"))
        table.add_column("n", [2])
        run.log({"t": table, "h": wandb.Histogram(np_histogram=([1], [0, 1]))})
    folder.path = Path(run.folder)
    assert folder.media() == {
        "h": [(0, {"edges": [0, 1], "counts": [1]}, "")],
        "t": [(0, {"columns": ["picture", "n"], "data": [["picture of row 1", 2]]}, "")],
        "t/picture": [(0, GIF, "row 1: one")],
    }
