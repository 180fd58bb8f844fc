import os

import pytest
from launching import Project
from made_runs import write_two_runs
from save_folder import SaveFolder

# A run's files and metrics must not depend on how long a test takes. The sampler's own tests switch it on.
os.environ["STEPWATCH_SYSTEM_INTERVAL"] = "off"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("RANK", "WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"):
        monkeypatch.delenv(name, raising=False)
    return SaveFolder(tmp_path / "run")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def two_runs(tmp_path, monkeypatch):
    """`runs`, in the current folder. Its files are old, so neither run is live."""
    monkeypatch.chdir(tmp_path)
    write_two_runs(tmp_path / "runs")
    for path in tmp_path.rglob("*"):
        os.utime(path, (1e9, 1e9))
    return tmp_path / "runs"


@pytest.fixture
def use_command(monkeypatch):
    """Points the package at another program, also when it came from a wheel with its own."""
    monkeypatch.setattr("stepwatch._command.BUNDLED_COMMAND", "")
    return lambda path: monkeypatch.setenv("STEPWATCH_BIN", str(path))
