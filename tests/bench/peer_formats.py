"""Writes rows with each tool's own writer, and reads a folder into pandas with its own reader. All of it is offline.

A row's step is its place in the list. A frame has the columns run, metric, step, value and time.
"""

import json
import os
import time
from pathlib import Path

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", WANDB_SILENT="true", WANDB_CONSOLE="off")
os.environ.update(WANDB_X_DISABLE_STATS="true", WANDB_X_DISABLE_META="true", WANDB_DISABLE_GIT="true")
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_ALLOW_FILE_STORE="true")


def frame_of(points):
    import pandas

    return pandas.DataFrame(points, columns=["run", "metric", "step", "value", "time"])


def write_events(folder, rows):
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

    writer = EventFileWriter(str(folder))
    for step, row in enumerate(rows):
        for name, value in row.items():
            event = Event(wall_time=time.time(), step=step)
            event.summary.value.add(tag=name, simple_value=value)
            writer.add_event(event)
    writer.close()


def read_events(folder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    points = []
    for run in sorted({path.parent for path in Path(folder).rglob("*tfevents*")}):
        events = EventAccumulator(str(run), size_guidance={"scalars": 0}).Reload()
        for tag in events.Tags()["scalars"]:
            points += [(run.name, tag, event.step, event.value, event.wall_time) for event in events.Scalars(tag)]
    return frame_of(points)


def mlflow_client(folder):
    from mlflow import MlflowClient

    return MlflowClient(Path(folder, "mlruns").resolve().as_uri())


def write_mlflow(folder, rows):
    from mlflow.entities import Metric

    client = mlflow_client(folder)
    run = client.create_run(client.create_experiment("peers")).info.run_id
    start = int(time.time() * 1000)
    metrics = [Metric(name, value, start + step, step) for step, row in enumerate(rows) for name, value in row.items()]
    client.log_batch(run, metrics)
    client.set_terminated(run)


def read_mlflow(folder):
    client = mlflow_client(folder)
    return frame_of(
        (run.info.run_name, name, metric.step, metric.value, metric.timestamp / 1000)
        for run in client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
        for name in run.data.metrics
        for metric in client.get_metric_history(run.info.run_id, name)
    )


def write_wandb(folder, rows):
    os.environ.update({f"WANDB_{kind}_DIR": str(Path(folder, ".own")) for kind in ("CACHE", "CONFIG", "DATA")})
    import wandb

    with wandb.init(dir=folder) as run:
        for step, row in enumerate(rows):
            run.log(row, step=step)
    wandb.teardown()


def read_wandb(folder):
    """W&B has no public reader of its files. This is the one behind `wandb sync`."""
    from wandb.proto.wandb_internal_pb2 import Record
    from wandb.sdk.internal.datastore import DataStore

    points = []
    for path in sorted(Path(folder).glob("wandb/offline-run-*/*.wandb")):
        store = DataStore()
        store.open_for_scan(str(path))
        while (data := store.scan_data()) is not None:
            items = Record.FromString(data).history.item
            row = {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}
            points += [
                (path.stem, name, row["_step"], float(value), row["_timestamp"])
                for name, value in row.items()
                if not name.startswith("_")
            ]
        store.close()
    return frame_of(points)


# By the name of the tool's package.
TOOLS = {
    "tensorboard": (write_events, read_events),
    "mlflow": (write_mlflow, read_mlflow),
    "wandb": (write_wandb, read_wandb),
}
