"""Seeded random programs that call W&B. As a script, it runs them: `random_programs.py MODULE FOLDER FIRST LAST`."""

import dataclasses
import importlib
import itertools
import os
import random
import sys
from typing import Any

STYLES = ("calls", "given steps", "step metric", "trainer's step")


@dataclasses.dataclass
class Logged:
    """One value. No two in a program are equal, apart from counters."""

    name: str
    value: float
    given_step: int | None = None
    is_ignored: bool = False
    """W&B ignores the call, because its step is lower than the run's."""
    is_stray: bool = False
    """The call goes back once, and may find its step taken."""
    is_rewound: bool = False
    """Training later goes back over it."""


class RunScript:
    """The calls of one run, in one or two launches, and the record of what they log."""

    def __init__(self, rng: random.Random, id: str, values: "itertools.count[int]") -> None:
        self.id = id
        self.style = rng.choice(STYLES)
        self.calls: list[tuple[str, dict[str, Any]]] = []
        self.logged: list[Logged] = []
        self.counters = {"epoch", "val_step"}
        self.has_rewound = self.sets_speed = False
        self.launches = rng.choice([1, 1, 2])
        self._rng, self._values = rng, values
        self._key = None
        if self.style in ("step metric", "trainer's step"):
            prefixes = ["", "train/"] if self.style == "step metric" else ["trainer/", "train/"]
            self._key = rng.choice(prefixes) + "global_step"
            self.counters.add(self._key)
        self._validation = rng.choice(["none", "plain", "axis", "counter" if self._key else "by epoch"])
        self._definitions = [{"name": "*", "step_metric": self._key}] if self.style == "step metric" else []
        if self._validation in ("axis", "counter"):
            axis = "epoch" if self._validation == "axis" else "val_step"
            self._definitions.append({"name": "val/*", "step_metric": axis, "step_sync": rng.choice([None, False])})
        if rng.random() < 0.4:
            self._definitions.append({"name": "loss", "summary": rng.choice(["min", "max", "min,max", "last"])})
        self._stride = rng.choice([1, 1, 10])
        self._step = rng.choice([0, self._stride])
        self._epoch = self._val_step = self._count = 0
        for launch in range(self.launches):
            self._launch(launch)

    def _launch(self, launch: int) -> None:
        rng = self._rng
        config = {"lr": rng.choice([0.1, 3e-4]), "model": {"depth": rng.randint(1, 9)}, "launch": launch}
        self._call("init", id=self.id, name=self.id, tags=["a", self.style], config=config, resume="allow")
        for definition in self._definitions:
            self._call("define_metric", **definition)
        for _ in range(rng.randint(1, 3)):
            for _ in range(rng.randint(7, 10)):
                self._train()
            self._validate()
            if rng.random() < 0.3:
                self._call("config", lr=rng.random(), epochs=self._epoch)
            if rng.random() < 0.3:
                self._call("summary", best=self._value())
            self._go_back()
            self._epoch += 1
        if rng.random() < 0.3:
            self._call("summary", speed=self._value(), test={"acc": self._value()})
            self.sets_speed = True
        self._call("finish", exit_code=rng.choice([0, 0, 1]))

    def _train(self) -> None:
        rng = self._rng
        data: dict[str, Any] = {"epoch": self._epoch, "loss": self._value()}
        if rng.random() < 0.3:
            data["optim"] = {"lr": self._value(), "grad": {"norm": self._value()}}
        step = self._step if self.style == "given steps" else None
        if rng.random() < 0.3:
            self._log({"speed": self._value()}, step, commit=False)
        self._log({**data, self._key: self._step} if self._key else data, step)
        self._step += self._stride

    def _validate(self) -> None:
        step = self._step - self._stride if self.style == "given steps" else None
        if self._validation == "plain":
            self._log({"val/loss": self._value()}, step)
        elif self._validation == "axis":
            epoch = {"epoch": self._epoch} if self._rng.random() < 0.5 else {}
            self._log({"val/loss": self._value(), **epoch}, step)
        elif self._validation == "by epoch":
            self._log({"epoch": self._epoch, "val/loss": self._value()}, self._epoch)
        elif self._validation == "counter":
            for _ in range(self._rng.randint(3, 5)):
                self._log({"val/loss": self._value(), "val_step": self._val_step})
                self._val_step += 1

    def _go_back(self) -> None:
        chance = self._rng.random()
        if chance < 0.2 and not self._key:
            self._log({"loss": self._value()}, self._rng.randint(2, 3))
            self.logged[-1].is_stray = True
            self._train()
        elif chance < 0.4 and self.style != "calls" and self._validation == "none":
            self._step -= 3 * self._stride
            for logged in [logged for logged in self.logged if logged.name == "loss" and not logged.is_rewound][-3:]:
                logged.is_rewound = True
            self.has_rewound = True
            for _ in range(5):
                self._train()

    def _value(self) -> float:
        return self._rng.choice([1, -1]) * (next(self._values) + 0.5)

    def _log(self, data: dict[str, Any], step: int | None = None, commit: bool | None = None) -> None:
        is_ignored = step is not None and step < self._count
        if not is_ignored:
            self._count = (self._count if step is None else step) + (step is None and commit is None)
        self.logged += [Logged(name, value, step, is_ignored) for name, value in flat(data).items()]
        self._call("log", data=data, step=step, commit=commit)

    def _call(self, call: str, /, **arguments: Any) -> None:
        self.calls.append((call, arguments))


def flat(data: dict[str, Any], parents: str = "") -> dict[str, Any]:
    values = {}
    for name, value in data.items():
        values.update(flat(value, f"{parents}{name}/") if isinstance(value, dict) else {parents + name: value})
    return values


def program(seed: int) -> list[RunScript]:
    rng, values = random.Random(seed), itertools.count(1000)
    return [RunScript(rng, f"run{seed}x{index}", values) for index in range(rng.choice([1, 1, 2]))]


def main(module: str, folder: str, first: str, last: str) -> None:
    wandb = importlib.import_module(module)
    for seed in range(int(first), int(last) + 1):
        place = os.path.join(folder, str(seed))
        os.makedirs(place)
        for call, arguments in (call for script in program(seed) for call in script.calls):
            if call == "init":
                wandb.init(project="random", dir=place, **arguments)
            elif call == "config":
                wandb.config.update(arguments, allow_val_change=True)
            elif call == "summary":
                wandb.summary.update(arguments)
            else:
                getattr(wandb, call)(**arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
