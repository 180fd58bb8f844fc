"""`plot`: still charts, live ones, and live ones in a Jupyter kernel."""

import os
import signal
import sys
from xml.etree import ElementTree

import pytest
import stepwatch
from outputs import Markup, followers_of, shown, write_run
from save_folder import wait_until


@pytest.fixture
def trainer(folder):
    with stepwatch.init(folder.path, provenance=False) as run:
        run.log({"loss": 2.0}, step=1)
        wait_until(lambda: folder.steps() == [1])
        yield run


def test_a_chart_is_saved_as_it_is_shown(tmp_path):
    write_run(tmp_path / "a", [3, 2, 1])
    chart = stepwatch.read(tmp_path / "a").plot("loss", title="", y_label="nats", rename={"a": "Ours"})
    chart.save(tmp_path / "loss.svg")
    texts = [text.text for text in ElementTree.parse(tmp_path / "loss.svg").iterfind(".//{*}text")]
    assert {"nats", "Ours"} <= set(texts) and "loss" not in texts
    assert chart.svg in chart._repr_html_()
    assert "id" not in shown(chart).attributes and "script" not in shown(chart).tags
    with pytest.raises(FileNotFoundError, match="missing/loss.svg"):
        chart.save(tmp_path / "missing/loss.svg")
    with pytest.raises(ValueError, match="name the figure .png, .svg or .pdf"):
        chart.save(tmp_path / "loss.gif")


def test_a_live_chart_follows_to_the_end_of_the_run(trainer, folder):
    chart = stepwatch.read(folder.path, derive={"twice": "2 * loss"}).plot("twice", follow=0.01)
    assert chart.is_following and len(followers_of(folder.path)) == 1
    trainer.log({"loss": 1.0}, step=500)
    wait_until(lambda: "400" in shown(chart).texts)
    trainer.log({"loss": 0.5}, step=900)
    trainer.finish()
    assert chart.wait(120) and not followers_of(folder.path)
    assert "The runs have ended." in shown(chart).texts
    assert chart.svg == stepwatch.read(folder.path, derive={"twice": "2 * loss"}).plot("twice").svg


def test_it_waits_for_a_metric_and_takes_in_a_new_run(trainer, folder):
    with pytest.warns(stepwatch.ReadWarning, match="no metric matches 'accuracy'"):
        chart = stepwatch.read(folder.path.parent).plot("accuracy", follow=0.01)
    assert chart.svg == ""
    with stepwatch.init(folder.path.with_name("second"), provenance=False) as second:
        second.log({"accuracy": 0.5}, step=1)
        wait_until(lambda: "second" in Markup(chart.svg).texts)
    chart.stop()
    assert not chart.is_following and not followers_of(folder.path.parent)
    assert "No longer following the runs." in shown(chart).texts


def test_it_ends_when_its_filter_keeps_no_run_any_more(trainer, folder):
    chart = stepwatch.read(folder.path, where="state = live").plot("loss", follow=0.01)
    trainer.finish()
    assert chart.wait(120) and chart.svg


def test_it_does_not_follow_runs_that_have_ended(tmp_path):
    write_run(tmp_path / "a", [3, 2, 1])
    chart = stepwatch.read(tmp_path).plot("loss", follow=True)
    assert chart.svg and not chart.is_following and not followers_of(tmp_path)


@pytest.mark.filterwarnings("error::stepwatch.ReadWarning")
def test_a_warning_that_raises_leaves_no_process(trainer, folder):
    with pytest.raises(stepwatch.ReadWarning):
        stepwatch.read(folder.path).plot("accuracy", follow=True)
    assert not followers_of(folder.path)


def test_it_says_so_if_its_program_dies(trainer, folder):
    chart = stepwatch.read(folder.path).plot("loss", follow=True)
    os.kill(followers_of(folder.path)[0], signal.SIGKILL)
    assert chart.wait(120)
    assert any("was ended by signal 9" in text for text in shown(chart).texts)


class Kernel:
    """A real kernel on Unix sockets, and the outputs that a notebook would show for it."""

    def __init__(self, tmp_path):
        pytest.importorskip("ipykernel")
        from jupyter_client import KernelManager

        self.manager = KernelManager(transport="ipc", connection_file=str(tmp_path / "k.json"), ip=str(tmp_path / "k"))
        self.manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        self.manager.start_kernel(env={**os.environ, "IPYTHONDIR": str(tmp_path / "ipython")})
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)
        self.displays = {}

    def start(self, code, **metadata):
        request = self.client.session.msg("execute_request", {"code": code, "silent": False}, metadata=metadata)
        self.client.shell_channel.send(request)
        return request["header"]["msg_id"]

    def reply_to(self, request):
        while (reply := self.client.get_shell_msg(timeout=120))["parent_header"]["msg_id"] != request:
            pass
        return reply["content"]

    def run(self, code, **metadata):
        reply = self.reply_to(self.start(code, **metadata))
        assert reply["status"] == "ok", reply

    def await_text(self, text):
        while not any(text in Markup(markup).texts for markup in self.displays.values()):
            content = self.client.get_iopub_msg(timeout=120)["content"]
            if display := content.get("transient", {}).get("display_id"):
                self.displays[display] = content["data"]["text/html"]


@pytest.fixture
def kernel(tmp_path_factory, trainer, folder):
    """It shows a live chart in the cell `chart`."""
    kernel = Kernel(tmp_path_factory.mktemp("k"))
    kernel.code = f"import stepwatch\nstepwatch.read({str(folder.path)!r}).plot('loss', follow=0.01)"
    try:
        kernel.run(kernel.code, cellId="chart")
        kernel.await_text("Following the runs.")
        yield kernel
    finally:
        kernel.client.stop_channels()
        if kernel.manager.has_kernel:
            kernel.manager.shutdown_kernel(now=True)


def test_a_kernel_updates_one_output_while_other_cells_run(kernel, trainer, tmp_path):
    busy = kernel.start(f"import time\nopen({str(tmp_path / 'busy')!r}, 'w').close()\nwhile True: time.sleep(0.01)")
    wait_until((tmp_path / "busy").exists)
    trainer.log({"loss": 1.0}, step=500)
    kernel.await_text("400")
    kernel.manager.interrupt_kernel()
    assert kernel.reply_to(busy)["ename"] == "KeyboardInterrupt"
    trainer.finish()
    kernel.await_text("The runs have ended.")
    assert len(kernel.displays) == 1


def test_running_or_deleting_its_cell_stops_a_chart(kernel, folder):
    first = followers_of(folder.path)
    kernel.run(kernel.code + "  # edited", cellId="chart")
    assert len(followers_of(folder.path)) == 1 and followers_of(folder.path) != first
    kernel.run("pass", cellId="other", deletedCells=["chart"])
    assert not followers_of(folder.path)
    for _ in range(2):
        kernel.run(kernel.code)
    assert len(followers_of(folder.path)) == 1


@pytest.mark.parametrize("is_killed", [False, True])
def test_no_process_outlives_the_kernel(kernel, folder, is_killed):
    if is_killed:
        os.kill(kernel.manager.provisioner.pid, signal.SIGKILL)
    else:
        kernel.manager.shutdown_kernel()
    wait_until(lambda: not followers_of(folder.path))
