"""A trainer for Slurm's jobs: five steps a second, and a checkpoint at each that a requeued job goes on from.

Its arguments are how it logs (`print`, `init` or `wandb`), and any of `handles-term` and `eats-memory`.
"""

import os
import signal
import sys
import time
from pathlib import Path

logger, *habits = sys.argv[1:]
is_first = os.environ["SLURM_PROCID"] == "0"
checkpoint = Path("checkpoint")
saved = len(checkpoint.read_text()) if checkpoint.exists() else 0
last = saved + 25 if "SLURM_RESTART_COUNT" in os.environ else 10_000
told_to_stop = []
if "handles-term" in habits:
    signal.signal(signal.SIGTERM, lambda *_: told_to_stop.append(True))

if logger == "init":
    import stepwatch

    run = stepwatch.init("runs/a", total_steps=last, resume_step=saved or None)
elif logger == "wandb" and is_first:
    import wandb

    run = wandb.init()

for step in range(saved + 1, last + 1):
    if logger == "print":
        print(f"step {step} | loss {1 + 1 / step:.4f}", flush=True)
    elif logger == "init" or is_first:
        run.log({"loss": 1 + 1 / step}, step=step)
    time.sleep(0.2)
    if is_first:
        with checkpoint.open("a") as file:
            file.write(".")
    if "eats-memory" in habits and step == 40 and is_first:
        eaten = b"x" * 2_000_000_000
    if told_to_stop:
        break
if logger == "init":
    run.finish()
