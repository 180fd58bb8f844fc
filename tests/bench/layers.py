"""What `stepwatch.torch.watch` adds to a training step of a small transformer."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import stepwatch
from harness import Report

EVERY = 100
ROUNDS = 5


def seconds_of(call):
    start = time.thread_time()
    call()
    return time.thread_time() - start


def seconds_added(folder, model, **policy):
    """For each step, on average. The optimizer only calls its hooks, so that its own work does not drown them."""
    import torch
    from stepwatch.torch import watch

    class Idle(torch.optim.SGD):
        def step(self):
            return self.defaults

    with stepwatch.init(folder, **policy) as run:
        watched, plain = Idle(model.parameters()), Idle(model.parameters())

        def train(optimizer):
            for _ in range(EVERY):
                optimizer.step()
                run.log({"loss": 2.5})

        watch(run, model, watched, EVERY)
        train(watched)
        while run._recorder.policy is None:
            time.sleep(0.01)
        added = [seconds_of(lambda: train(watched)) - seconds_of(lambda: train(plain)) for _ in range(ROUNDS)]
    if ("layers/update_ratio" in (folder / "metrics.json").read_text()) == bool(policy):
        sys.exit("The layers were not recorded as the filter says.")
    return statistics.median(added) / EVERY


def main():
    try:
        import torch
    except ImportError:
        return print("Layers are not measured, since torch is not installed.", file=sys.stderr)
    torch.set_num_threads(1)
    layer = torch.nn.TransformerEncoderLayer(128, 4, 512, dropout=0, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 12)
    optimizer, batch = torch.optim.AdamW(model.parameters()), torch.randn(4, 64, 128)

    def train_step():
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    step = statistics.median(seconds_of(train_step) for _ in range(ROUNDS))
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        added = seconds_added(Path(folder, "kept"), model) / step * 100
        report.row(f"`watch` of 72 layers, in a step of {step * 1e3:.0f} ms", added, "%", "the limit", 1, at_most=1)
        added = seconds_added(Path(folder, "excluded"), model, metrics_to_exclude=["layers/*"]) / step * 100
        report.row("… filtered out", added, "%", "the limit", 0.1, at_most=1)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
