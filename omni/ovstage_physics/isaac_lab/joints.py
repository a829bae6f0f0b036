"""A robot's actuator groups and its joints' starting state, as overrides. The file has SI units and radians."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pxr import Usd

from ..contract.effective import NEWTON_SEEDS
from ..contract.joint_columns import AXIS, DRIVE, REVOLUTE, STATE
from ..lint.wording import listed
from ..model.actuators import MOST_DELAY, Actuator
from ..model.changeset import Quantity
from ..model.finding import Severity
from ..model.units import Units
from .entries import Entry
from .overrides import Overrides

_IMPLICIT, _DC_MOTOR, _DELAYED = "ImplicitActuator", "DCMotor", "DelayedPDActuator"
_MODELS = (_IMPLICIT, "IdealPDActuator", _DC_MOTOR, _DELAYED)
_MOST_LISTED = 12
# Each key of a group that PhysxJointAxisAPI has, with its column's name and its units.
_OF_THE_AXIS = {
    "armature": ("armature", Quantity.ARMATURE),
    "friction": ("staticFrictionEffort", Quantity.EFFORT),
    "dynamic_friction": ("dynamicFrictionEffort", Quantity.EFFORT),
    "viscous_friction": ("viscousFrictionCoefficient", Quantity.DAMPING),
}


class _Value(NamedTuple):
    number: float
    entry: Entry


class JointOverrides:
    def __init__(self, overrides: Overrides, joints: Sequence[Usd.Prim], units: Units) -> None:
        self._overrides, self._joints, self._units = overrides, joints, units
        self._owners: dict[Usd.Prim, Entry] = {}  # each joint's group

    def add_actuators(self, groups: Entry) -> None:
        owners = self._owners
        for group in filter(None, groups.children()):
            own = self._matched(list(patterns_of(group)), self._joints)
            for other in dict.fromkeys(owners[joint] for joint in own if joint in owners):
                twice = [joint for joint in own if owners.get(joint) == other]
                message = f"{group.name} and {other.name}, on line {other.line}, both claim {_names(twice)}."
                self._overrides.slip("joint-claimed-twice", own[twice[0]], message, twice)
            owners |= dict.fromkeys(own, group)
            if own:
                self._add_group(group, list(own))
        if rest := [joint for joint in self._joints if joint not in owners]:
            message = f"no group has {_names(rest)}, which therefore keep what the USD authors."
            self._overrides.slip("configuration-left-out", groups, message, rest)

    def add_start(self, state: Entry) -> None:
        """Tasks write these at each reset, and count their actions from them. A joint with no entry starts at 0."""
        for key, name in (("joint_pos", "position"), ("joint_vel", "velocity")):
            for joint, (value, entry) in self._values(state[key], self._joints, is_zero_meant=True).items():
                axis, factor = _instance(joint), self._factor(joint, Quantity.JOINT_POSITION)
                self._overrides.apply(joint, f"{STATE}:{axis}")
                self._overrides.set(joint, f"state:{axis}:physics:{name}", value, "float", entry, factor)
                if name == "position" and self._has_drive(joint):
                    self._overrides.set(joint, f"drive:{axis}:physics:targetPosition", value, "float", entry, factor)

    def _add_group(self, group: Entry, joints: list[Usd.Prim]) -> None:
        model = group["class_type"].text().rpartition(":")[2] if group["class_type"] else _IMPLICIT
        if model not in _MODELS:
            message = f"{model} is not simulated. A plain PD with the group's gains stands for it."
            self._overrides.slip(
                "configuration-left-out", group["class_type"], message, joints, severity=Severity.WARNING
            )
        of_the_model = group["actuator_effort_limit"] or group["effort_limit"]
        of_the_solver = group["joint_effort_limit"] or group["effort_limit_sim"]
        limit = (of_the_solver or of_the_model) if model == _IMPLICIT else of_the_model
        drive = {"stiffness": (group["stiffness"], Quantity.STIFFNESS), "damping": (group["damping"], Quantity.DAMPING)}
        for joint in joints:
            self._overrides.apply(joint, f"{DRIVE}:{_instance(joint)}")
            if (
                model != _IMPLICIT
                and joint.GetAttribute(column := f"drive:{_instance(joint)}:physics:type").Get() == "acceleration"
            ):
                self._overrides.set(joint, column, "force", "token", group["class_type"])
        for name, (entry, quantity) in (drive | {"maxForce": (limit, Quantity.EFFORT)}).items():
            for joint, value in self._values(entry, joints).items():
                column = f"drive:{_instance(joint)}:physics:{name}"
                self._overrides.set(joint, column, value.number, "float", value.entry, self._factor(joint, quantity))
        for key, (name, quantity) in _OF_THE_AXIS.items():
            self._add_to_the_axes(group[key], joints, name, quantity, has_efforts=bool(group["dynamic_friction"].node))
        speed_limit = group["joint_velocity_limit"] or group["velocity_limit_sim"]
        self._add_to_the_axes(speed_limit, joints, "maxJointVelocity", Quantity.JOINT_VELOCITY, has_efforts=True)
        top_speed = group["actuator_velocity_limit"] or group["velocity_limit"]
        if top_speed and not speed_limit and model != _DC_MOTOR:
            message = f"{top_speed.name} does not reach the solver, so nothing holds the joints to it."
            fix = "Set velocity_limit_sim, which Isaac Lab 3 calls joint_velocity_limit."
            self._overrides.slip("limit-not-applied", top_speed, message, joints, fix=fix)
        if of_the_solver and model != _IMPLICIT:
            solver, own = self._values(of_the_solver, joints), self._values(of_the_model, joints)
            if lower := [joint for joint in joints if solver[joint].number < (own[joint].number if own else 1e8)]:
                message = f"{of_the_solver.name} limits the solver's drive, which a {model} does not use."
                fix = "Set effort_limit, which Isaac Lab 3 calls actuator_effort_limit."
                self._overrides.slip("limit-not-applied", of_the_solver, message, lower, fix=fix)
        if model != _IMPLICIT:
            self._overrides.actuators += self._explicit(group, model, joints, top_speed)

    def _explicit(self, group: Entry, model: str, joints: list[Usd.Prim], top_speed: Entry) -> Iterator[Actuator]:
        """Isaac Lab 3 always takes the longest delay. Older releases draw one at each reset."""
        delay = group["max_delay"].number() if model == _DELAYED and group["max_delay"] else 0
        if not 0 <= delay <= MOST_DELAY:
            group["max_delay"].refuse(f"It is a number of physics steps, from 0 to {MOST_DELAY:,}.")
        curve = [self._values(entry, joints) for entry in (group["saturation_effort"], top_speed) if model == _DC_MOTOR]
        if curve and not (all(curve) and all(0 < value.number < math.inf for own in curve for value in own.values())):
            group.refuse("A DC motor needs a saturation_effort and a velocity limit above 0, for each of its joints.")
        for joint in joints:
            factors = (self._factor(joint, quantity) for quantity in (Quantity.EFFORT, Quantity.JOINT_VELOCITY))
            own = [values[joint].number / factor for values, factor in zip(curve, factors, strict=False)]
            yield Actuator(str(joint.GetPath()), *own)._replace(delay=round(delay))

    def _add_to_the_axes(
        self, entry: Entry, joints: list[Usd.Prim], name: str, quantity: Quantity, *, has_efforts: bool
    ) -> None:
        values = self._values(entry, joints)
        if quantity is Quantity.EFFORT and not has_efforts and any(value.number for value in values.values()):
            message = "before Isaac Sim 5, a joint's friction was a coefficient, which ovphysx does not have."
            self._overrides.slip("configuration-left-out", entry, message, joints, severity=Severity.WARNING)
            return
        for joint, (value, source) in values.items():
            axis = _instance(joint)
            self._overrides.apply(joint, f"{AXIS}:{axis}")
            self._overrides.set(
                joint, f"physxJointAxis:{axis}:{name}", value, "float", source, self._factor(joint, quantity)
            )
            if joint.HasAttribute(seed := NEWTON_SEEDS[name]):  # which would stand in for a 0
                self._overrides.set(joint, seed, None, "float", source)

    def _values(
        self, entry: Entry, joints: Sequence[Usd.Prim], *, is_zero_meant: bool = False
    ) -> dict[Usd.Prim, _Value]:
        """Null keeps the USD's. A mapping has patterns, and gives 0 to a joint that none of them matches."""
        if not entry.is_mapping:
            return dict.fromkeys(joints, _Value(entry.number(), entry)) if entry else {}
        matched = self._matched([(child.name, child) for child in entry.children()], joints)
        if (rest := [joint for joint in joints if joint not in matched]) and not is_zero_meant:
            message = f"{entry.name} has no pattern for {_names(rest)}, which therefore get 0."
            self._overrides.slip("joint-gets-zero", entry, message, rest)
        return {
            joint: _Value(matched[joint].number(), matched[joint]) if joint in matched else _Value(0.0, entry)
            for joint in joints
        }

    def _matched(self, patterns: list[tuple[str, Entry]], joints: Sequence[Usd.Prim]) -> dict[Usd.Prim, Entry]:
        found: dict[Usd.Prim, Entry] = {}
        for pattern, entry in patterns:
            own = [joint for joint in joints if entry.matches(pattern, joint.GetName())]
            if not own:
                self._overrides.slip("pattern-matches-nothing", entry, f"{pattern} matches none of {_names(joints)}.")
            if twice := [joint for joint in own if joint in found]:
                message = f"{pattern} and the pattern on line {found[twice[0]].line} both match {_names(twice)}."
                self._overrides.slip("joint-claimed-twice", entry, message, twice)
            found |= dict.fromkeys(own, entry)
        return found

    def _has_drive(self, joint: Usd.Prim) -> bool:
        return joint in self._owners or f"{DRIVE}:{_instance(joint)}" in joint.GetAppliedSchemas()

    def _factor(self, joint: Usd.Prim, quantity: Quantity) -> float:
        return self._units.si_factor(quantity, joint.GetTypeName() == REVOLUTE)


def patterns_of(group: Entry) -> Iterator[tuple[str, Entry]]:
    if not (patterns := group["joint_names_expr"]):
        group.refuse("It has no joint_names_expr.")
    return ((pattern.text(), pattern) for pattern in (patterns.children() if patterns.is_list else [patterns]))


def _instance(joint: Usd.Prim) -> str:
    return "angular" if joint.GetTypeName() == REVOLUTE else "linear"


def _names(joints: Sequence[Usd.Prim]) -> str:
    return listed(dict.fromkeys(joint.GetName() for joint in joints), _MOST_LISTED) if joints else "the stage's joints"
