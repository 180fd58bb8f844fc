"""`stepwatch run`: the output that is kept, and the terminal."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios

import pytest
from launching import kept_output
from save_folder import SaveFolder


def test_the_kept_output_is_redacted_and_has_a_bars_last_drawing(project):
    script = r"""
        print("\x1b[32mpassword=\x1b[0mhunter22")
        print("-----BEGIN PRIVATE KEY-----\nTUFERVVQ\n-----END PRIVATE KEY-----")
        print("\r1/3\r2/3\r3/3")
        print("outer\n\rinner 1\x1b[A\n\rinner 2\x1b[A\n\rinner 3")
        print("no line end", end="")
    """
    output, _ = project.run(script)
    (kept,) = kept_output(project.folders()[0])
    assert "hunter22" in output and "hunter22" not in kept and "TUFERVVQ" not in kept
    assert kept.startswith("password=[redacted]\n") and kept.endswith("\n3/3\nouter\ninner 3\nno line end\n")


def test_the_secrets_that_a_command_is_given_are_not_kept_in_any_form(project):
    script = """
        import os, sys, wandb
        print("using", os.environ["ACME_API_KEY"], "and", *sys.argv[2:], "for postgres", os.environ["DATA_NAME"])
        wandb.init().log({"api_key": "made-up-three", "phase": "warmup1"})
    """
    command = [sys.executable, "train.py", "--hf-token", "made-up-two"]
    project.run(script, command=command, ACME_API_KEY="made-up-one", DB_PASSWORD="postgres", DATA_NAME="wikitext-103")
    (folder,) = project.folders()
    assert kept_output(folder) == ["using [redacted] and [redacted] for postgres wikitext-103\n"]
    assert [item["text"] for item in SaveFolder(folder).events("media")] == ["[redacted]", "warmup1"]


def test_long_output_keeps_its_start_and_its_end(project):
    project.run("import stepwatch; stepwatch.init('a')\nfor n in range(3200): print(n, '.' * 10_000)")
    (kept,) = kept_output(project.path / "a")
    start, end = kept.split("[stepwatch: the middle of the output is left out]\n")
    assert len(kept) <= 16 << 20 and min(len(start), len(end)) >= 4 << 20
    assert start.startswith("0 .") and end.splitlines()[-1].startswith("3199 .")


def test_streams_that_go_to_one_file_keep_their_order(project):
    project.write("train.py", "import os\nfor n in range(200): os.write(1 + n % 2, b'%d\\n' % n)")
    with (project.path / "both").open("w") as both:
        subprocess.run(project.words(), cwd=project.path, env=project.environment, stdout=both, stderr=both, check=True)
    assert (project.path / "both").read_text().splitlines()[1:] == [str(n) for n in range(200)]


class Terminal:
    def __init__(self, project, script, **streams):
        project.write("train.py", script)
        self.ours, theirs = pty.openpty()
        self.resize(30, 100)
        self.seen = b""
        self.process = subprocess.Popen(
            project.words(),
            cwd=project.path,
            env=project.environment,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **{"stdin": theirs, "stdout": theirs, "stderr": theirs, **streams},
        )
        os.close(theirs)

    def resize(self, rows, columns):
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(self, text):
        while text not in self.seen:
            assert select.select([self.ours], [], [], 120)[0], self.seen
            self.seen += os.read(self.ours, 65536)


@pytest.fixture
def terminal(project):
    with contextlib.ExitStack() as stack:

        def start(script, **streams):
            opened = Terminal(project, script, **streams)
            stack.callback(os.close, opened.ours)
            return opened

        yield start


def test_on_a_terminal_the_command_has_its_size_its_input_and_ctrl_c(project, terminal):
    script = """
        import os, time
        print("terminals", os.isatty(1), os.isatty(2), os.get_terminal_size().columns)
        print("hello", input("name? "))
        while os.get_terminal_size().columns != 70:
            time.sleep(0.01)
        print("resized")
        time.sleep(300)
    """
    shown = terminal(script)
    shown.expect(b"terminals True True 100\r\nname? ")
    os.write(shown.ours, b"Ada\n")
    shown.expect(b"hello Ada\r\n")
    shown.resize(20, 70)
    shown.expect(b"resized")
    os.write(shown.ours, b"\x03")
    shown.expect(b"KeyboardInterrupt")
    assert shown.process.wait() == -signal.SIGINT
    assert [run["state"] for run in project.runs()] == ["stopped"]
    assert "hello Ada\n" in kept_output(project.folders()[0])[0]


def test_the_streams_stay_apart_if_only_one_is_a_terminal_and_the_last_output_arrives(terminal):
    script = "import os, sys; print(os.isatty(1), os.isatty(2)); print('x' * 30_000 + 'end', file=sys.stderr)"
    shown = terminal(script, stdout=subprocess.PIPE)
    shown.expect(b"xend\r\n")
    assert shown.process.communicate()[0] == b"False True\n"
