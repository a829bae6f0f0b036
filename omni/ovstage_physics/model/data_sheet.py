"""What `robot` says of a robot. All is in USD's units, with degrees."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from .axis import Axis
from .cells import Array
from .units import Units


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    SKIPPED = "skipped"


class TestResult(NamedTuple):
    verdict: Verdict
    account: str  # what was seen, and why
    measured: dict[str, float]
    failing: tuple[str, ...] = ()  # the names of the axes that fail it


@dataclass(frozen=True, slots=True)
class StepResponse:
    """How an axis follows a step in its target. A time is None if the axis never got that far."""

    size: float
    rise_time: float | None  # from a tenth to nine tenths of the step
    overshoot: float  # as a fraction of the step
    settling_time: float | None  # until it stays within a twentieth of the step
    error: float  # from the target, at the end
    saturated: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class JointSheet(Axis):
    """An axis with its figures. The gains of an acceleration drive are given as a force drive's that acts alike."""

    label: str  # the joint's name, and which axis where it has several
    start: float
    gravity_effort: float
    inertia: float  # that the axis moves while the others are held, with its armature
    lever: float  # how far the farthest centre of mass moves, for a radian or a unit of length
    natural_frequency: float | None  # in Hz. None where nothing pulls it back
    damping_ratio: float | None
    step: StepResponse | None = None

    @property
    def is_servo(self) -> bool:
        """Whether it is under position control, and mimics no other joint."""
        return self.stiffness > 0 and not self.mimic

    def to_dict(self) -> dict[str, Any]:
        figures = "start limits stiffness damping gravity_effort inertia lever natural_frequency damping_ratio".split()
        return {
            "path": self.joint,
            "name": self.label,
            "axis": self.instance,
            **{name: getattr(self, name) for name in figures},
            "max_effort": self.effort_limit,
            "follows": bool(self.mimic),
            "step": asdict(self.step) if self.step else None,
        }


@dataclass(frozen=True, slots=True)
class RobotSheet:
    paths: tuple[str, ...]  # of the robot that was tested, and then of its clones
    is_fixed: bool
    mass: float
    units: Units
    joints: tuple[JointSheet, ...]
    tests: dict[str, TestResult]
    step_curves: dict[str, Array]  # for each axis, the share of its step that it has made at each frame

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": self.paths[0],
            "clones": self.paths[1:],
            "base": "fixed" if self.is_fixed else "floating",
            "mass": self.mass,
            "units": asdict(self.units),
            "joints": [joint.to_dict() for joint in self.joints],
            "tests": {name: result.verdict.value for name, result in self.tests.items()},
            "test_details": {
                name: {"account": result.account, "measured": result.measured} for name, result in self.tests.items()
            },
        }
