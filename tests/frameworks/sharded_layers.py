"""Trains on four ranks in each of the ways to shard, into a subfolder for each: `sharded_layers.py FOLDER`."""

import logging
import os
import socket
import sys
from pathlib import Path

import stepwatch
import stepwatch.torch
import torch
from layer_reference import adam, loss_of, small_model
from save_folder import wait_until
from stepwatch import _layer_exchange, _layer_log
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, ShardingStrategy, fully_shard
from torch.distributed.fsdp.wrap import ModuleWrapPolicy
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

RANKS = 4


def fsdp2(*shape):
    mesh = init_device_mesh("cpu", shape, mesh_dim_names=("replicate", "shard")[-len(shape) :])
    model = small_model()
    fully_shard(model[0], mesh=mesh)
    return fully_shard(model, mesh=mesh)


def fsdp1(**options):
    policy = ModuleWrapPolicy([torch.nn.Linear]) if options.get("use_orig_params") else None
    return FullyShardedDataParallel(small_model(), device_id=torch.device("cpu"), auto_wrap_policy=policy, **options)


def tensor_parallel():
    plan = {"2": ColwiseParallel(), "3": RowwiseParallel()}
    mesh = init_device_mesh("cpu", (2, 2), mesh_dim_names=("data", "tensor"))
    return parallelize_module(small_model(), mesh["tensor"], plan)


MODELS = {
    "ddp": lambda: torch.nn.parallel.DistributedDataParallel(small_model()),
    "sharded_optimizer": lambda: torch.nn.parallel.DistributedDataParallel(small_model()),
    "fsdp2": lambda: fsdp2(RANKS),
    "hsdp2": lambda: fsdp2(2, 2),
    "tensor_parallel": tensor_parallel,
    "fsdp1_flat": fsdp1,
    "fsdp1_original": lambda: fsdp1(use_orig_params=True),
    "hsdp1": lambda: fsdp1(
        sharding_strategy=ShardingStrategy.HYBRID_SHARD, device_mesh=init_device_mesh("cpu", (2, 2))
    ),
    "last_rank_records": lambda: fsdp2(2, 2),
    "closure_after_evaluation": lambda: fsdp2(RANKS),
    "filtered": lambda: fsdp2(RANKS),
    "one_rank_watches": lambda: fsdp2(RANKS),
    "ddp_one_rank_watches": lambda: torch.nn.parallel.DistributedDataParallel(small_model()),
}


def train(case, folder, rank):
    model = MODELS[case]()
    optimizer = adam(model.parameters(), foreach=False)
    if case == "sharded_optimizer":
        optimizer = ZeroRedundancyOptimizer(model.parameters(), torch.optim.Adam, lr=0.01)
    records = rank == (RANKS - 1 if case == "last_rank_records" else 0)
    options = {"metrics_to_capture": ["loss", "layers/grad_norm/0"]} if case == "filtered" else {}
    run = stepwatch.init(folder, rank=0, provenance=False, **options) if records else None
    _layer_exchange.PATIENCE_SECONDS = 0.1 if case == "one_rank_watches" else 120
    if records or not case.endswith("one_rank_watches"):
        watcher = stepwatch.torch.watch(run, model, None if case == "sharded_optimizer" else optimizer, every=2)
    for step in range(1, 5):
        optimizer.zero_grad()
        if case == "closure_after_evaluation":
            with torch.no_grad():
                loss_of(model, step)
            optimizer.step(lambda step=step: loss_of(model, step).backward())
        else:
            loss_of(model, step).backward()
            optimizer.step()
        if run:
            run.log({"loss": 1}, step)
        if case == "filtered":
            if run:
                wait_until(lambda: run._recorder.policy)
            watcher._background.submit(int).result()
            torch.distributed.barrier()
    if case == "filtered":
        assert sum(watcher._logs[optimizer]._wanted()) == 1
    if run:
        run.finish()
    torch.distributed.barrier()


def be_rank(rank, port, folder):
    torch.distributed.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=rank, world_size=RANKS)
    _layer_log.WISH_SECONDS = 0
    logging.basicConfig(filename=folder / f"warnings{rank}", format="%(message)s")
    for case in MODELS:
        train(case, folder / case, rank)
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as unused:
        free_port = unused.getsockname()[1]
    os.makedirs(sys.argv[1], exist_ok=True)
    # Forked ranks need not import torch again.
    torch.multiprocessing.start_processes(be_rank, (free_port, Path(sys.argv[1])), RANKS, start_method="fork")
