"""Reads a config from a YAML or JSON file, in W&B's layout or a plain one."""

import importlib
import json
import os
from typing import Any


def read_config_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Raises a ValueError that names the file and the cause."""
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            loaded = json.load(file) if name.lower().endswith(".json") else _yaml().safe_load(file)
    except Exception as error:  # PyYAML has errors of its own.
        raise ValueError(f"config: cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
    if not isinstance(loaded, dict | None):
        raise ValueError(f"config: {name} must hold names and values, not a {type(loaded).__name__}")
    return {key: _value_of(entry) for key, entry in (loaded or {}).items() if key not in ("wandb_version", "_wandb")}


def default_config() -> dict[str, Any]:
    """What W&B loads unasked: `config-defaults.yaml` in the working folder, then the files in WANDB_CONFIG_PATHS."""
    paths = [path for path in ["config-defaults.yaml"] if os.path.isfile(path)]
    paths += filter(None, os.environ.get("WANDB_CONFIG_PATHS", "").split(","))
    return {key: value for path in paths for key, value in read_config_file(path).items()}


def _yaml() -> Any:
    try:
        return importlib.import_module("yaml")
    except ImportError:
        raise ValueError("install PyYAML, or give a .json file") from None


def _value_of(entry: Any) -> Any:
    is_wrapped = isinstance(entry, dict) and "value" in entry and entry.keys() <= {"value", "desc"}
    return entry["value"] if is_wrapped else entry
