"""Commands that the robot cannot follow."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...analysis.command_checks import CommandFault, Flaw, command_faults
from ...analysis.robot_model import RobotModel
from ...lint.accounts import position
from ...lint.contexts import StageContext
from ...lint.repairs import cleared, with_value
from ...lint.rule import Hit, Reads, Rule, declared
from ...lint.wording import effort, number, with_unit
from ...model import names
from ...model.changeset import Quantity
from ...model.command_log import QUANTITY_NAMES, CommandLog
from ...model.control import AxisName
from ...model.finding import Alternative, Finding, Severity
from ...model.scenario import Change

_MARGIN = 1.01


def _declared(id: str, title: str, cause: str, fix: str, severity: Severity = Severity.WARNING) -> Rule:
    return declared(id, severity, title, cause, fix=fix, subject=__doc__, reads=Reads.SYMPTOM)


_NOTED = " It is only noted where the run shows no symptom on that joint."
RULES_BY_FLAW = {
    Flaw.DEGREES: _declared(
        "commands-in-degrees",
        "Angles are far out of a joint's range as radians, and within it as degrees.",
        "Logs and arrays are in radians, though USD is in degrees.",
        "Convert them, or end the column's header with [deg].",
    ),
    Flaw.ORDER: _declared(
        "commands-out-of-order",
        "Columns fit other joints' ranges and starting positions, and not their own.",
        "PhysX lists joints breadth first, and MuJoCo and most robots' own software limb by limb.",
        "Map the values by name. `sim.articulations(joints=[...])` takes your own order.",
    ),
    Flaw.WRAPPED: _declared(
        "command-wraps",
        "A target angle jumps by a whole turn, and the drive takes the long way round.",
        "The angle was wrapped to plus or minus pi. PhysX counts a continuous joint within two turns.",
        "Unwrap the angle, or wrap it to plus or minus 2 pi.",
    ),
    Flaw.BEYOND_LIMIT: _declared(
        "command-beyond-limit",
        "A commanded target lies beyond the joint's limit.",
        "The joint stops at the limit, and its drive presses on it." + _NOTED,
        "Widen the limit to that of the real joint, or plan within it.",
    ),
    Flaw.BEYOND_SPEED_LIMIT: _declared(
        "command-beyond-speed-limit",
        "The commands move a joint faster than its velocity limit allows.",
        "A hinge's limit is in deg/s, so one that was meant in rad/s is 57 times too low." + _NOTED,
        "Raise the limit to that of the real joint, or plan a slower motion.",
    ),
    Flaw.HELD_BY_DRIVE: _declared(
        "effort-against-drive",
        "An effort is sent to a joint whose drive holds it.",
        "An effort adds to the drive's, and the drive cancels it with a small error." + _NOTED,
        "Set the drive's stiffness and damping to 0.",
    ),
}
NOT_DELIVERED = _declared(
    "command-not-delivered",
    "A log commands a joint that is in no articulation.",
    "ovphysx takes commands only for the joints of an articulation, so this one keeps what the stage authors. Where "
    "one change puts it into an articulation, the finding stands there, and the run is judged with that change.",
    f"Fix the other findings on it, or apply {names.ARTICULATION_ROOT} to its robot.",
)
PASSED_OVER = _declared(
    "log-columns-ignored",
    "A log has columns that are not about a joint, or that have no value.",
    "A joint's column is JOINT.QUANTITY, such as elbow.position_target.",
    "Nothing needs to change, unless one of them is meant as a command.",
    Severity.INFO,
)


def command_findings(
    stage: StageContext, model: RobotModel, log: CommandLog, starts: Mapping[AxisName, float]
) -> Iterator[tuple[Finding, Change]]:
    """Each with the change that would confirm it."""
    for fault in command_faults(model, log, starts):
        hit, change = _log_fault(log, fault, stage) if fault.corrected else _joint_fault(stage, model, fault)
        prims = tuple(dict.fromkeys(channel.axis.joint for channel in fault.channels))
        finding = RULES_BY_FLAW[fault.flaw].finding(
            replace(hit, prims=prims, time=round(fault.time, 3), proposal=change.repair)
        )
        others = () if fault.corrected else (Alternative(prims[0], log.header(fault.channels[0])),)
        yield replace(finding, file=log.file if fault.corrected else None, alternatives=others), change


def _log_fault(log: CommandLog, fault: CommandFault, stage: StageContext) -> tuple[Hit, Change]:
    first, corrected = fault.channels[0], log.with_channels(fault.corrected)
    header = log.header(first)
    column = header if len(fault.channels) == 1 else QUANTITY_NAMES[first.quantity]
    if fault.flaw is Flaw.WRAPPED:
        message = f"{header} jumps by {number(fault.value)} rad at {number(fault.time)} s."
        return Hit(message, column), Change("the angle unwrapped", log=corrected)
    if fault.flaw is Flaw.DEGREES:
        return Hit(f"{header} goes to {number(fault.value)} rad, far outside the joint's range.", column), Change(
            "the values read as degrees", log=corrected
        )
    owner = (
        next(channel for channel, values in fault.corrected.items() if values is log.channels[first])
        if first in fault.corrected
        else first
    )
    message = f"{len(fault.corrected)} columns have other joints' values: those of {header} fit {owner.axis.joint}."
    return Hit(message, column), Change("the columns in that order", log=corrected)


def _joint_fault(stage: StageContext, model: RobotModel, fault: CommandFault) -> tuple[Hit, Change]:
    (name, quantity), units = fault.channels[0], stage.units
    prim, joints = stage.prim(name.joint), model.mechanism_of[name.joint].joints
    axis = next(axis for joint in joints for axis in joint.axes if axis.name == name)
    value, at = fault.value / units.si_factor(quantity, axis.is_angular), f"From {number(round(fault.time, 2))} s"
    per_unit = units.si_factor(Quantity.JOINT_POSITION, axis.is_angular)
    if fault.flaw is Flaw.HELD_BY_DRIVE:
        column = axis.drive_column("stiffness")
        sent = effort(value, units, is_torque=axis.is_angular)
        stiffness = with_unit(prim, column, prim.parsed(column))
        message = f"The drive resists a commanded effort of up to {sent}, because its stiffness is {stiffness}."
        repair = (*with_value(prim, column, 0.0), *with_value(prim, axis.drive_column("damping"), 0.0))
        return Hit(message, column), Change("no gains", repair)
    shown = position(value, axis.is_angular, units)
    if fault.flaw is Flaw.BEYOND_LIMIT:
        is_upper = fault.value > axis.limits[1]
        column, limit = axis.limit_column(is_upper), axis.limits[is_upper] / per_unit
        message = (
            f"{at} its target is beyond its limit of {position(limit, axis.is_angular, units)}, and goes to {shown}."
        )
        wider = float(
            number(value + (value - limit) * (_MARGIN - 1) + abs(value) * (_MARGIN - 1) * (1 if is_upper else -1))
        )
        return Hit(message, column), Change(
            f"the limit at {position(wider, axis.is_angular, units)}", with_value(prim, column, wider)
        )
    velocity_limit = axis.speed_limit / per_unit
    columns = (
        f"physxJointAxis:{axis.instance}:maxJointVelocity",
        f"physxDrivePerformanceEnvelope:{axis.instance}:maxActuatorVelocity",
        "newton:velocityLimit",
    )
    column = min(
        (column for column in columns if prim.is_authored(column)), key=lambda column: abs(prim.number(column) or 0)
    )
    allowed = position(velocity_limit, axis.is_angular, units)
    message = f"{at} its commands need up to {shown.lstrip('-')}/s, and its velocity limit is {allowed}/s."
    return Hit(message, column), Change("no velocity limit", cleared(prim, column))
