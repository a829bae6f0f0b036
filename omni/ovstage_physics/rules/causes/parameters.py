"""The table of parameters that a search may change.

Every column that the engine reads is a setting, which is tried at its default. The entries here say which effect one
has, so that the measured forces can point at it, and which are moved up or down instead.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...contract.effective import inert
from ...lint.contexts import PrimContext
from ...lint.wording import short
from ...populate.schemas import catalog, instantiate
from . import usual_values as usual
from .evidence import Effect
from .usual_values import Holder

UP, DOWN = 1, -1
SETTING = "setting-at-fault"


class Parameter(NamedTuple):
    name: str  # its column's, without the namespaces
    effect: Effect | None = None
    way: int = 0  # in which it is moved to end that effect. 0 is back to its default
    finding: str = SETTING
    usual: Callable[[Holder], Any] = usual.of_siblings  # what it would be expected to be
    along: tuple[str, ...] = ()  # the columns beside it that change with it
    hides: bool = False  # moving it ends symptoms of any cause


def _settings(effect: Effect, names: str, **more: Any) -> Iterator[Parameter]:
    return (Parameter(name, effect, **more) for name in names.split())


_JOINT_FRICTION, _FRICTION = ("staticFrictionEffort", "dynamicFrictionEffort"), ("dynamicFriction", "staticFriction")

PARAMETERS = (
    Parameter("maxForce", Effect.EFFORT_LIMIT, UP, "drive-too-weak", usual.along_the_chain),
    Parameter("maxForce", Effect.CRUSHING, DOWN, "drive-too-strong", usual.effort_for_the_weight),
    Parameter("stiffness", Effect.STIFFNESS, UP, "drive-too-soft", usual.along_the_chain, ("damping",)),
    Parameter("stiffness", Effect.RINGING, DOWN, "drive-too-stiff", usual.stiffness_for_the_step, ("damping",)),
    Parameter("stiffness", Effect.HOLDING_SPRING, finding="drives-fight", along=("damping",)),
    Parameter("damping", Effect.VELOCITY_GAIN, UP, "drive-too-soft", usual.of_twins),
    Parameter("damping", Effect.RINGING, UP, "drive-underdamped", usual.critical_damping),
    Parameter("damping", Effect.LAG, DOWN, "drive-overdamped", usual.damping_for_the_lag),
    Parameter("damping", Effect.HOLDING_DAMPER, finding="drives-fight"),
    Parameter("type", Effect.STIFFNESS),
    Parameter("type", Effect.VELOCITY_GAIN),
    *_settings(
        Effect.UPPER_LIMIT, "upperLimit high", way=UP, finding="limit-in-the-way", usual=usual.limit_for_the_target
    ),
    *_settings(
        Effect.LOWER_LIMIT, "lowerLimit low", way=DOWN, finding="limit-in-the-way", usual=usual.limit_for_the_target
    ),
    *_settings(Effect.SPEED_CAP, "maxJointVelocity velocityLimit maxActuatorVelocity speedEffortGradient"),
    *_settings(Effect.SPEED_CAP, "maxAngularVelocity maxLinearVelocity"),
    *_settings(Effect.JOINT_FRICTION, " ".join(_JOINT_FRICTION), along=_JOINT_FRICTION),
    *_settings(Effect.JOINT_FRICTION, "viscousFrictionCoefficient velocityDependentResistance jointFriction friction"),
    Parameter("armature", Effect.ARMATURE),
    Parameter("naturalFrequency", Effect.MIMIC, finding="mimic-too-soft", along=("dampingRatio",)),
    *_settings(Effect.MIMIC, "gearing mimicCoef1", usual=usual.ratio_of_the_ranges),
    *_settings(Effect.MIMIC, "offset mimicCoef0"),
    *_settings(Effect.BREAKING, "breakForce breakTorque", along=("breakForce", "breakTorque")),
    Parameter("mass", Effect.WEIGHT, DOWN, "mass-too-high", usual.greatest_mass),
    Parameter("mass", None, UP, usual=usual.least_mass),
    Parameter("density", Effect.WEIGHT, usual=usual.density),
    Parameter("centerOfMass", Effect.WEIGHT, usual=usual.centre_of_mass),
    Parameter("diagonalInertia", Effect.INERTIA, usual=usual.inertia),
    *_settings(Effect.GRAVITY, "disableGravity gravityMagnitude"),
    *_settings(Effect.DRAG, "linearDamping angularDamping", along=("linearDamping", "angularDamping")),
    *_settings(Effect.ANCHOR, "kinematicEnabled rigidBodyEnabled lockedPosAxis lockedRotAxis"),
    *_settings(Effect.SLEEP, "sleepThreshold stabilizationThreshold startsAsleep"),
    *_settings(
        Effect.TRACTION,
        " ".join(_FRICTION),
        way=UP,
        finding="friction-too-low",
        usual=usual.least_friction,
        along=_FRICTION,
    ),
    *_settings(
        Effect.RUBBING,
        " ".join(_FRICTION),
        way=DOWN,
        finding="friction-too-high",
        usual=usual.greatest_friction,
        along=_FRICTION,
    ),
    Parameter("frictionCombineMode", Effect.TRACTION),
    Parameter("torsionalPatchRadius", Effect.TORSION, UP, usual=usual.patch_radius, along=("minTorsionalPatchRadius",)),
    *_settings(Effect.CONTACT, "restOffset contactOffset margin collisionEnabled restitution solveContact"),
    *_settings(Effect.CONTACT, "maxContactImpulse maxDepenetrationVelocity compliantContactStiffness"),
    *_settings(Effect.SOLVER, "solverPositionIterationCount maxPositionIterationCount timeStepsPerSecond solverType"),
    Parameter(
        "solverPositionIterationCount", Effect.SOLVER, UP, "solver-too-coarse", usual.more_iterations, hides=True
    ),
    Parameter("timeStepsPerSecond", Effect.SOLVER, UP, "solver-too-coarse", usual.shorter_steps, hides=True),
)
# These say what a thing is, so their default means nothing. One is tried only at the value that all its twins have.
IDENTITY = frozenset(
    "localPos0 localPos1 localRot0 localRot1 axis coneAngle0Limit coneAngle1Limit minDistance maxDistance "
    "gearRatio ratio size radius height".split()
)
# Other rules know what to put in the place of these: the start, the targets, geometry, filters and gravity's direction.
LEFT_TO_OTHER_RULES = frozenset(
    "position velocity angularVelocity targetPosition targetVelocity approximation orientation doubleSided "
    "principalAxes points faceVertexIndices faceVertexCounts holeIndices excludeFromArticulation "
    "invertCollisionGroupFilter gravityDirection referenceJointAxis enableGPUDynamics".split()
)
# Above its default, each of these only makes a simulation better.
MORE_IS_BETTER = frozenset(
    "solverPositionIterationCount solverVelocityIterationCount minPositionIterationCount minVelocityIterationCount "
    "timeStepsPerSecond enableCCD enableSpeculativeCCD".split()
)

_BY_NAME: dict[str, list[Parameter]] = {}
for _parameter in PARAMETERS:
    _BY_NAME.setdefault(_parameter.name, []).append(_parameter)


def parameters_of(column: str) -> list[Parameter]:
    name = short(column)
    if name in LEFT_TO_OTHER_RULES or name.startswith("gpu"):
        return []
    if name in IDENTITY:
        return [Parameter(name, usual=usual.of_all_twins)]
    if name in ("stiffness", "damping") and not column.startswith("drive:"):  # of a tendon or a limit, or Newton's
        return [Parameter(name, Effect.JOINT_FRICTION)]
    return _BY_NAME.get(name, [Parameter(name)])


def columns_of(prim: PrimContext) -> dict[str, Any]:
    """The attributes that the engine reads on a prim, each with its default.

    Those of mimic joints, tendons and Newton are outside the contract, and take their defaults from their schemas.
    """
    slots = {name: slot for name, slot in prim.slots().items() if slot.column.type.ids != "path"}
    found = {name: slot.column.default_at(prim.units) for name, slot in slots.items() if ":customData:" not in name}
    for applied in sorted(prim.schemas):
        schema = catalog().api(applied)
        for template, declared in (
            schema.properties.items() if schema and applied.startswith(("Physx", "Newton")) else ()
        ):
            if declared.fallback and prim.is_authored(name := instantiate(template, applied)):
                found.setdefault(name, declared.fallback.plain())
    return {name: default for name, default in found.items() if not inert(prim, name)}
