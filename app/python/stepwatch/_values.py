"""Turns what a trainer hands over into what JSON can hold, without importing any framework."""

import argparse
import contextlib
import dataclasses
import datetime
import enum
import json
import math
import operator
import os
import re
import sys
from collections.abc import Mapping, Sequence, Set
from typing import Any

_DEEPEST = 64
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def control_line(kind: str, /, **fields: Any) -> bytes:
    return (_encode({"stepwatch": kind, **fields}) + "\n").encode("utf-8", "replace")


def log_line(step: int, time: float, numbers: Mapping[str, float], evaluation: bool, order: str = "") -> bytes:
    flag = '"evaluation":true,' if evaluation else f'"order":"{order}",' if order else ""
    line = f'{{"stepwatch":"log","step":{step},"time":{time:.6f},{flag}"metrics":{_encode(numbers)}}}\n'
    return line.encode("utf-8", "replace")


class NotRecorded:
    """A value that is silently skipped, because creating it has warned already."""


class NoNumber:
    """A value that is known not to be a number, and must not be tested for being one."""


def file_name_for(name: str) -> str:
    """Makes a name safe as one part of a path, and as a folder that the viewer searches."""
    return re.sub(r"[^\w.=+@,-]+", "_", str(name)).lstrip(".").encode()[:100].decode(errors="ignore")


def whole_number(name: str, value: Any) -> int:
    """Converts any kind of integer, or a float such as 1e3, to an int."""
    number = value if type(value) is int else as_number(value)
    if number is None or isinstance(number, bool) or not -(2**63) <= number < 2**63 or number != int(number):
        raise ValueError(f"{name}: use a whole number, not {value!r}")
    return int(number)


def as_number(value: Any) -> float | None:
    """The value of a Python number or of an array or tensor with one element; otherwise None."""
    try:
        if hasattr(value, "item"):
            value = value.item()
        if isinstance(value, str | bytes):
            return None
        if isinstance(value, bool):
            return value
        if hasattr(value, "__index__"):
            whole = operator.index(value)
            return whole if -(2**63) <= whole < 2**63 else float(whole)
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except Exception:  # Each array library has its own error for "not a scalar".
        return None


def flatten(metrics: Mapping[Any, Any], numbers: dict[str, float], others: dict[str, Any], parents: str = "") -> None:
    """Puts the numbers into `numbers`, with nested names joined by a slash, and the rest into `others`."""
    for key, value in metrics.items():
        name = key if type(key) is str and not parents else f"{parents}{key}"
        if type(value) is float:
            numbers[name] = value
        elif isinstance(value, Mapping) and parents.count("/") < _DEEPEST:
            flatten(value, numbers, others, name + "/")
        elif value is None or isinstance(value, NotRecorded):
            continue
        elif not isinstance(value, NoNumber) and (number := as_number(value)) is not None:
            numbers[name] = number
        else:
            others[name] = value


def plain_config(config: Any, *, strict: bool = True) -> dict[str, Any]:
    """A copy that JSON can hold. Any other value is an error naming its key or, if not `strict`, becomes its text."""
    plain = _plain(config, "config", strict, ())
    if not isinstance(plain, dict):
        raise TypeError(f"config: use a dict, a dataclass or a namespace, not {type(config).__name__}")
    return plain


def without_omegaconf(value: Any) -> Any:
    """Turns OmegaConf's containers into plain ones, since reading a missing value from them raises."""
    if not type(value).__module__.startswith("omegaconf."):
        return value
    to_container = sys.modules["omegaconf"].OmegaConf.to_container
    try:
        return to_container(value, resolve=True)
    except Exception:  # An interpolation may call any resolver. One that fails stays as it was written.
        written = to_container(value, resolve=False)
        for key in written if isinstance(written, dict) else range(len(written)):
            with contextlib.suppress(Exception):
                written[key] = without_omegaconf(value[key])
        return written


def _plain(value: Any, place: str, strict: bool, parents: tuple[int, ...]) -> Any:
    if isinstance(value, enum.Enum):
        return _plain(value.value, place, strict, parents)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    if id(value) in parents or len(parents) > _DEEPEST:
        if strict:
            raise ValueError(f"{place}: contains itself, or is nested too deeply")
        return "..."
    parents = (*parents, id(value))
    value = without_omegaconf(value)
    if callable(value) and hasattr(value, "__qualname__"):
        return f"{getattr(value, '__module__', '')}.{value.__qualname__}"
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    elif isinstance(value, argparse.Namespace) or type(value).__name__ == "SimpleNamespace":
        value = vars(value)
    elif hasattr(value, "tolist"):
        return _plain(value.tolist(), place, strict, parents)
    if isinstance(value, Mapping):
        return {str(key): _plain(item, f"{place}.{key}", strict, parents) for key, item in value.items()}
    if isinstance(value, Sequence | Set):
        items = sorted(value, key=str) if isinstance(value, Set) else value
        return [_plain(item, f"{place}[{index}]", strict, parents) for index, item in enumerate(items)]
    if (number := as_number(value)) is not None:
        return number
    # Such a name as torch.bfloat16 or cuda:0 is a setting; an address in memory is not.
    kind = type(value)
    if not strict or kind.__name__.lower().endswith(("dtype", "device")):
        text = str(value)
        return kind.__qualname__ if " at 0x" in text else text
    raise TypeError(f"{place}: a {kind.__name__} cannot be saved as JSON; give its name or its settings")
