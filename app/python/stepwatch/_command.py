"""Finds the `stepwatch` command, and spells options as its flags. The command itself judges their values."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from typing import Any

from ._values import whole_number

BUNDLED_COMMAND = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "stepwatch")

_NAME_FLAGS = {
    "step_metrics_fname": "--step-file",
    "final_metrics_fname": "--final-file",
    "config_fname": "--config-file",
    "data_paths_fname": "--data-paths-file",
}
_OPTION_OF_FLAG = {
    **{flag: option for option, flag in _NAME_FLAGS.items()},
    "--capture": "metrics_to_capture",
    "--exclude": "metrics_to_exclude",
    "--save-interval": "save_interval",
    "--history-interval": "history_interval",
    "--fixed-steps": "fixed_steps",
    "DIR": "folder",
}


def find_command() -> str:
    if os.access(BUNDLED_COMMAND, os.X_OK):
        return BUNDLED_COMMAND
    named = os.environ.get("STEPWATCH_BIN")
    if found := shutil.which(named or "stepwatch"):
        return os.path.abspath(found)
    if named:
        raise FileNotFoundError(f"STEPWATCH_BIN: {named} is not a program")
    raise FileNotFoundError("the stepwatch command was not found: put it on PATH, or set STEPWATCH_BIN to its path")


def items_of(option: str, value: Any, example: str) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise TypeError(f"{option}: use a list such as {example}, not {value!r}")
    return list(value)


def flags_for(options: Mapping[str, Any]) -> list[str]:
    return [flag for option, value in options.items() for flag in _flags_for_one(option, value)]


def _flags_for_one(option: str, value: Any) -> list[str]:
    if option == "metrics_to_capture":
        if value is None:
            return []
        patterns = items_of(option, value, '["train/*"]')
        return [_text_flag(option, "--capture", pattern) for pattern in patterns] or ["--capture-none"]
    if option == "metrics_to_exclude":
        patterns = [] if value is None else items_of(option, value, '["debug/*"]')
        return [_text_flag(option, "--exclude", pattern) for pattern in patterns]
    if option in ("save_interval", "history_interval"):
        return [f"--{option.replace('_', '-')}={'none' if value is None else whole_number(option, value)}"]
    if option == "fixed_steps":
        steps = [] if value is None else items_of(option, value, "[100, 500]")
        return ["--fixed-steps=" + (", ".join(str(whole_number(option, step)) for step in steps) or "none")]
    if option in _NAME_FLAGS:
        return [_text_flag(option, _NAME_FLAGS[option], value)]
    if option == "enabled":
        return [] if _switch(option, value) else ["--disable"]
    if option == "provenance":
        return [] if _switch(option, value) else ["--no-provenance"]
    if option in ("save_on_crossing", "continue_olmo_saver"):
        return [f"--{option.replace('_', '-')}"] if _switch(option, value) else []
    if option == "join":
        return [{"always": "--join", "if_live": "--join-if-live"}[value]]
    if option == "save_data_paths":
        return [] if value is None else ["--save-data-paths" if _switch(option, value) else "--no-save-data-paths"]
    raise TypeError(f"{option}: no such option")


def _switch(option: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{option}: use True or False, not {value!r}")
    return value


def _text_flag(option: str, flag: str, text: Any) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{option}: use a string, not {text!r}")
    if not text or "\0" in text:
        raise ValueError(f"{option}: {text!r} is empty or holds a null character")
    return f"{flag}={text}"


def checked_command(folder: str, flags: list[str]) -> list[str]:
    """The recorder's command line, less the folder. It is tried as a rank that logs nothing, so a hung disk cannot
    stall this."""
    words = [find_command(), "record", *flags]
    trial = subprocess.run([*words[:2], folder, *flags, "--rank=1"], stdin=subprocess.DEVNULL, capture_output=True)
    message = trial.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("stepwatch: ")
    if trial.returncode == 2:
        flag, colon, cause = message.removeprefix("error: ").partition(":")
        raise ValueError(_OPTION_OF_FLAG.get(flag, flag) + colon + cause.replace("or none", "or None"))
    if trial.returncode != 0:
        raise OSError(f"{words[0]} does not run (status {trial.returncode}): {message}")
    return words
