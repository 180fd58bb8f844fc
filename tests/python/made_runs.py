"""Small runs for the tests of `stepwatch.read`."""

import json

BIG_STEP = 2**53 + 1


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_two_runs(folder):
    rows = [{"step": 1, "train/loss": 3}, {"step": 2, "train/loss": 2, "val/acc": 0.5}, {"step": 3, "train/loss": 1}]
    write(folder / "a/log.jsonl", rows)
    write(folder / "a/config.json", [{"optim": {"lr": 0.001}, "seed": BIG_STEP, "name": "one"}])
    write(folder / "b/log.jsonl", [{"step": 10, "train/loss": 5}, {"step": 20, "train/loss": 4}])
    write(folder / "b/config.json", [{"optim": {"lr": "0.003"}, "name": "2"}])


def points_of(runs):
    return {run.name: {name: list(zip(run[name].step, run[name].value, strict=True)) for name in run} for run in runs}
