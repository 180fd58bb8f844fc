"""`watch` on four ranks, against a plain model in one process."""

from pathlib import Path

import pytest
from layer_reference import adam, assert_layers, layer_curves, reference
from peers import run_script
from save_folder import SaveFolder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("sharded")
    assert run_script(Path(__file__).with_name("sharded_layers.py"), path) == 0
    return path


@pytest.mark.parametrize(
    "case",
    [
        "ddp",
        "sharded_optimizer",
        "fsdp2",
        "hsdp2",
        "tensor_parallel",
        "fsdp1_flat",
        "fsdp1_original",
        "hsdp1",
        "last_rank_records",
        "closure_after_evaluation",
        "ddp_one_rank_watches",
    ],
)
def test_the_norms_are_those_of_the_whole_layer(trained, case):
    assert_layers(SaveFolder(trained / case), reference(adam))


def test_every_rank_follows_the_recording_ranks_filter(trained):
    assert_layers(SaveFolder(trained / "filtered"), {"layers/grad_norm/0": reference(adam)["layers/grad_norm/0"]})


def test_one_rank_alone_logs_no_shards_norm_and_says_so_once(trained):
    assert not layer_curves(SaveFolder(trained / "one_rank_watches"))
    warnings = [line for path in trained.glob("warnings*") for line in path.read_text().splitlines()]
    expected = "stepwatch: watch: sharded layers are left out, since watch was not called on every rank"
    assert [line for line in warnings if line.startswith("stepwatch")] == [expected]
