"""`fabric_loop.py FOLDER LOGGING` launches two ranks as Fabric does, with no RANK, and trains until it is stopped."""

import sys
import time

import lightning
import stepwatch
from save_folder import SaveFolder
from stepwatch.torch import Steering

folder, logging = SaveFolder(sys.argv[1]), sys.argv[2]
run = stepwatch.init(folder.path, actions=["stop"]) if "before" in logging else None
fabric = lightning.Fabric(accelerator="cpu", devices=2, strategy="ddp")
fabric.launch()
logs = logging != "last" or fabric.global_rank == 1
run = run or (stepwatch.init(folder.path, actions=["stop"]) if logs else stepwatch.Run(""))
steering, has_sent = Steering(run), False
for step in range(10_000):
    run.log({"rank": fabric.global_rank}, step)
    if fabric.global_rank == 0 and not has_sent and step > 50 and folder.status().get("steering"):
        has_sent = folder.send("stop")["exit"] == 0
    if steering.poll(step) == ["stop"]:
        break
    time.sleep(0.01)
else:
    sys.exit("it was never stopped")
run.finish()
fabric.barrier()
