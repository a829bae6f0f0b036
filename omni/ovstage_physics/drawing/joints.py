"""Joints: the axis, the limits and a diamond at the drive's target on the first body, and a needle on the second."""

from collections.abc import Container, Iterator, Mapping

import numpy as np

from ..contract import joints
from ..contract.joint_columns import D6, DRIVE, PRISMATIC, REVOLUTE
from ..lint.bounds import corners_of
from ..lint.contexts import PrimContext
from ..lint.wording import effort, number, per_radian
from ..model.cells import Array
from ..model.drawing import WORLD, Instance, Layer, Mesh
from ..model.joint_graph import ends_of
from ..model.readback import BuiltKind
from ..model.transforms import compose, is_usable, rigid
from . import geometry
from .colliders import within
from .geometry import along, placing

Limits = Mapping[str, tuple[float, float]]
_Mark = tuple[int, Mesh, Array]  # the side of the joint that it is on, and its place in that side's frame
_FREE = (-np.inf, np.inf)
_NEEDLE = 1.25  # of the radius of the limits' arc


def limits_of(joint: PrimContext, in_engine: Array | None) -> Limits:
    """Those of each axis that is not locked. `in_engine` has an articulation's, which need not be the parser's."""
    parsed = {name: limit.values for name, limit in joints.limits(joint).items() if limit.active}
    if joint.type_name in (REVOLUTE, PRISMATIC):
        (name,) = joints.moving_axes(joint)
        return {name: parsed.get(name, _FREE) if in_engine is None else (float(in_engine[0]), float(in_engine[1]))}
    free = dict.fromkeys(joints.moving_axes(joint) if joint.type_name == D6 else (), _FREE)
    return free | {name: values for name, values in parsed.items() if name == "cone" or values[0] <= values[1]}


def joint_instances(joint: PrimContext, limits: Limits, size: float, drawn: Container[str]) -> Iterator[Instance]:
    """`size` is its mechanism's, and `drawn` has the bodies that move. One that was not built is its two frames."""
    graph = joint.stage.graph
    worlds = graph.joint_frames(joint.path)
    if not is_usable(np.array(worlds)).all():
        return
    bodies = [body if (body := graph.body_of(end) or WORLD) in drawn else WORLD for end in ends_of(joint.row)]
    frames = [within(joint, body, rigid(world)) for body, world in zip(bodies, worlds, strict=True)]
    corners = corners_of(joint.joined_bodies[-1].geometry_below if joint.joined_bodies else ())
    link = np.nan_to_num((corners - worlds[1][3, :3]) @ worlds[1][:3, :3].T) if len(corners) else np.zeros((1, 3))
    reach = float(np.clip(0.6 * np.ptp(link, axis=0).max(), 0.06 * size, 0.16 * size))
    moving = limits if _is_built(joint) else {}
    marks = [mark for name in moving for mark in _marks(joint, name, limits[name], reach, link.mean(axis=0))]
    for side, mesh, own in marks or [(side, geometry.TRIAD, placing(0.6 * reach)) for side in (0, 1)]:
        yield Instance(Layer.JOINTS, joint.path, bodies[side], mesh, own @ frames[side], bool(len(mesh.lines)))


def joint_values(joint: PrimContext, limits: Limits, fixed_bases: Container[str]) -> dict[str, str]:
    """`fixed_bases` has the root links of the articulations that are fixed to the world."""
    values, units = {"type": joint.type_name + _standing(joint, fixed_bases)}, joint.units
    for name, (low, high) in limits.items():
        prefix, is_angular = f"{name} " if len(limits) > 1 else "", _is_angular(name)
        unit, load = ("deg", "torque") if is_angular else (units.length_name, "force")
        is_limited = joints.is_bound(low) or joints.is_bound(high)
        values[f"{prefix}limits"] = f"{number(low)} to {number(high)} {unit}" if is_limited else "none"
        if name not in joint.instances(DRIVE):
            continue
        values[f"{prefix}target"] = f"{number(_drive(joint, name, 'targetPosition'))} {unit}"
        is_force = joint.parsed(f"drive:{name}:physics:type") != "acceleration"
        given = units.spelled(load).replace("*", " ") if is_force else f"({unit}/s^2)"
        for gain, gain_unit in (("stiffness", f"{given}/{unit}"), ("damping", f"{given} s/{unit}")):
            value = _drive(joint, name, gain)
            values[f"{prefix}{gain}"] = f"{number(value)} {gain_unit}{per_radian(value, gain_unit) * is_force}"
        limit = _drive(joint, name, "maxForce")
        values[f"{prefix}maxForce"] = effort(limit, units, is_torque=is_angular) if joints.is_bound(limit) else "none"
    return values


def _standing(joint: PrimContext, fixed_bases: Container[str]) -> str:
    """The engine has no object for the joint that fixes a base: it builds the articulation as fixed instead."""
    if _is_built(joint):
        return ""
    return ", which fixes the base" if joints.fixes_a_base(joint, fixed_bases) else ", which was not built"


def _marks(joint: PrimContext, name: str, limits: tuple[float, float], reach: float, link: Array) -> Iterator[_Mark]:
    """`link` is the middle of the second body, in its frame. A hinge's needle points that way, along the link."""
    turn = along(name[-1] if joint.type_name == D6 else joint.parsed("physics:axis") or "X")
    is_servo = name in joint.instances(DRIVE) and _drive(joint, name, "stiffness") > 0
    target = _drive(joint, name, "targetPosition") if is_servo else None
    if name == "cone":
        marks = _cone_marks(limits, reach)
    elif _is_angular(name):
        marks, (x, y, _) = _hinge_marks(limits, target, reach), link @ turn[:3, :3].T
        half = np.arctan2(y, x) / 2 if np.hypot(x, y) > 0.1 * reach else 0
        turn = compose(np.ones(3), np.array([0, 0, np.sin(half), np.cos(half)]), np.zeros(3)) @ turn
    else:
        marks = _slide_marks(limits, target, reach)
    return ((side, mesh, own @ turn) for side, mesh, own in marks if np.isfinite(own).all())


def _hinge_marks(limits: tuple[float, float], target: float | None, reach: float) -> Iterator[_Mark]:
    low, high = sorted(np.clip(np.nan_to_num(limits), -360, 360).round(1).tolist())
    is_endless = high - low >= 720
    yield 1, geometry.ROD, placing(_NEEDLE * reach) @ along("X")
    yield 0, geometry.ARROW, placing(1.4 * reach, (0, 0, -0.6 * reach))
    yield 0, geometry.sector(*((0, 360) if is_endless else (low, high))), placing(reach * (0.5 if is_endless else 1))
    if target is not None and np.isfinite(target):
        way = np.array([np.cos(np.radians(target)), np.sin(np.radians(target)), 0])
        yield 0, geometry.DIAMOND, placing(0.14 * reach, _NEEDLE * reach * way)


def _slide_marks(limits: tuple[float, float], target: float | None, reach: float) -> Iterator[_Mark]:
    low, high = (bound if joints.is_bound(bound) else np.sign(bound) * 2 * reach for bound in limits)
    yield 1, geometry.ROD, placing(0.8 * reach) @ along("X")
    yield 0, geometry.ROD, placing((reach, reach, high - low), (0, 0, low))
    for bound in filter(joints.is_bound, limits):
        yield 0, geometry.sector(0, 360), placing(0.3 * reach, (0, 0, bound))
    if target is not None:
        yield 0, geometry.DIAMOND, placing(0.14 * reach, (0, 0, target))


def _cone_marks(angles: tuple[float, float], reach: float) -> Iterator[_Mark]:
    first, second = (min(angle, 180) for angle in angles)
    yield 0, geometry.sector(90 - first, 90 + first), placing(reach) @ along("X")
    yield 0, geometry.sector(-second, second), placing(reach) @ along("Y")
    yield 1, geometry.ROD, placing(_NEEDLE * reach)


def _is_built(joint: PrimContext) -> bool:
    return joint.is_built_as(BuiltKind.JOINT | BuiltKind.LINK_JOINT)


def _is_angular(name: str) -> bool:
    return name in ("angular", "cone") or name.startswith("rot")


def _drive(joint: PrimContext, instance: str, name: str) -> float:
    return float(joint.parsed(f"drive:{instance}:physics:{name}"))
