"""Record a training run for Stepwatch, which shows it live and can change what is recorded.

run = stepwatch.init("runs/a", config={"lr": 3e-4}, metrics_to_capture=["train/*"], save_interval=100)
run.log({"train/loss": 2.5}, step=7)
run.finish()

Or read runs, whatever wrote them:

frame = stepwatch.read("runs", metrics=["train/*"]).to_pandas()
"""

from typing import TYPE_CHECKING

from ._media import Histogram, Image, Table, Text
from ._opening import init
from ._run import Run

__all__ = ["Column", "Histogram", "Image", "ReadRun", "ReadWarning", "Run", "Runs", "Table", "Text", "init", "read"]

if TYPE_CHECKING:
    from .reading import Column, ReadRun, ReadWarning, Runs, read
else:

    def __getattr__(name):
        # A trainer reads nothing, so it does not pay for importing the reading side.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import reading

        return getattr(reading, name)

    def __dir__():
        return sorted({*globals(), *__all__})
