"""`wandb.sweep` and `wandb.agent`, for grid and random searches, without a server.

A sweep is a folder, `runs/.sweeps/<id>`. An agent claims a trial by creating its file there, so that any number of
agents may share the sweep. The trial's `init` finds that file through the environment, also in a child process.
"""

import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from .._command import find_command
from .._endings import Ending, ending_of
from .._opening import local_folder
from .._recorder import warn
from .._values import plain_config
from .._wrapper import wrapper
from ._folders import sweep_folder
from ._options import Settings, combined
from ._run import Run, active_runs, module
from ._search_space import SearchSpace

_VERSION = 1
_TRIAL_VARIABLE = "STEPWATCH_SWEEP_TRIAL"
_DEFAULT_COMMAND = ["${env}", "${interpreter}", "${program}", "${args}"]
_MOST_FIRST_FAILURES = 5


class Trial(NamedTuple):
    """What an agent tells `init`."""

    sweep_id: str
    name: str
    project: str | None
    metric: Mapping[str, Any]
    config: dict[str, Any]

    def settle(self, settings: Settings) -> None:
        """As in W&B, a trial is a new run in the sweep's project, whatever the script asks for."""
        settings.update(sweep_id=self.sweep_id, project=self.project, run_group=settings.run_group or self.name)
        settings.run_id = settings.resume = None

    def apply_to(self, run: Run) -> None:
        run.sweep_id = self.sweep_id
        run.config._pin(self.config)
        if self.metric.get("name"):
            run.define_metric(self.metric["name"], goal=self.metric.get("goal", "minimize"))


def current_trial() -> Trial | None:
    path = os.environ.get(_TRIAL_VARIABLE)
    if not path:
        return None
    with open(os.path.join(os.path.dirname(path), "sweep.json"), "rb") as described, open(path, "rb") as values:
        stored, id = json.load(described), os.path.basename(os.path.dirname(path))
        name = str(stored.get("name") or f"sweep-{id}")
        return Trial(id, name, os.environ.get("WANDB_PROJECT"), stored.get("metric") or {}, json.load(values))


def sweep(
    sweep: Mapping[str, Any] | Callable[[], Mapping[str, Any]],
    entity: str | None = None,
    project: str | None = None,
    prior_runs: list[str] | None = None,
) -> str:
    """Checks and stores the sweep, and returns its id for `agent`."""
    given = sweep() if callable(sweep) else sweep
    if not isinstance(given, Mapping):
        raise TypeError(f"sweep: use a dict, not {type(given).__name__}")
    stored: dict[str, Any] = {**plain_config(given), "prior_runs": prior_runs, "version": _VERSION}
    stored["project"] = project or stored.get("project") or os.environ.get("WANDB_PROJECT")
    _search_space(stored)
    id = os.urandom(4).hex()
    os.makedirs(_folder_of(id))
    # Nobody knows the id yet, so nobody can read half of the file.
    with open(os.path.join(_folder_of(id), "sweep.json"), "x", encoding="utf-8") as file:
        json.dump(stored, file, indent=1)
    print(f"Create sweep with ID: {id}")
    return id


def agent(
    sweep_id: str,
    function: Callable[[], object] | None = None,
    entity: str | None = None,
    project: str | None = None,
    count: int | None = None,
    forward_signals: bool = False,
) -> None:
    """Runs trials, one at a time, until `count` have run or the sweep has no more. Each calls `function`, or else runs
    the sweep's program."""
    id = sweep_id.rpartition("/")[2]
    folder = _folder_of(id)
    stored = _read_sweep(folder)
    space = _search_space(stored)
    if function is None and not stored.get("program") and not stored.get("command"):
        raise ValueError("agent: give a function, or a sweep that has a program or a command")
    end = min((limit for limit in (space.size, stored.get("run_cap")) if limit is not None), default=None)
    project = stored["project"] or project
    _end_runs(ending_of(None))
    has_succeeded = False
    for tried, (path, config) in enumerate(itertools.islice(_claim_trials(folder, space, end), count or None), 1):
        print(f"stepwatch: sweep {id}: starting a trial with {json.dumps(config)}", file=sys.stderr)
        with _environment(
            {_TRIAL_VARIABLE: path, "WANDB_SWEEP_ID": id, **({"WANDB_PROJECT": project} if project else {})}
        ):
            has_succeeded |= _call(function) if function else _run_program(_command(stored, config, path), id)
        if not has_succeeded and tried == _MOST_FIRST_FAILURES and not count and end is None:
            raise RuntimeError(f"agent: the first {tried} trials failed, and sweep {id} has no end; see their errors")


def _folder_of(id: str) -> str:
    return os.path.abspath(os.path.join(local_folder(os.environ.get("WANDB_DIR") or "."), "runs", ".sweeps", id))


def _read_sweep(folder: str) -> dict[str, Any]:
    path = os.path.join(folder, "sweep.json")
    try:
        with open(path, "rb") as file:
            stored: dict[str, Any] = json.load(file)
    except FileNotFoundError:
        raise ValueError(
            f"agent: {os.path.dirname(folder)} has no sweep {os.path.basename(folder)!r}. A sweep on W&B's server "
            "cannot be run; pass its config to wandb.sweep, in this folder, and use the id that it returns"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if not isinstance(stored, dict) or stored.get("version") != _VERSION:
        raise ValueError(f"{path}: it is not a sweep of version {_VERSION}; a later release may have written it")
    return stored


def _search_space(stored: Mapping[str, Any]) -> SearchSpace:
    method = stored.get("method")
    if method not in ("grid", "random"):
        raise ValueError(f"sweep: the method {method!r} is not supported; use 'grid' or 'random'")
    for key in ("early_terminate", "controller", "scheduler", "job", "prior_runs"):
        if stored.get(key):
            raise ValueError(f"sweep: {key} is not supported, since it needs W&B's server; leave it out")
    if not isinstance(metric := stored.get("metric") or {}, Mapping) or "target" in metric:
        raise ValueError("sweep: metric: use a dict with a name and a goal; a target is not supported")
    if not isinstance(stored.get("run_cap") or 0, int):
        raise ValueError("sweep: run_cap: use a whole number")
    if not isinstance(stored.get("command") or [], list):
        raise ValueError("sweep: command: use a list of words")
    return SearchSpace(method, stored.get("parameters"))


def _claim_trials(folder: str, space: SearchSpace, end: int | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields the file and the config of each trial that no other agent has begun."""
    for trial in itertools.count() if end is None else range(end):
        path = os.path.join(folder, f"trial-{trial + 1}.json")
        try:
            with open(path, "x", encoding="utf-8") as file:
                json.dump(config := space.config(trial), file)
        except FileExistsError:
            continue
        yield path, config


@contextlib.contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def _end_runs(ending: Ending) -> None:
    for run in list(active_runs):
        run._end(ending)
    # A disabled run is not among the active ones.
    module.finish()


def _call(function: Callable[[], object]) -> bool:
    try:
        function()
    except BaseException as error:
        ending = ending_of(error)
        _end_runs(ending)
        if ending.how == "stopped" or not isinstance(error, Exception | SystemExit):
            raise
        if ending.how == "crashed":
            traceback.print_exc()
        return ending.how == "finished"
    _end_runs(ending_of(None))
    return True


def _run_program(command: list[str], id: str) -> bool:
    if wrapper is None:
        # This serves the program's own `import wandb`, and records a failure that comes before its `init`.
        command = [find_command(), "run", "--dir", sweep_folder(combined({"sweep_id": id})), "--", *command]
    status = subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode
    if status:
        warn(f"the trial ended with exit status {status}")
    return status == 0


def _command(stored: Mapping[str, Any], config: Mapping[str, Any], path: str) -> list[str]:
    """The sweep's command, with W&B's macros filled in."""
    pairs = [f"{name}={value}" for name, value in config.items()]
    macros = {
        "env": ["/usr/bin/env"],
        "interpreter": [sys.executable],
        "program": [str(stored.get("program"))],
        "args": [f"--{pair}" for pair in pairs],
        "args_no_hyphens": pairs,
        "args_no_equals": [word for name, value in config.items() for word in (f"--{name}", str(value))],
        "args_no_boolean_flags": [
            f"--{name}" if value is True else f"--{name}={value}"
            for name, value in config.items()
            if value is not False
        ],
        "args_append_hydra": [f"+{pair}" for pair in pairs],
        "args_override_hydra": [f"++{pair}" for pair in pairs],
        "args_json": [json.dumps(config)],
        "args_json_file": [path],
    }
    words: list[str] = []
    for given in stored.get("command") or _DEFAULT_COMMAND:
        word = re.sub(r"\$\{envvar:(\w*)\}", lambda found: os.environ.get(found[1], found[1]), str(given))
        if macro := re.fullmatch(r"\$\{(.*)\}", word):
            if macro[1] not in macros:
                raise ValueError(f"sweep: command: {word} is not one of {', '.join(macros)}")
            words += macros[macro[1]]
        else:
            words.append(word)
    return words
