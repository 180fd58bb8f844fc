import json
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest
import stepwatch
import torch
from peers import run_script, state_of
from save_folder import SaveFolder
from stepwatch._controller import SteeringController
from stepwatch.torch import Steering, _device_for_collectives
from torch.optim import lr_scheduler

MODULES = {
    "plain": "torch",
    "lightning": "lightning",
    "transformers": "transformers",
    "olmo": "olmo_core.train",
    "composer": "composer",
}
SCHEDULERS = {
    "lambda": lambda optimizer: lr_scheduler.LambdaLR(optimizer, lambda step: 1 / (1 + step)),
    "step": lambda optimizer: lr_scheduler.StepLR(optimizer, 3, 0.5),
    "cosine": lambda optimizer: lr_scheduler.CosineAnnealingLR(optimizer, 20),
    "one cycle": lambda optimizer: lr_scheduler.OneCycleLR(optimizer, 0.5, total_steps=20, cycle_momentum=False),
    "plateau": lambda optimizer: lr_scheduler.ReduceLROnPlateau(optimizer, patience=2),
}


def train(framework, root, task):
    """Each training's weights after each update, which both ranks agree on."""
    pytest.importorskip(MODULES[framework])
    (numpy.arange(2048, dtype=numpy.uint16) % 60).tofile(root / "tokens.npy")
    assert run_script(Path(__file__).with_name("steered.py"), framework, root, task, ranks=2) == 0
    first, second = (json.loads((root / f"weights{rank}").read_text()) for rank in (0, 1))
    assert first == second
    return first


@pytest.mark.parametrize("framework", MODULES)
def test_two_ranks_obey_all_four_and_a_resume_keeps_the_knob(tmp_path, framework):
    weights, resumed = train(framework, tmp_path, "obey")
    folder = SaveFolder(tmp_path / "run")
    last_words = {event.get("action", "knob"): event for event in folder.events("command")}
    assert [last_words[action]["state"] for action in ("evaluate", "checkpoint", "stop")] == ["done"] * 3
    # Lightning counts its updates from 0.
    frozen_from = last_words["knob"]["step"] - (framework != "lightning")
    assert weights[frozen_from - 2] != weights[frozen_from - 1] and len(set(weights[frozen_from - 1 :])) == 1
    assert len(set(resumed)) == 1
    evaluated = [step for step, values in folder.rows() if any("val/" in name for name in values)]
    assert last_words["evaluate"]["step"] in evaluated
    assert "asked it to stop" in folder.ending()[1]


@pytest.mark.parametrize("framework", MODULES)
def test_twenty_stops_at_random_moments(tmp_path, framework):
    assert len(train(framework, tmp_path, "stop")) == 20
    assert {state_of(SaveFolder(tmp_path / f"run{number}")) for number in range(20)} == {"stopped"}


def updates_under(scheduler, folder, scales):
    weight = torch.zeros(1, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=0.1)
    schedule, sizes = SCHEDULERS[scheduler](optimizer), []
    with stepwatch.init(folder, knobs={"lr_scale": (1, 0, 2)} if scales else None) as run:
        Steering(run, optimizer)
        for step in range(16):
            run.knobs.update({"lr_scale": scales[step]} if scales else {})
            weight.data.zero_()
            weight.grad = -torch.ones_like(weight)
            optimizer.step()
            schedule.step(*([1.0] if scheduler == "plateau" else []))
            sizes.append(weight.item())
    return sizes


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_scaled_rate_is_the_schedulers_own_times_the_knob(tmp_path, scheduler):
    scales = [1] * 4 + [0.25] * 4 + [0] * 2 + [2] * 3 + [1] * 3
    plain = updates_under(scheduler, tmp_path / "plain", None)
    assert len(set(plain)) > 2
    assert updates_under(scheduler, tmp_path / "scaled", scales) == pytest.approx(
        numpy.multiply(plain, scales), rel=1e-12
    )


def test_a_layer_wise_optimizer_is_scaled_through_its_parts(tmp_path):
    wrapper = pytest.importorskip("transformers.trainer_pt_utils").LayerWiseDummyOptimizer
    weight = torch.zeros(1, requires_grad=True)
    parts = {weight: torch.optim.SGD([weight], lr=1)}
    weight.register_post_accumulate_grad_hook(lambda parameter: parts[parameter].step())
    with stepwatch.init(tmp_path, knobs={"lr_scale": (0.25, 0, 2)}) as run:
        Steering(run, wrapper(parts))
        weight.sum().backward()
        assert weight.item() == -0.25
        with pytest.raises(TypeError, match="needs an optimizer that updates in its step"):
            Steering(run, wrapper())


def test_an_optimizer_with_no_step_is_not_offered_the_knob(tmp_path, caplog):
    class Lomo(torch.optim.Optimizer):
        pass

    controller = SteeringController(True, None, None)
    with stepwatch.init(tmp_path) as run:
        controller.begin(run, [Lomo([torch.zeros(1)], {"lr": 1})], 1)
        assert not run.knobs and "so it is not offered" in caplog.text


def test_under_nccl_each_rank_uses_its_own_gpu(monkeypatch):
    monkeypatch.setattr(torch.distributed, "get_backend", lambda: "nccl")
    for name, answer in {"is_available": True, "device_count": 8, "current_device": 0, "memory_allocated": 0}.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    weight = SimpleNamespace(device=torch.device("cuda", 5))
    assert _device_for_collectives([SimpleNamespace(param_groups=[{"params": [weight]}])], 13).index == 5
    monkeypatch.setenv("LOCAL_RANK", "3")
    assert _device_for_collectives([], 11) == torch.device("cuda", 3)


@pytest.mark.parametrize("logging", ["all, opened before the launch", "all", "last"])
def test_under_fabric_one_rank_records_and_a_stop_reaches_both(folder, logging):
    pytest.importorskip("lightning")
    assert run_script(Path(__file__).with_name("fabric_loop.py"), folder.path, logging) == 0
    assert set(folder.curves()["rank"].values()) == {logging == "last"}
    assert [command["state"] for command in folder.commands()] == ["delivered"]
