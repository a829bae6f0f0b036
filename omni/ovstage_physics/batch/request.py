"""What a user asks of a batch, from the command line or from Kit's settings."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from types import UnionType
from typing import Any, NamedTuple, Self, get_args

from ..model.errors import InputError
from ..model.options import OMNI_PHYSX, Device, Edition, FailOn, Mode, RobotTest, VariantSelection

_BYTES = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


class WorkerLimits(NamedTuple):
    seconds: float
    memory: float = math.inf  # resident bytes


@dataclass(frozen=True, slots=True)
class Request:
    inputs: list[str]
    out: str
    steps: int | None = None  # None leaves a choice to the settings
    device: str | None = None
    mode: str | None = None
    static: bool | None = None
    all_layers: bool = False
    jobs: int = 0  # 0 is as many as suit the machine
    timeout: float = 600.0
    max_memory: str = ""
    shard: str = "1/1"
    ray: str = ""
    compare: str = ""
    json: bool = False
    python: str = ""  # the workers' interpreter, where it is not this one
    variant: list[str] = field(default_factory=list)
    force: bool = False
    pages: bool = True
    budget: int | None = None
    select: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    fail_on: str | None = None
    baseline: str | None = None
    simready: str | None = None
    require: list[str] = field(default_factory=list)
    config: str = ""
    no_config: bool = False
    reference: str | None = None

    def __post_init__(self) -> None:
        if not self.inputs or not self.out:
            raise InputError("A batch needs inputs, and a folder for its results (out).")
        if min(self.steps or 0, self.budget or 0, self.jobs) < 0 or not self.timeout > 0:
            raise InputError("steps, budget and jobs cannot be negative, and timeout must be above zero.")
        if self.reference not in (None, OMNI_PHYSX):
            raise InputError(f"A batch compares with {OMNI_PHYSX} only. For {self.reference}, use the command compare.")
        # Each of these refuses what it cannot read.
        self.check_options()
        self.limits()
        self.share()
        for variant in self.variant:
            VariantSelection.parse(variant)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """The request in Kit's settings.

        Kit guesses a setting's type from its spelling, and gives an array with gaps as a dictionary.
        """
        kinds = {setting.name: _without_none(setting.type) for setting in fields(cls)}
        values: dict[str, Any] = {"inputs": [], "out": ""}
        for name, value in settings.items():
            if name not in kinds:
                raise InputError(f"{name} is not a setting of a batch. These are: {', '.join(kinds)}.")
            if kinds[name] == list[str]:
                entries = list(value.values()) if isinstance(value, dict) else value
                value = [str(entry) for entry in (entries if isinstance(entries, list | tuple) else [entries])]
            elif kinds[name] is str:
                value = str(value)
            elif type(value) is not kinds[name] and (type(value), kinds[name]) != (int, float):
                example = "true" if kinds[name] is bool else "60"
                raise InputError(f"The setting {name} cannot be {value!r}. Write it like {example}.")
            values[name] = value
        return cls(**values)

    def check_options(self) -> dict[str, Any]:
        plain = ("steps", "static", "budget", "select", "ignore", "variant", "baseline", "reference")
        choices = {"device": Device, "mode": Mode, "fail_on": FailOn, "simready": Edition}
        chosen = {name: kind(getattr(self, name)) for name, kind in choices.items() if getattr(self, name) is not None}
        return {name: getattr(self, name) for name in plain} | chosen | {"require": list(map(RobotTest, self.require))}

    def limits(self) -> WorkerLimits:
        if not self.max_memory:
            return WorkerLimits(self.timeout)
        size = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt])(?:i?b)?", self.max_memory.strip().lower())
        if not size:
            raise InputError(f"{self.max_memory} is not an amount of memory. Write it with a unit, like 4G or 800M.")
        return WorkerLimits(self.timeout, float(size[1]) * _BYTES[size[2]])

    def share(self) -> tuple[int, int]:
        numbers = re.fullmatch(r"(\d+)/(\d+)", self.shard.strip())
        if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
            raise InputError(f"{self.shard} is not a shard. Write I/N with I from 1 to N, like 1/3.")
        return int(numbers[1]), int(numbers[2])


def _without_none(kind: Any) -> Any:
    return get_args(kind)[0] if isinstance(kind, UnionType) else kind
