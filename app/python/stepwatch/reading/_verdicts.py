"""The answers of `stepwatch rank`, `table` and `check`, under the names of their JSON keys."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ._display import Bold, Listed, Listing, cell_text, counted
from ._frames import ranking_table

if TYPE_CHECKING:
    import pandas

TableFormat = Literal["text", "csv", "markdown", "latex"]

_DIRECTION_SOURCES = {
    "user": "as asked",
    "writer": "as its writer says",
    "name": "going by its name",
    "trend": "going by its trend",
    "default": "by default",
}


def _number(value: Any) -> float | None:
    """The program spells numbers that are not finite as texts."""
    return None if value is None else float(value)


@dataclass(frozen=True)
class Criterion:
    """How the runs were judged by one metric."""

    metric: str
    better: Literal["higher", "lower"]
    better_from: Literal["user", "writer", "name", "trend", "default"]
    at: float | Literal["end"]
    """The budget, or "end" for each run's own."""
    last: int | None
    """How many points make a run's mean; None if its best point counts."""
    close_call: str | None
    """Says so if the leaders lie within their seeds' spread."""

    def __str__(self) -> str:
        how = {None: "the best point", 1: "the last point"}.get(self.last, f"the mean of the last {self.last} points")
        where = "each run's end" if self.at == "end" else cell_text(self.at)
        return f"{self.metric}: {how} up to {where}; {self.better} is better ({_DIRECTION_SOURCES[self.better_from]})"


def _criterion(metric: str, entry: dict[str, Any]) -> Criterion:
    at = entry["at"] if entry["at"] == "end" or isinstance(entry["at"], int) else float(entry["at"])
    return Criterion(metric, entry["better"], entry["better_from"], at, entry["last"], entry.get("close_call"))


@dataclass(frozen=True)
class RankedRun:
    name: str
    value: float
    step: int
    diverged: bool
    diverged_later: bool
    """It diverged beyond the budget."""
    path: str


@dataclass(frozen=True)
class RankedGroup:
    keys: dict[str, Any]
    runs: list[str]
    mean: float
    """NaN if a member diverged, as is `std`."""
    std: float | None
    diverged: list[str]
    mean_of_rest: float | None
    left_out: list[str]


class Ranking(Listed[RankedRun]):
    """The runs, best first."""

    def __init__(self, answer: dict[str, Any]) -> None:
        super().__init__(
            RankedRun(
                run["name"], float(run["value"]), run["step"], "diverged" in run, "diverged_later" in run, run["path"]
            )
            for run in answer["runs"]
        )
        self.criterion = _criterion(answer["metric"], answer)
        self.left_out: dict[str, str] = {run["name"]: run["reason"] for run in answer["left_out"]}
        """Why a run is not ranked, by its name."""
        self.groups = [
            RankedGroup(
                group["keys"],
                group["runs"],
                float(group["mean"]),
                _number(group["std"]),
                group["diverged"],
                _number(group.get("mean_of_rest")),
                group.get("left_out", []),
            )
            for group in answer.get("groups", [])
        ]
        """Best first; empty without `group_by`."""
        self.importance: dict[str, float] = {key: float(share) for key, share in answer.get("importance", {}).items()}
        """Each config key's share, if it was asked for."""

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each ranked run, best first, indexed by its name."""
        return ranking_table(self)

    def _listing(self) -> Listing:
        title = f"By {self.criterion}"
        notes = [self.criterion.close_call] if self.criterion.close_call else []
        if self.importance:
            notes.append("Importance: " + ", ".join(f"{key} {share:.0%}" for key, share in self.importance.items()))
        notes += [f"{name} is left out: {reason}" for name, reason in self.left_out.items()]
        if self.groups:
            groups = (
                (place, _label(group.keys), group.mean, group.std, len(group.runs), _diverged(len(group.diverged)))
                for place, group in enumerate(self.groups, 1)
            )
            return Listing(title, ("rank", "group", "mean", "std", "runs", ""), groups, len(self.groups), notes)
        runs = (
            (place, r.name, r.value, r.step, "diverged" if r.diverged else "diverged later" if r.diverged_later else "")
            for place, r in enumerate(self, 1)
        )
        return Listing(title, ("rank", "run", "value", "step", ""), runs, len(self), notes)


def _label(keys: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in keys.items())


def _diverged(count: int) -> str:
    return f"{count} diverged" if count else ""


@dataclass(frozen=True)
class ResultCell:
    mean: float | None
    """None if no run has a value, and NaN for a group with a diverged member."""
    std: float | None
    n: int
    diverged: int
    best: bool

    def __str__(self) -> str:
        spread = "" if self.std is None else f" ± {self.std:.2g} (n={self.n})"
        return f"{self.diverged} of {self.n} diverged" if self.diverged else cell_text(self.mean) + spread


@dataclass(frozen=True)
class ResultRow:
    keys: dict[str, Any]
    """The config that its group shares; empty for a single run."""
    runs: list[str]
    values: dict[str, ResultCell]


class Results(Listed[ResultRow]):
    """A table for a paper: a row for each run or group, best first by the first metric."""

    def __init__(self, answer: dict[str, Any], write: Callable[[TableFormat], str]) -> None:
        super().__init__(
            ResultRow(
                row["keys"],
                row["runs"],
                {
                    name: ResultCell(_number(c["mean"]), _number(c["std"]), c["n"], c["diverged"], c["best"])
                    for name, c in row["values"].items()
                },
            )
            for row in answer["rows"]
        )
        self.criteria = {metric["name"]: _criterion(metric["name"], metric) for metric in answer["metrics"]}
        """By metric, in the order of the columns."""
        self.left_out: dict[str, dict[str, str]] = {metric: {} for metric in self.criteria}
        """For each metric, why a run has no value, by the run's name."""
        for run in answer["left_out"]:
            self.left_out[run["metric"]][run["name"]] = run["reason"]
        self._warnings: list[str] = answer["warnings"]
        self._write = write

    def format(self, format: TableFormat = "text") -> str:
        """The table as `stepwatch table --format` writes it, of the files as they are now."""
        return self._write(format)

    def _listing(self) -> Listing:
        rows = (
            (_label(row.keys) or ", ".join(row.runs), *(Bold(c) if c.best else str(c) for c in row.values.values()))
            for row in self
        )
        notes = [*self._warnings, *map(str, self.criteria.values())]
        return Listing(counted(len(self), "result"), ("", *self.criteria), rows, len(self), notes)


@dataclass(frozen=True)
class Stack:
    """Where some ranks hang, or failed."""

    ranks: list[int]
    frames: list[str]


@dataclass(frozen=True)
class Incident:
    run: str
    kind: str
    severity: Literal["major", "minor"]
    metric: str
    """Empty for what happened to the run as a whole."""
    step: int
    last_step: int
    detail: str
    abandoned: bool
    """A resume has rolled it back."""
    name: str | None
    """Of the rule, for an alert."""
    stacks: list[Stack]


class Incidents(Listed[Incident]):
    """By run, with an entry for each metric that an incident shows in."""

    def __init__(self, answer: dict[str, Any]) -> None:
        super().__init__(
            Incident(
                **{key: entry[key] for key in ("run", "kind", "severity", "metric", "step", "last_step", "detail")},
                abandoned="abandoned" in entry,
                name=entry.get("name"),
                stacks=[Stack(stack["ranks"], stack["frames"]) for stack in entry.get("stacks", [])],
            )
            for entry in answer["incidents"]
        )

    def _listing(self) -> Listing:
        # Major ones come first, since only the first rows are shown.
        ordered = sorted(self, key=lambda incident: (incident.abandoned, incident.severity != "major"))
        rows = (
            (i.run, i.step, i.kind, i.severity + (", rolled back" if i.abandoned else ""), i.metric, i.detail)
            for i in ordered
        )
        headers = ("run", "step", "kind", "severity", "metric", "detail")
        return Listing(counted(len(self), "incident"), headers, rows, len(self))
