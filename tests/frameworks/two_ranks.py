"""A data-parallel trainer for torchrun, whose policy changes after step 5."""

import json
import sys

import stepwatch
import torch
from save_folder import SaveFolder

folder = SaveFolder(sys.argv[1])
torch.distributed.init_process_group("gloo")
rank = torch.distributed.get_rank()
torch.manual_seed(rank)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
with stepwatch.init(folder.path, save_interval=5) as run:
    for step in range(1, 11):
        loss = model(torch.randn(4, 2)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        run.log({"loss": loss, "rank": rank}, step)
        if step == 5 and rank == 0:
            folder.change_policy(5, metrics_to_capture=["loss"], save_interval=3)
(folder.path.parent / f"weights{rank}").write_text(json.dumps(model.module.weight.tolist()))
torch.distributed.barrier()
torch.distributed.destroy_process_group()
