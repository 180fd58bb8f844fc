"""Checks the types of parameters, and spells them as the program's options. The program judges their values."""

from collections.abc import Iterable, Mapping


def text(parameter: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{parameter}: use a string, not {value!r}")
    if not value or "\0" in value:
        raise ValueError(f"{parameter}: {value!r} is empty or holds a null character")
    return value


def texts(parameter: str, value: object) -> list[str]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        return [text(parameter, value)]
    items = [text(parameter, item) for item in value]
    # To the program, no glob means everything.
    if not items and parameter in ("metrics", "runs"):
        raise ValueError(f"{parameter}: the list is empty; pass None for all of them")
    return items


def flags(parameter: str, flag: str, value: object) -> list[str]:
    return [] if value is None else [f"{flag}={item}" for item in texts(parameter, value)]


def pairs(parameter: str, value: object, example: str) -> list[tuple[str, object]]:
    if value is None:
        return []
    if not isinstance(value, Mapping):
        raise TypeError(f"{parameter}: use a dict such as {example}, not {value!r}")
    return [(text(parameter, name), item) for name, item in value.items()]
