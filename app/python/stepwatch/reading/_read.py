"""`stepwatch.read`, which spells its parameters as the program's options. The program judges their values."""

import os
from collections.abc import Iterable, Mapping

from .._values import whole_number
from ._arguments import flags, pairs, text, texts
from ._display import counted
from ._program import Program, warn
from ._runs import Runs
from ._stream import read_stream


def read(
    *paths: "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]",
    metrics: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] | None = None,
    runs: str | Iterable[str] | None = None,
    where: str | Iterable[str] | None = None,
    derive: Mapping[str, str] | None = None,
    alias: Mapping[str, str | Iterable[str]] | None = None,
    from_step: int | None = None,
    to_step: int | None = None,
    every: int | None = None,
    source: str | None = None,
    step_from: str | None = None,
    split_by: str | None = None,
    patterns: str | Iterable[str] | None = None,
    connect: bool = False,
) -> Runs:
    """Reads every run at the paths, as it is now.

    Args:
        paths: Folders, files, remote addresses such as "cluster:runs", and at most one saved workspace; or lists
            of them.
        metrics: Globs of the metrics to read. By default all, apart from the samples of machines.
        exclude: Globs of the metrics to leave out.
        runs: Globs of the names of the runs to read.
        where: Queries that a run must pass, as in "lr < 1e-3 and state = finished".
        derive: Metrics to add, as in {"ppl": "exp(train/loss)"}. They are read whatever `metrics` says.
        alias: One name for several metrics, as in {"loss": ["lm loss", "train/loss"]}.
        from_step: The first step to keep.
        to_step: The last step to keep.
        every: Keeps the steps that it divides.
        source: The format to trust first where several hold a metric.
        step_from: The column, key or counter that is the step, or "position".
        split_by: The column or key whose values are separate runs.
        patterns: Regular expressions for log lines, whose named groups are metrics.
        connect: Whether to read the remote roots that a workspace names.

    What could not be read, and points that a resume rolled back, are reported as a ReadWarning.

    Raises:
        ValueError: An expression or another argument is wrong, or a filter leaves nothing.
        OSError: No run could be read, or a connection was lost.
    """
    words = tuple(_word_for(path) for given in paths for path in _listed(given))
    if not words:
        raise TypeError('read: name at least one path, as in stepwatch.read("runs")')
    derived = pairs("derive", derive, '{"ppl": "exp(train/loss)"}')
    aliases = pairs("alias", alias, '{"loss": ["lm loss", "train/loss"]}')
    options = [
        *flags("runs", "--run", runs),
        *flags("where", "--where", where),
        *(f"--derive={name}={text('derive', expression)}" for name, expression in derived),
        *(f"--alias={name}={'|'.join(texts('alias', others))}" for name, others in aliases),
        *flags("source", "--source", source),
        *flags("step_from", "--step-from", step_from),
        *flags("split_by", "--split-by", split_by),
        *flags("patterns", "--pattern", patterns),
        *(["--connect"] if connect else []),
    ]
    selection = [*flags("metrics", "--metric", metrics), *flags("exclude", "--exclude", exclude)]
    for parameter, step in {"from_step": from_step, "to_step": to_step, "every": every}.items():
        if step is not None:
            selection.append(f"--{parameter.removesuffix('_step')}={whole_number(parameter, step)}")
    program = Program(words, tuple(options), _current_folder())
    with program.output_file("stream", *selection) as output:
        result = Runs(program, read_stream(output))
    _warn_of_abandoned(result)
    return result


def _warn_of_abandoned(runs: Runs) -> None:
    if resumed := [run for run in runs if run.abandoned_points]:
        points = counted(sum(run.abandoned_points for run in resumed), "point")
        whose = resumed[0].name if len(resumed) == 1 else counted(len(resumed), "run")
        warn(f"the columns leave out {points} of {whose} that a resume rolled back; call .abandoned() to read them")


def _listed(given: object) -> Iterable[object]:
    return given if isinstance(given, Iterable) and not isinstance(given, str | bytes | os.PathLike) else [given]


def _word_for(path: object) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"read: use a string or a Path for each path, not {path!r}")
    word = os.fsdecode(path)
    # The program's parser would take "[a,b]" for a list.
    return os.path.join(os.curdir, word) if word.startswith("[") and word.endswith("]") else word


def _current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.curdir
