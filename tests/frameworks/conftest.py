import os

import pytest
from save_folder import SaveFolder

# Before any framework is imported.
os.environ.update(
    OMP_NUM_THREADS="1",
    MKL_NUM_THREADS="1",
    CUDA_VISIBLE_DEVICES="",
    GLOO_SOCKET_IFNAME="lo",
    STEPWATCH_SYSTEM_INTERVAL="off",
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
)


@pytest.fixture
def folder(tmp_path):
    return SaveFolder(tmp_path / "run")
