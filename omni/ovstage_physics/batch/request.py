"""What a user asks of a batch, from the command line or from Kit's settings."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from ..model.batch_result import Options
from ..model.errors import InputError
from ..model.options import Device, Mode, VariantSelection

_BYTES = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


class WorkerLimits(NamedTuple):
    seconds: float
    memory: float = math.inf  # resident bytes


@dataclass(frozen=True, slots=True)
class Request:
    inputs: list[str]
    out: str
    steps: int = 60
    device: str = Device.AUTO.value
    mode: str = Mode.RESOLVED.value
    static: bool = False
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

    def __post_init__(self) -> None:
        if not self.inputs or not self.out:
            raise InputError("A batch needs inputs, and a folder for its results (out).")
        if self.steps < 0 or self.jobs < 0 or not self.timeout > 0:
            raise InputError("steps and jobs cannot be negative, and timeout must be above zero.")
        # Each of these refuses what it cannot read.
        self.options()
        self.limits()
        self.share()
        for variant in self.variant:
            VariantSelection.parse(variant)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """The request in Kit's settings.

        Kit guesses a setting's type from its spelling, and gives an array with gaps as a dictionary.
        """
        kinds = {setting.name: setting.type for setting in fields(cls)}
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
                raise InputError(
                    f"The setting {name} cannot be {value!r}. Write it like {getattr(cls([''], '.'), name)}."
                )
            values[name] = value
        return cls(**values)

    def options(self) -> Options:
        device, mode = Device(self.device).value, Mode(self.mode).value
        options: Options = {"steps": self.steps, "device": device, "mode": mode, "static": self.static}
        if self.variant:  # absent otherwise, so that older results still match
            options["variants"] = self.variant
        return options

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
