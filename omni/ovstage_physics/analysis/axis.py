"""One axis of a joint through a run, in degrees or the stage's lengths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..contract import joints
from ..contract.joint_columns import DRIVE, TURNS
from ..lint.mjcf import is_mere_spring
from ..lint.subject import Subject
from ..lint.wording import effort, number, quantity
from ..mechanics.mechanism import Mechanism
from ..model.cells import Array
from ..model.joint_graph import ends_of

_MIMICS = ("PhysxMimicJointAPI", "NewtonMimicAPI")
_MOST_DEGREES, _SHARE_OF_SIZE, _SHARE_OF_RANGE = 6.0, 0.06, 0.15  # an error shows at the least of those that apply
END = slice(-15, None)  # the samples that count as the end of a run


@dataclass(frozen=True, eq=False)
class AxisMotion:
    mechanism: Mechanism
    joint: Subject
    instance: str
    positions: Array
    speeds: Array  # between the samples, since the solver's own ones flicker at a stop
    efforts: Array | None  # only an articulation measures them

    @property
    def is_angular(self) -> bool:
        return self.instance != "linear"

    def column(self, name: str) -> str:
        return f"drive:{self.instance}:physics:{name}"

    @property
    def has_drive(self) -> bool:
        return self.instance in self.joint.instances(DRIVE)

    def drive(self, name: str) -> float:
        return float(self.joint.parsed(self.column(name))) if self.has_drive else 0.0

    @property
    def is_force_drive(self) -> bool:
        return bool(self.joint.parsed(self.column("type")) != "acceleration")

    @cached_property
    def is_steady(self) -> bool:
        """Whether its own drive tells it one thing throughout."""
        targets = (self.joint.usd.GetAttribute(self.column(name)) for name in ("targetPosition", "targetVelocity"))
        is_animated = any(target and target.ValueMightBeTimeVarying() for target in targets)
        return (
            not is_animated
            and not is_mere_spring(self.joint)
            and not any(schema.startswith(_MIMICS) for schema in self.joint.schemas)
        )

    @property
    def is_servo(self) -> bool:
        return self.is_steady and self.drive("stiffness") > 0 and not self.drive("targetVelocity")

    @property
    def is_motor(self) -> bool:
        """Whether it is told to keep a speed."""
        is_free_to_go = not self.drive("stiffness") or np.isinf(self.limits).all()
        return bool(self.is_steady and is_free_to_go and self.drive("damping") and self.drive("targetVelocity"))

    @cached_property
    def limits(self) -> tuple[float, float]:
        limit = joints.limits(self.joint).get(self.instance)
        return limit.values if limit and limit.active else (-np.inf, np.inf)

    @cached_property
    def tolerance(self) -> float:
        """The smallest error that someone who watches the robot would call one."""
        usual = _MOST_DEGREES if self.is_angular else _SHARE_OF_SIZE * self.mechanism.size
        return float(min(usual, _SHARE_OF_RANGE * abs(self.limits[1] - self.limits[0]) or usual))

    @cached_property
    def errors(self) -> Array:
        """How far it is past its target, as far as the limits let it go."""
        errors: Array = self.positions - min(max(self.drive("targetPosition"), self.limits[0]), self.limits[1])
        is_endless = self.is_angular and np.isinf(self.limits).all()
        return (errors + 180) % 360 - 180 if is_endless and abs(self.drive("targetPosition")) <= 180 else errors

    @cached_property
    def asked(self) -> Array:
        """The effort that its gains call for at each sample, before maxForce."""
        lag = self.drive("targetVelocity") - self.speeds
        asked: Array = (
            self.drive("stiffness") * (self.drive("targetPosition") - self.positions) + self.drive("damping") * lag
        )
        return asked

    @property
    def is_at_its_cap(self) -> bool:
        efforts = self.asked if self.is_force_drive or self.efforts is None else self.efforts
        return self.has_drive and bool(np.abs(efforts[END]).mean() > 0.9 * self.drive("maxForce"))

    @cached_property
    def line(self) -> tuple[Array, Array]:
        """A point on the axis and its direction, as authored."""
        frame = self.joint.stage.graph.joint_frames(self.joint.path)[0]
        letter = self.instance[-1] if self.instance in TURNS else self.joint.parsed("physics:axis")
        return frame[3, :3], frame["XYZ".index(letter), :3]

    @property
    def sign(self) -> int:
        """-1 where the joint names what it carries as its first body."""
        return (
            1
            if self.mechanism.beyond(self.joint)[0].path == self.joint.stage.graph.body_of(ends_of(self.joint.row)[1])
            else -1
        )

    def shown(self, value: float) -> str:
        if self.is_angular:
            return f"{number(round(value, 2))} degrees"
        return quantity(round(value / self.tolerance, 3) * self.tolerance, "length", self.joint.units)

    def shown_effort(self, value: float) -> str:
        return effort(value, self.joint.units, is_torque=self.is_angular)
