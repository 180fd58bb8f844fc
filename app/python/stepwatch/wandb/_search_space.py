"""Turns the `parameters` of a W&B sweep into the configs of its trials."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Spec = Mapping[str, Any]
_MOST_GRID_VALUES = 1_000_000

# For each distribution, the keys that it needs and how to draw from it. Some have a rounded form, named `q_…`.
_DISTRIBUTIONS: dict[str, tuple[tuple[str, ...], Callable[..., Any]]] = {
    "int_uniform": (("min", "max"), lambda rng, low, high: rng.randint(low, high)),
    "uniform": (("min", "max"), random.Random.uniform),
    "log_uniform": (("min", "max"), lambda rng, low, high: math.exp(rng.uniform(low, high))),
    "log_uniform_values": (("min", "max"), lambda rng, low, high: low * math.pow(high / low, rng.random())),
    "inv_log_uniform": (("min", "max"), lambda rng, low, high: math.exp(-rng.uniform(low, high))),
    "inv_log_uniform_values": (("min", "max"), lambda rng, low, high: low * math.pow(high / low, rng.random())),
    "normal": (("mu", "sigma"), random.Random.normalvariate),
    "log_normal": (("mu", "sigma"), random.Random.lognormvariate),
    "beta": (("a", "b"), random.Random.betavariate),
}
_ROUNDED = {f"q_{name}": name for name in _DISTRIBUTIONS if not name.startswith(("int_", "inv_"))}
_DEFAULTS = {"mu": 0.0, "sigma": 1.0, "q": 1.0}


class SearchSpace:
    """Raises ValueError, naming the parameter, for anything that the method cannot search."""

    def __init__(self, method: str, parameters: Any) -> None:
        self._parameters = [_Parameter(path, spec) for path, spec in _leaves(parameters, ())]
        self._grid = [parameter.grid() for parameter in self._parameters] if method == "grid" else None
        self.size = None if self._grid is None else math.prod(map(len, self._grid))
        """The number of trials; None if there is no end to them."""

    def config(self, trial: int) -> dict[str, Any]:
        """In a grid the last parameter changes fastest. Random values do not depend on the script's seeds."""
        if self._grid is None:
            rng = random.Random()
            values = [parameter.draw(rng) for parameter in self._parameters]
        else:
            values = []
            for choices in reversed(self._grid):
                trial, place = divmod(trial, len(choices))
                values.insert(0, choices[place])
        config: dict[str, Any] = {}
        for parameter, value in zip(self._parameters, values, strict=True):
            level = config
            for name in parameter.path[:-1]:
                level = level.setdefault(name, {})
            level[parameter.path[-1]] = value
        return config


def _leaves(parameters: Any, parents: tuple[str, ...]) -> list[tuple[tuple[str, ...], Spec]]:
    if not isinstance(parameters, Mapping) or not parameters:
        raise ValueError(f"sweep: {'.'.join((*parents, 'parameters'))}: use a dict with at least one parameter")
    leaves = []
    for name, spec in parameters.items():
        path = (*parents, name)
        if not isinstance(spec, Mapping):
            raise ValueError(f"sweep: {'.'.join(path)}: use a dict such as {{'values': [1, 2]}}, not {spec!r}")
        leaves += _leaves(spec["parameters"], path) if "parameters" in spec else [(path, spec)]
    return leaves


class _Parameter:
    def __init__(self, path: tuple[str, ...], spec: Spec) -> None:
        self.path = path
        self._spec = spec
        self._kind = spec.get("distribution") or self._implied_kind()
        self._values: Sequence[Any] = ()
        if self._kind in ("constant", "categorical", "categorical_w_probabilities"):
            self._values = [spec["value"]] if "value" in spec else spec.get("values", ())
            if not isinstance(self._values, list) or not self._values:
                raise self._error("give a value, or a list of values")
        elif (name := _ROUNDED.get(self._kind, self._kind)) in _DISTRIBUTIONS:
            keys, self._draw = _DISTRIBUTIONS[name]
            self._arguments = [self._number(key) for key in keys]
            if "min" in keys and self._arguments[0] > self._arguments[1]:
                raise self._error("min is greater than max")
            if name.endswith("_values") and self._arguments[0] <= 0:
                raise self._error(f"{self._kind} needs a min above 0")
            if name == "int_uniform" and not all(isinstance(bound, int) for bound in self._arguments):
                raise self._error("int_uniform needs a whole min and max")
            if self._kind in _ROUNDED and self._number("q") <= 0:
                raise self._error("q must be above 0")
        else:
            raise self._error(f"no distribution is named {self._kind!r}")
        try:
            self.draw(random.Random())
        except (ValueError, TypeError, OverflowError) as error:
            raise self._error(f"no value can be drawn: {error}") from None

    def draw(self, rng: random.Random) -> Any:
        if self._values:
            return rng.choices(self._values, self._spec.get("probabilities"))[0]
        value = self._draw(rng, *self._arguments)
        return round(value / self._number("q")) * self._number("q") if self._kind in _ROUNDED else value

    def grid(self) -> Sequence[Any]:
        if self._values and "probabilities" not in self._spec:
            return self._values
        if self._kind not in ("int_uniform", "q_uniform"):
            raise self._error("a grid needs a value, values without probabilities, int_uniform or q_uniform")
        low, high = self._arguments
        # As in W&B, int_uniform includes its max, and q_uniform does not.
        q = 1 if self._kind == "int_uniform" else self._number("q")
        count = high - low + 1 if self._kind == "int_uniform" else (high - low) / q
        if count > _MOST_GRID_VALUES:
            raise self._error(f"a grid takes at most {_MOST_GRID_VALUES:,} values of a parameter")
        return [low + index * q for index in range(max(1, math.ceil(count)))]

    def _implied_kind(self) -> str:
        if "min" in self._spec and "max" in self._spec:
            return "int_uniform" if all(isinstance(self._spec[key], int) for key in ("min", "max")) else "uniform"
        if "value" in self._spec or "values" in self._spec:
            return "categorical"
        raise self._error("give a value, values, min and max, or a distribution")

    def _number(self, key: str) -> float:
        value = self._spec.get(key, _DEFAULTS.get(key))
        try:
            # PyYAML reads 1e-3 as text.
            number = value if isinstance(value, int) else float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise self._error(f"{self._kind} needs a number as {key}")
        return number

    def _error(self, cause: str) -> ValueError:
        return ValueError(f"sweep: {'.'.join(self.path)}: {cause}")
