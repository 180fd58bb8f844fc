"""The plain way to get each layer's norms, on a model that is not sharded, wrapped or compiled."""

import pytest
import torch


def small_model():
    torch.manual_seed(0)
    # The last layer has fewer rows than there are ranks.
    return torch.nn.Sequential(torch.nn.Linear(5, 7), torch.nn.Tanh(), torch.nn.Linear(7, 6), torch.nn.Linear(6, 1))


def loss_of(model, step, dtype=torch.float32):
    return (model(torch.randn(8, 5, generator=torch.Generator().manual_seed(step)).to(dtype)) - 1).square().mean()


def flattened(model, tensor_of):
    found = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad and (tensor := tensor_of(parameter)) is not None:
            found.setdefault(name.rpartition(".")[0], []).append(tensor.detach().to_dense().double().flatten())
    return {name: torch.cat(tensors) for name, tensors in found.items()}


def step_and_note(model, take_step, step, curves):
    """Call it once the gradients are there."""
    gradients, before = flattened(model, lambda each: each.grad), flattened(model, lambda each: each)
    take_step()
    for name, after in flattened(model, lambda each: each).items():
        values = {"param_norm": after.norm(), "update_ratio": (after - before[name]).norm() / before[name].norm()}
        if name in gradients:
            values["grad_norm"] = gradients[name].norm()
        for kind, value in values.items():
            curves.setdefault(f"layers/{kind}/{name}", {})[step] = value.item()


def reference(make_optimizer, steps=4, every=2, model=None, loss=loss_of):
    model = model or small_model()
    optimizer, curves = make_optimizer(model.parameters()), {}
    for step in range(1, steps + 1):
        optimizer.zero_grad()
        loss(model, step).backward()
        step_and_note(model, optimizer.step, step, {} if step % every else curves)
    return curves


def layer_curves(folder):
    return {name: points for name, points in folder.curves().items() if name.startswith("layers/")}


def assert_layers(folder, expected, rel=1e-4):
    shown = layer_curves(folder)
    assert expected and shown.keys() == expected.keys()
    for name, points in expected.items():
        assert shown[name] == pytest.approx(points, rel=rel), name


def adam(parameters, **options):
    return torch.optim.Adam(parameters, lr=0.01, **options)
