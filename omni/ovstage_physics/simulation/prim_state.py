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
    seen = (
        _turned(reported) if path in (reported.other, reported.other_collider) else reported
        for reported in engine.engine_contacts(path)
    )
    return sorted((_contact(stage, reported) for reported in seen), key=lambda contact: -contact.normal_force)


def _turned(reported: EngineContact) -> EngineContact:
    return reported._replace(
        body=reported.other,
        other=reported.body,
        collider=reported.other_collider,
        other_collider=reported.collider,
        normal_force=-reported.normal_force,
    )


def _contact(stage: StageView, reported: EngineContact) -> Contact:
    pressing, rubbing = (float(np.linalg.norm(force)) for force in (reported.normal_force, reported.friction_force))
    static, dynamic = combined_friction(stage, reported.materials)
    # What rides on a conveyor moves over it, and yet needs no friction to.
    slipping = (
        reported.slip_speed > _SLOWEST_SLIP / stage.units.meters_per_unit and not rubbing < dynamic * pressing / 2
    )
    return Contact(
        *reported[:4],
        normal_force=pressing,
        friction_force=rubbing,
        friction=rubbing if np.isnan(rubbing) else dynamic if slipping else static,
        slipping=slipping,
        slip_speed=reported.slip_speed,
        separation=reported.separation,
        points=reported.points,
        normal=reported.normal_force / (pressing or 1),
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
