"""How objects display themselves: as HTML in a notebook, and as text anywhere else.

Nothing here sets a colour, so the notebook's theme holds. Users' text reaches HTML only through `escaped`.
"""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar, overload

if TYPE_CHECKING:
    from ._runs import ReadRun

MOST_ROWS = 25
_MOST_COLUMNS = 16
_MOST_NOTES = 6
_LONGEST_CELL = 200

# Control characters, those that reorder text, and halves of surrogate pairs, which no encoding takes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

Item = TypeVar("Item")


def printable(text: str, longest: int = _LONGEST_CELL, keep: str = "") -> str:
    """The start of `text`, with control characters spelled out, apart from those in `keep`."""
    start = text if len(text) <= longest else text[:longest] + "…"
    return _UNPRINTABLE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], start)


def escaped(text: str, longest: int = _LONGEST_CELL, keep: str = "") -> str:
    return html.escape(printable(text, longest, keep))


def block(markup: str, kind: str = "") -> str:
    """A whole output. Its classes keep MathJax from reading the text between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore {kind}">{markup}</div>'


def notes_markup(notes: Sequence[str]) -> str:
    return "".join(f'<div style="font-size:90%;opacity:.8">{escaped(note, 500)}</div>' for note in _first_notes(notes))


def _first_notes(notes: Sequence[str]) -> list[str]:
    more = len(notes) - _MOST_NOTES
    return [*notes[:_MOST_NOTES], *([f"… and {more:,} more"] if more > 0 else [])]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


class Bold(str):
    """A cell that stands out."""


class Listing(NamedTuple):
    """A titled table, of which only the first rows are ever made."""

    title: str
    headers: Sequence[str]
    rows: Iterable[Sequence[object]]
    row_count: int
    notes: Sequence[str] = ()

    def markup(self) -> str:
        rows = "".join(
            "<tr>" + "".join(_cell_markup("td" if number else "th", cell) for cell in row) + "</tr>"
            for number, row in enumerate(self._cells())
        )
        title = f"<div><b>{escaped(self.title, 500)}</b></div>" if self.title else ""
        table = f'<div style="overflow-x:auto"><table style="margin:4px 0">{rows}</table></div>' if rows else ""
        return title + table + notes_markup(self._notes())

    def text(self) -> str:
        rows = [[printable(cell_text(cell)) for cell in row] for row in self._cells()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(
            [printable(self.title, 500), *lines, *(printable(n, 500) for n in _first_notes(self._notes()))]
        )

    def _cells(self) -> list[Sequence[object]]:
        rows = [self.headers, *islice(self.rows, MOST_ROWS)] if self.row_count else []
        return [row[:_MOST_COLUMNS] for row in rows]

    def _notes(self) -> list[str]:
        hidden = {"more row": self.row_count - MOST_ROWS, "more column": len(self.headers) - _MOST_COLUMNS}
        return [*(f"… and {counted(count, noun)}" for noun, count in hidden.items() if count > 0), *self.notes]


def _cell_markup(tag: str, cell: object) -> str:
    side = "right" if isinstance(cell, int | float) else "left"
    text = escaped(cell_text(cell))
    return f'<{tag} style="text-align:{side}">{f"<b>{text}</b>" if isinstance(cell, Bold) else text}</{tag}>'


class Listed(Sequence[Item]):
    """A sequence that displays itself as a table."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = list(items)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        return self._items[index]

    def _listing(self) -> Listing:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._listing().text()

    def _repr_html_(self) -> str:
        return block(self._listing().markup())


def runs_markup(runs: Sequence["ReadRun"]) -> str:
    rows = (
        (run.name, _state_of(run), run.last_step, len(run.metrics), sum(map(len, run.metrics.values()))) for run in runs
    )
    headers = ("run", "state", "last step", "metrics", "points")
    return block(Listing(counted(len(runs), "run"), headers, rows, len(runs)).markup())


def run_markup(run: "ReadRun") -> str:
    title = f"{run.name}: {_state_of(run)}" + ("" if run.last_step is None else f", at step {run.last_step:,}")
    rows = ((c.name, len(c), *((c.step[-1], c.value[-1]) if c else (None, None))) for c in run.metrics.values())
    markup = Listing(title, ("metric", "points", "last step", "last value"), rows, len(run.metrics)).markup()
    for name, values in (("Config", run._entry["flat_config"]), ("Final values", run.final)):
        if values:
            table = Listing("", ("key", "value"), ((key, str(value)) for key, value in values.items()), len(values))
            markup += f"<details><summary>{name}</summary>{table.markup()}</details>"
    return block(markup)


def _state_of(run: "ReadRun") -> str:
    return f"{run.state} ({run.cause['detail'] or run.cause['kind']})" if run.cause else run.state
