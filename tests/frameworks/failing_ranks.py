"""A small training on several ranks, in which rank 1 goes wrong at step 5.

Arguments: the fault, the collectives' timeout in seconds, and a folder for `stepwatch.init`. Without a folder the
script knows nothing of Stepwatch, and rank 0 prints its loss.
"""

import ctypes
import datetime
import os
import resource
import signal
import sys
import threading

import torch
import torch.distributed as dist

fault, timeout, *folder = sys.argv[1:]
dist.init_process_group("gloo", timeout=datetime.timedelta(minutes=10))
rank = dist.get_rank()
group = dist.new_group(timeout=datetime.timedelta(seconds=float(timeout)))


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 1000

    def __getitem__(self, index):
        if (fault, rank, index) == ("loader", 1, 5):
            threading.Event().wait()
        return torch.full((4,), index / 1000)


def go_wrong():
    if fault == "gil":
        ctypes.PyDLL(None).sleep(3600)
    elif fault == "collective":
        dist.barrier()
    elif fault == "exception":
        raise ValueError("a bad batch")
    elif fault == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    elif fault in ("memory", "address-space"):
        if fault == "address-space":
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        hoard = [torch.ones(1 << 23) for _ in range(128)]
        sys.exit(f"{len(hoard)} tensors fitted")


def train():
    run = __import__("stepwatch").init(folder[0]) if folder else None
    model = torch.nn.Linear(4, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batches = torch.utils.data.DataLoader(Samples(), num_workers=int(fault == "loader"))
    dist.barrier()
    for step, batch in enumerate(batches):
        loss = (model(batch) - 1).square().mean()
        optimizer.zero_grad()
        loss.backward()
        if (rank, step) == (1, 5):
            threading.Event().wait(3)
            go_wrong()
        for parameter in model.parameters():
            dist.all_reduce(parameter.grad, group=group)
        optimizer.step()
        if run:
            run.log({"loss": loss.item()}, step)
        elif rank == 0:
            print(f"step: {step} | loss: {loss.item():.4f}", flush=True)


train()
