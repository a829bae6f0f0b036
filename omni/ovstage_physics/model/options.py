"""The choices that a user makes for one simulation."""

import re
from enum import StrEnum
from typing import NamedTuple, NoReturn

from .errors import InputError
from .finding import Severity

CONTROL_RATE = 50.0  # calls of a controller in a simulated second
BUDGET = 5400  # steps, for the experiments of one check
COMPARE_BUDGET = 54_000
OMNI_PHYSX = "omni.physx"
PROGRESS_LOGGER = "omni.ovstage_physics.progress"


class _Choice(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        nouns = {"FailOn": "a threshold", "Edition": "an edition", "RobotTest": "a robot test"}
        noun = nouns.get(cls.__name__, f"a {cls.__name__.lower()}")
        raise InputError(f"{value!r} is not {noun}. Use one of: {', '.join(cls)}.")


class Device(_Choice):
    """Where the engine is to run."""

    AUTO = "auto"
    CPU = "cpu"
    GPU = "gpu"


class Mode(_Choice):
    """Which values population writes."""

    RESOLVED = "resolved"  # what NVIDIA's producer writes
    AUTHORED = "authored"  # authored values only, so that the parser's defaults take over


class Edition(_Choice):
    """Which edition of SimReady's requirements an asset is judged by."""

    FIRST = "asset-requirements"  # the pages of that name, which have no version
    OF_2026 = "2026.10"  # of SimReady Foundation


class FailOn(_Choice):
    """The mildest severity that fails a check."""

    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    NEVER = "never"

    def covers(self, severity: str) -> bool:
        return self is not FailOn.NEVER and Severity(severity).rank <= Severity(self.value).rank


class RobotTest(_Choice):
    """One of the tests that `robot` runs."""

    HOLD = "hold"
    STEP = "step"
    RANGE = "range"
    FLOOR = "floor"


class VariantSelection(NamedTuple):
    prim: str
    set_name: str
    variant: str

    @classmethod
    def parse(cls, text: str) -> "VariantSelection":
        """Reads the form /Robot{gripper=long}."""
        if not (match := re.fullmatch(r"(/[^{}]+)\{([^={}]+)=([^={}]+)\}", text.strip())):
            raise InputError(f"{text} is not a variant selection. Write it as /Prim{{set=selection}}.")
        return cls(*(part.strip() for part in match.groups()))
