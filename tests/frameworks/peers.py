"""Compares what a viewer shows of an adapter's run with what the framework's own logger was given."""

import socket
import subprocess
import sys

import pytest
from save_folder import wait_until
from stepwatch._opening import _open_runs


def curves_of(*launches):
    """Each launch is a list of (step, values). A later one takes over each curve from its first point on."""
    curves = {}
    for rows in launches:
        new = {}
        for step, values in rows:
            for name, value in values.items():
                new.setdefault(name, {})[step] = float(value)
        for name, points in new.items():
            curves[name] = {step: value for step, value in curves.get(name, {}).items() if step < min(points)} | points
    return curves


def assert_same_curves(shown, expected):
    assert expected and shown.keys() == expected.keys()
    for name, points in expected.items():
        assert shown[name] == pytest.approx(points, rel=1e-6), name


def state_of(folder):
    (run,) = folder.ask("ls", "--json")["runs"]
    return run["state"]


def ask(folder, command):
    """Returns once the trainer in this process has been offered it."""
    folder.await_declaration()
    folder.send(command)
    wait_until(lambda: _open_runs[str(folder.path)]._recorder.offers)


def run_script(script, *arguments, ranks=1, wrapper=()):
    """Returns the exit status. `wrapper` is a command that starts Python."""
    launcher = []
    if ranks > 1:
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}", "--master-addr=127.0.0.1"]
        launcher.append(f"--master-port={port}")
    return subprocess.run([*wrapper, sys.executable, *launcher, script, *map(str, arguments)], timeout=600).returncode
