"""Record a training run for Stepwatch, which shows it live and can change what is recorded.

run = stepwatch.init("runs/a", config={"lr": 3e-4}, metrics_to_capture=["train/*"], save_interval=100)
run.log({"train/loss": 2.5}, step=7)
run.finish()
"""

from ._media import Histogram, Image, Table, Text
from ._opening import init
from ._run import Run

__all__ = ["Histogram", "Image", "Run", "Table", "Text", "init"]
