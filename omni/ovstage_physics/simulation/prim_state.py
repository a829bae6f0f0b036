"""What a prim is doing: a joint's axes and their loads, and what touches a body."""

import numpy as np

from ..contract.friction import combined_friction
from ..contract.view import StageView
from ..engine.interface import Readings
from ..model import names
from ..model.changeset import Quantity
from ..model.contact import Contact, EngineContact
from ..model.control import Dynamics
from ..model.prim_state import AxisState, PrimState
from .robot_index import RobotIndex
from .robot_layout import Robot

_SLOWEST_SLIP = 0.005  # m/s
_OF_AN_AXIS = (
    *(Quantity.JOINT_POSITION, Quantity.JOINT_VELOCITY, Quantity.TARGET_POSITION, Quantity.LIMITS),
    *(Quantity.STIFFNESS, Quantity.DAMPING, Quantity.EFFORT, Quantity.MAX_FORCE),
)


def prim_state(
    stage: StageView, engine: Readings, robots: RobotIndex, path: str, seconds: float, *, with_contacts: bool
) -> PrimState | None:
    """None for a prim that is neither an articulation's joint nor can touch anything."""
    prim = stage.prim(path)
    if prim.type_name in names.JOINT_TYPES and (robot := robots.robot_with(path, engine)):
        return PrimState(seconds, _axis_states(robot, path, engine))
    if with_contacts and not prim.schemas.isdisjoint((names.RIGID_BODY, names.COLLIDER)):
        return PrimState(seconds, contacts=tuple(contacts_of(stage, engine, path)))
    return None


def contacts_of(stage: StageView, engine: Readings, path: str | None) -> list[Contact]:
    """The contacts of a body or a collider as it sees them, or all, the hardest first."""
    touches = (
        _turned(touch) if path in (touch.other, touch.other_collider) else touch
        for touch in engine.engine_contacts(path)
    )
    return sorted((_contact(stage, touch) for touch in touches), key=lambda contact: -contact.normal_force)


def _turned(touch: EngineContact) -> EngineContact:
    return touch._replace(
        body=touch.other,
        other=touch.body,
        collider=touch.other_collider,
        other_collider=touch.collider,
        normal_force=-touch.normal_force,
    )


def _contact(stage: StageView, touch: EngineContact) -> Contact:
    pressing, rubbing = (float(np.linalg.norm(force)) for force in (touch.normal_force, touch.friction_force))
    static, dynamic = combined_friction(stage, touch.materials)
    # What rides on a conveyor moves over it, and yet needs no friction to.
    slipping = touch.slip_speed > _SLOWEST_SLIP / stage.units.meters_per_unit and not rubbing < dynamic * pressing / 2
    return Contact(
        *touch[:4],
        normal_force=pressing,
        friction_force=rubbing,
        friction=rubbing if np.isnan(rubbing) else dynamic if slipping else static,
        slipping=slipping,
        slip_speed=touch.slip_speed,
        separation=touch.separation,
        points=touch.points,
        normal=touch.normal_force / (pressing or 1),
    )


def _axis_states(robot: Robot, joint: str, engine: Readings) -> tuple[AxisState, ...]:
    places = [place for place, axis in enumerate(robot.axes) if axis.joint == joint]
    values = [rows.tolist() for rows in engine.joint_values((joint,) * len(places), _OF_AN_AXIS)]
    gravity = engine.dynamics((robot.built.key,), Dynamics.GRAVITY)[0, -len(robot.axes) :]
    states = []
    for place, (position, velocity, target, limits, *others) in zip(places, zip(*values, strict=True), strict=True):
        axis, (stiffness, damping, effort, most) = robot.axes[place], others
        states.append(
            AxisState(
                axis.instance,
                axis.is_angular,
                position,
                velocity,
                target,
                (limits[0], limits[1]),
                stiffness,
                damping,
                effort,
                most,
                float(gravity[place]),
            )
        )
    return tuple(states)
