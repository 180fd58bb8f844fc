"""Reads runs through the `stepwatch` program. Use it as `stepwatch.read`."""

from ._program import ReadWarning
from ._read import read
from ._runs import Column, ReadRun, Runs

__all__ = ["Column", "ReadRun", "ReadWarning", "Runs", "read"]
