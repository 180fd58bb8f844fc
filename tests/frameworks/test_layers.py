"""`watch` in one process, against the plain way to get each layer's norms."""

import functools
import sys

import pytest
import stepwatch
import torch
from layer_reference import adam, assert_layers, layer_curves, loss_of, reference, small_model, step_and_note
from save_folder import SaveFolder, wait_until
from stepwatch import _layer_norms, _layer_watch
from stepwatch._layer_layout import layers_of
from stepwatch.torch import watch

# With `foreach`, it overwrites the gradients in its step.
nesterov = functools.partial(torch.optim.SGD, lr=0.1, momentum=0.9, nesterov=True, foreach=True)


@pytest.fixture(autouse=True)
def no_watcher_is_left():
    yield
    for watcher in list(_layer_watch._watchers):
        watcher.close()


def train(run, model, *optimizers, steps=range(1, 5), loss=loss_of):
    for step in steps:
        model.zero_grad()
        loss(model, step).backward()
        for optimizer in optimizers:
            optimizer.step()
        run.log({"loss": 1}, step)


def watched(folder, model, *optimizers, every=2, **options):
    with stepwatch.init(folder.path, provenance=False) as run:
        watch(run, model, optimizers, every)
        train(run, model, *optimizers, **options)


class Subclass(torch.optim.Adam):
    def step(self, closure=None):
        return super().step(closure)


@pytest.mark.parametrize("make", [adam, nesterov, Subclass])
def test_it_logs_the_norms_and_changes_nothing(folder, make, caplog):
    model, plain = small_model(), small_model()
    expected = reference(make, model=plain)
    adam(model.parameters())  # torch hooks a class's step when it makes the first instance.
    watched(folder, model, make(model.parameters()))
    assert_layers(folder, expected)
    assert all(map(torch.equal, model.parameters(), plain.parameters())) and not caplog.messages
    assert not any(each._forward_hooks or each._backward_hooks for each in model.modules())


def test_accumulation_and_closures(folder):
    model = small_model()
    optimizer = nesterov(model.parameters())

    def closure(step):
        optimizer.zero_grad()
        for _ in range(2):
            (loss_of(model, step) / 2).backward()
        return step

    with stepwatch.init(folder.path) as run:
        watch(run, model, optimizer, every=1)
        for step in range(1, 5):
            work = functools.partial(closure, step)
            assert (optimizer.step(work) if step % 2 else optimizer.step(closure=work)) == step
            run.log({"loss": 1}, step)
    assert_layers(folder, reference(nesterov, every=1))


@pytest.mark.parametrize("unscales_first", [False, True])
@pytest.mark.parametrize("fused", [False, True])
def test_loss_scaling(folder, fused, unscales_first):
    model, scaler = small_model(), torch.amp.GradScaler("cpu")
    optimizer = adam(model.parameters(), fused=fused)
    with stepwatch.init(folder.path) as run:
        watch(run, model, optimizer, every=1)
        for step, batch in enumerate([1, 2, None, 3], 1):
            optimizer.zero_grad()
            scaler.scale(loss_of(model, batch or 0) * (1 if batch else torch.inf)).backward()
            if unscales_first:
                scaler.unscale_(optimizer)
            scaler.step(optimizer)
            scaler.update()
            run.log({"loss": 1}, step)
    plain = reference(adam, steps=3, every=1)
    assert_layers(folder, {name: {1: points[1], 2: points[2], 4: points[3]} for name, points in plain.items()})


def test_several_optimizers(folder):
    model = small_model()
    watched(folder, model, adam(model[0].parameters()), adam(model[2:].parameters()))
    assert_layers(folder, reference(adam))


def test_a_module_that_is_partly_trained_is_named_by_parameter(folder):
    model = small_model()
    model[0].requires_grad_(False)
    model[2].weight.requires_grad_(False)
    watched(folder, model, adam([model[3].weight]), adam([*model[:3].parameters(), model[3].bias]))
    curves = layer_curves(folder)
    assert {name.rpartition("/")[2] for name in curves} == {"2.bias", "3.weight", "3.bias"}
    assert curves["layers/param_norm/2.bias"][4] == pytest.approx(model[2].bias.norm().item())


def test_a_layer_that_is_thawed_joins(folder):
    model = small_model()
    model[0].requires_grad_(False)
    optimizer = adam(model.parameters())
    with stepwatch.init(folder.path) as run:
        watch(run, model, optimizer, every=2)
        train(run, model, optimizer, steps=[1, 2])
        model.requires_grad_(True)
        train(run, model, optimizer, steps=[3, 4])
    assert [list(layer_curves(folder)[f"layers/grad_norm/{name}"]) for name in "02"] == [[4], [2, 4]]


@pytest.mark.parametrize("sparse", [False, True])
def test_tied_weights_and_sparse_gradients(folder, sparse):
    def make():
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Embedding(9, 3, sparse=sparse), torch.nn.Linear(3, 9, bias=False))
        model[1].weight = model[1].weight if sparse else model[0].weight
        return model

    def loss(model, step):
        return model(torch.tensor([step, step, 7])).square().mean()

    model, sgd = make(), functools.partial(torch.optim.SGD, lr=0.01)
    watched(folder, model, sgd(model.parameters()), loss=loss)
    assert_layers(folder, reference(sgd, model=make(), loss=loss))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_other_precisions(folder, dtype, monkeypatch):
    monkeypatch.setattr(_layer_norms, "_MOST_ELEMENTS_ON_CPU", 4)
    model, loss = small_model().to(dtype), functools.partial(loss_of, dtype=dtype)
    watched(folder, model, nesterov(model.parameters()), loss=loss)
    assert_layers(folder, reference(nesterov, model=small_model().to(dtype), loss=loss), rel=2e-3)


def test_the_layers_of_a_large_model_take_turns_at_the_update_ratio(folder, monkeypatch):
    monkeypatch.setattr(_layer_norms, "COPY_BYTES", 100)
    model, expected = small_model(), reference(adam, every=1)
    watched(folder, model, adam(model.parameters()), every=1)
    for step, name in enumerate("023", 1):
        expected[f"layers/update_ratio/{name}"] = {step: expected[f"layers/update_ratio/{name}"][step]}
    assert_layers(folder, expected)


def test_compiling_gives_the_same_graphs_and_names(folder):
    def graphs_of(run):
        torch.compiler.reset()
        graphs = []
        compiled = functools.partial(torch.compile, backend=lambda graph, _: graphs.append(graph.code) or graph)
        model = compiled(small_model(), fullgraph=True)
        optimizer = adam(model.parameters())
        if run:
            watch(run, model, optimizer, every=2)
        optimizer.step = compiled(optimizer.step)
        train(run or stepwatch.Run(""), model, optimizer, steps=range(1, 7))
        return graphs

    with stepwatch.init(folder.path) as run:
        assert len(graphs_of(run)) == len(graphs_of(None)) > 1
    assert_layers(folder, reference(adam, steps=6))


def test_it_computes_only_what_the_filter_keeps(folder, monkeypatch):
    expected, norms, transfers = reference(adam, every=4), [], []
    norm, transfer = torch.linalg.vector_norm, torch.Tensor.tolist
    monkeypatch.setattr(torch.linalg, "vector_norm", lambda each, **more: norms.append(each) or norm(each, **more))
    monkeypatch.setattr(torch.Tensor, "tolist", lambda each: transfers.append(each) or transfer(each))
    model = small_model()
    optimizer = adam(model.parameters())
    with stepwatch.init(folder.path, metrics_to_exclude=["layers/*"]) as run:
        watch(run, model, optimizer, every=2)
        train(run, model, optimizer, steps=[1])
        wait_until(lambda: run._recorder.policy and len(folder.status().get("metrics", ())) == 10)
        train(run, model, optimizer, steps=[2, 3])
        assert not norms and not transfers
        folder.change_policy(3, metrics_to_capture=["loss", "layers/grad_norm/*"], metrics_to_exclude=["*/0"])
        wait_until(lambda: run._recorder.policy["metrics_to_capture"])
        train(run, model, optimizer, steps=[4, 5])
        folder.change_policy(5, enabled=False)
        wait_until(lambda: not run._recorder.policy["enabled"])
        train(run, model, optimizer, steps=[6])
        assert (len(norms), len(transfers)) == (4, 1)
    assert_layers(folder, {name: expected[name] for name in ("layers/grad_norm/2", "layers/grad_norm/3")})


def test_a_fault_does_not_reach_the_training(folder, monkeypatch, caplog):
    monkeypatch.setattr(torch.linalg, "vector_norm", lambda *_, **__: 1 / 0)
    model = small_model()
    watched(folder, model, adam(model.parameters()))
    assert list(folder.curves()) == ["loss"]
    assert caplog.messages == ["stepwatch: watch: no more layers are logged, after ZeroDivisionError: division by zero"]


def test_it_goes_on_after_a_step_that_raised(folder):
    model = small_model()
    optimizer = adam(model.parameters())
    with stepwatch.init(folder.path) as run:
        watch(run, model, optimizer, every=1)
        with pytest.raises(ZeroDivisionError):
            optimizer.step(lambda: 1 / 0)
        train(run, model, optimizer)
    assert_layers(folder, reference(adam, every=1))


def test_shards_of_an_unknown_kind_are_left_out(folder, caplog):
    model = small_model()
    model[0].weight.tensor_model_parallel = True
    watched(folder, model, adam(model.parameters()))
    assert_layers(folder, {name: points for name, points in reference(adam).items() if not name.endswith("/0")})
    assert len(caplog.messages) == 1


def test_an_optimizer_of_other_parameters_is_reported(folder, caplog):
    watched(folder, small_model(), adam(small_model().parameters()))
    assert len(caplog.messages) == 1 and "does not step the model's own parameters" in caplog.text


def test_names_leave_out_wrappers_and_the_numbers_of_experts():
    experts = torch.nn.ModuleList(torch.nn.ModuleDict({"up": torch.nn.Linear(1, 1)}) for _ in range(3))
    model = torch.nn.ModuleDict({"module": torch.nn.Linear(1, 1), "experts": experts})
    model.token = torch.nn.Parameter(torch.ones(1))
    layers = layers_of(torch.nn.DataParallel(model), set(map(id, model.parameters())))
    assert {name: len(pieces) for name, pieces in layers.items()} == {"token": 1, "module": 2, "experts.up": 6}


@pytest.fixture
def wandb(tmp_path, monkeypatch):
    """Other tests in this process use the real W&B, so the stand-in must not go on serving its name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WANDB_MODE", raising=False)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    import stepwatch.wandb

    yield stepwatch.wandb
    stepwatch.wandb.teardown()


def test_the_stand_in_finds_the_optimizers_and_tells_models_apart(wandb):
    run, first, second = wandb.init(), small_model(), small_model()
    wandb.watch([first, second], log="all", log_freq=2)
    both = torch.nn.ModuleList([first, second])
    optimizers = adam(first.parameters()), adam(second.parameters())

    def loss(_, step):
        return loss_of(first, step) + loss_of(second, step)

    train(run, both, *optimizers, steps=[1, 2], loss=loss)
    wandb.unwatch(first)
    train(run, both, *optimizers, steps=[3, 4], loss=loss)
    wandb.finish()
    of_second = {name[:-1] + "graph_1." + name[-1]: points for name, points in reference(adam).items()}
    assert_layers(SaveFolder(run.folder), reference(adam, steps=2) | of_second)


def test_under_accelerate(folder):
    accelerator = pytest.importorskip("accelerate").Accelerator(cpu=True, gradient_accumulation_steps=2)
    model = small_model()
    model, optimizer = accelerator.prepare(model, adam(model.parameters()))
    with stepwatch.init(folder.path) as run:
        watch(run, model, optimizer, every=2)
        for step in (1, 1, 2, 2, 3, 3, 4, 4):
            with accelerator.accumulate(model):
                accelerator.backward(loss_of(model, step))
                optimizer.step()
                optimizer.zero_grad()
            if accelerator.sync_gradients:
                run.log({"loss": 1}, step)
    assert_layers(folder, reference(adam))


def test_under_lightnings_adapter(folder):
    lightning = pytest.importorskip("lightning")
    from stepwatch.lightning import StepwatchLogger

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = small_model()

        def training_step(self, batch, index):
            self.log("loss", loss := loss_of(self.net, index + 1))
            return loss

        def configure_optimizers(self):
            return adam(self.parameters())

    model, logger = Model(), StepwatchLogger(folder.path)
    watch(logger, model.net, every=2)
    options = {"enable_progress_bar": False, "enable_checkpointing": False, "enable_model_summary": False}
    trainer = lightning.Trainer(logger=logger, max_steps=6, log_every_n_steps=3, **options)
    trainer.fit(model, torch.utils.data.DataLoader(range(6)))
    logger.finish()
    plain = reference(adam, steps=6)
    assert_layers(folder, {name: {step - 1: points[step] for step in points} for name, points in plain.items()})


def test_under_transformers_adapter(folder):
    transformers = pytest.importorskip("transformers")
    from stepwatch.huggingface import StepwatchCallback

    config = transformers.GPT2Config(vocab_size=8, n_positions=8, n_embd=4, n_layer=4, n_head=1, eos_token_id=0)
    model, callback, expected = transformers.GPT2LMHeadModel(config), StepwatchCallback(), {}
    options = {"max_steps": 6, "logging_steps": 3, "save_strategy": "no", "use_cpu": True, "disable_tqdm": True}
    arguments = transformers.TrainingArguments(str(folder.path), gradient_accumulation_steps=2, report_to=[], **options)
    data = [{"input_ids": torch.arange(4), "labels": torch.arange(4)}] * 16
    watch(callback, model, every=2)
    transformers.Trainer(model, arguments, train_dataset=data, callbacks=[callback]).train()
    callback.finish()
    step_and_note(model, int, 6, expected)
    curves = layer_curves(folder)
    assert list(curves["layers/grad_norm/transformer.h.3.attn.c_attn"]) == [2, 4, 6]
    for name in (name for name in expected if "param_norm" in name):
        assert curves[name][6] == pytest.approx(expected[name][6], rel=1e-4)
