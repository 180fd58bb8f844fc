"""Times other programs as they load the benchmarks' workloads."""

import importlib.util
import json
import re
import subprocess
import sys
import time
from pathlib import Path


def rust_server_load(folder, expected_points=None):
    """Return the seconds and peak MiB of TensorBoard's Rust data server keeping every point; None without it."""
    if not importlib.util.find_spec("tensorboard_data_server"):
        return None
    from tensorboard_data_server import server_binary

    command = [server_binary(), f"--logdir={folder}", "--reload=once", "--samples-per-plugin=scalars=all,images=all"]
    command += ["--host=127.0.0.1", "--port=0", "--die-after-stdin", "--verbose"]
    log = ""
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env={}
    ) as server:
        while "Finished load cycle" not in log:
            line = server.stdout.readline()
            if not line:
                sys.exit(f"The Rust server stopped before it had loaded {folder}:\n{log}")
            log += line
        seconds = time.perf_counter() - start
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) / 1024
        if expected_points is not None:
            port = re.search(r"listening on .*:(\d+)", log)[1]
            check_points("The Rust server", in_own_process(points_served, port), expected_points)
    return seconds, peak


def polars_load(folder, expected_points, is_console=False):
    """Return the seconds that polars takes to read each run's table; None without it."""
    if not importlib.util.find_spec("polars"):
        return None
    seconds, points = in_own_process(time_polars_pattern if is_console else time_polars, folder)
    check_points("polars", points, expected_points)
    return seconds


def check_points(who, points, expected):
    if points != expected:
        sys.exit(f"{who} has {points:,} points, and should have {expected:,}.")


def in_own_process(function, argument):
    """Keep the caller small: Linux counts a parent's memory into the peak of each program that it starts."""
    return json.loads(subprocess.check_output([sys.executable, __file__, function.__name__, argument]))


def points_served(port):
    import grpc
    from tensorboard.data.proto import data_provider_pb2, data_provider_pb2_grpc

    request = data_provider_pb2.ReadScalarsRequest()
    request.plugin_filter.plugin_name = "scalars"
    request.downsample.num_points = 2**40
    options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        reply = data_provider_pb2_grpc.TensorBoardDataProviderStub(channel).ReadScalars(request)
    return sum(len(tag.data.value) for run in reply.runs for tag in run.tags)


def time_polars(folder):
    import polars

    paths = sorted(Path(folder).glob("*/metrics.*"))
    read = polars.read_csv if paths[0].suffix == ".csv" else polars.read_ndjson
    # Its threads start with the first read, which is as little its loading as the import is.
    read(b"a\n1\n" if paths[0].suffix == ".csv" else b'{"a": 1}\n')
    start = time.perf_counter()
    tables = [read(path) for path in paths]
    seconds = time.perf_counter() - start
    return seconds, sum(
        column.count() for table in tables for column in table.drop("step") if column.dtype.is_numeric()
    )


def time_polars_pattern(folder):
    import polars

    pattern = r"^step (?P<step>\d+)/\d+ \| loss: (?P<loss>\S+) \| lr: (?P<lr>\S+) \| grad norm: (?P<norm>\S+)"
    pattern += r" \| dt: (?P<dt>\S+)ms"

    def read(source):
        lines = polars.scan_csv(source, has_header=False, separator="\x1f", quote_char=None, new_columns=["line"])
        fields = lines.select(polars.col("line").str.extract_groups(pattern)).unnest("line")
        return fields.cast(polars.Float64).collect()

    read(b"a\n")
    start = time.perf_counter()
    tables = [read(path) for path in sorted(Path(folder).glob("*/train.log"))]
    seconds = time.perf_counter() - start
    return seconds, sum(column.count() for table in tables for column in table.drop("step"))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](sys.argv[2])))
