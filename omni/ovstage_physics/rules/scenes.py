"""Scenes and gravity."""

import math
from collections.abc import Iterator

from ..contract.derived import gravity
from ..contract.effective import effective
from ..contract.scene import foreign_apis
from ..contract.view import PrimView
from ..lint.comparisons import is_near
from ..lint.contexts import PrimContext
from ..lint.repairs import applied
from ..lint.rule import Hit, Reads, recorded_as, rule
from ..lint.wording import number, with_unit
from ..model import names
from ..model.finding import AtFault, Severity
from ..model.paths import ROOT
from ..model.repair import Opinion, Verb
from ..model.units import EARTH_GRAVITY

_GPU_ONLY = {"OmniPhysicsDeformableBodyAPI": "deformable body", "PhysxParticleSystem": "particle system"}


@rule(
    "gravity-unresolved",
    Severity.WARNING,
    reads=Reads.ROWS,
    log_signs=["invalid parameter"],
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("defect", names.SCENE, names.GRAVITY_MAGNITUDE),
    fix="Write the direction as minus the up axis, and the magnitude as 9.81 / metersPerUnit.",
)
def gravity_unresolved(prim: PrimView) -> Iterator[Hit]:
    """A scene's gravity does not follow the stage's units or up axis.

    Without the columns the parser takes 9.81 along -Z, whatever the stage. Nor does it read a negative magnitude,
    such as USD's fallback of -inf, as a request for Earth's gravity: it takes the number as it stands.
    """
    if prim.number("newton:gravityEnabled") == 0 or foreign_apis(prim.row):
        return
    magnitude, direction = names.GRAVITY_MAGNITUDE, names.GRAVITY_DIRECTION
    earth, taken = EARTH_GRAVITY / prim.units.meters_per_unit, prim.parsed(magnitude)
    used, meant = (with_unit(prim, magnitude, value) for value in (taken, earth))
    if prim.is_absent(magnitude) and not math.isclose(earth, taken):
        yield Hit(f"Gravity is {used}, not Earth's {meant}, because gravityMagnitude is absent.", magnitude)
    if prim.is_absent(direction) and prim.units.up_axis == "Y" and taken:
        yield Hit("Bodies fall along -Z in a Y-up stage, because gravityDirection is absent.", direction)
    if taken < 0:
        is_finite = all(map(math.isfinite, gravity(prim.stage, prim.path)))
        result = "Gravity is reversed" if is_finite else "Poses become NaN"
        if not is_finite and not prim.stage.by_hand:
            result = "On stock ovphysx poses become NaN, so the value is kept from the engine"
        message = f"{result}: the parser uses the gravityMagnitude of {used}, which USD reads as Earth's {meant}."
        repair = (Opinion(prim.path, Verb.SET, magnitude, earth, "float"),)
        yield Hit(message, magnitude, severity=Severity.WARNING if is_finite else Severity.ERROR, repair=repair)


@rule(
    "gravity-direction-zero",
    Severity.WARNING,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("note", names.SCENE, names.GRAVITY_DIRECTION),
    is_ovphysx_only=True,
    fix="Author a direction, such as minus the up axis. For weightlessness, set the magnitude to 0.",
)
def gravity_direction_zero(prim: PrimView) -> Iterator[Hit]:
    """An authored gravity direction of (0, 0, 0) turns gravity off.

    To USD it means minus the up axis. Population fills that in only where no direction is authored.
    """
    column, magnitude = names.GRAVITY_DIRECTION, names.GRAVITY_MAGNITUDE
    if not any(prim.parsed(column)) and effective(prim, magnitude) and not foreign_apis(prim.row):
        message = f"Nothing falls, because gravityDirection is (0, 0, 0). USD reads that as -{prim.units.up_axis}."
        yield Hit(message, column, repair=(Opinion(prim.path, Verb.SET, column, prim.units.down, "vector3f"),))


@rule(
    "gravity-off-scale",
    Severity.WARNING,
    reads=Reads.USD,
    on=[names.SCENE],
    fix="Author a direction of length 1, and a magnitude in stage units per s^2.",
)
def gravity_off_scale(prim: PrimContext) -> Iterator[Hit]:
    """A scene's gravity is Earth's in other units than the stage's, or is scaled by its direction.

    The magnitude is in stage units, and ovphysx multiplies it by the direction as it stands.
    """
    if not prim.has_row or foreign_apis(prim.row):
        return
    magnitude, length = prim.parsed(names.GRAVITY_MAGNITUDE), math.hypot(*prim.parsed(names.GRAVITY_DIRECTION))
    earth, units = EARTH_GRAVITY / prim.units.meters_per_unit, prim.stage.prim(ROOT).is_authored(names.METERS_PER_UNIT)
    authored, scaled, meant = (
        with_unit(prim, names.GRAVITY_MAGNITUDE, value) for value in (magnitude, length * magnitude, earth)
    )
    if magnitude > 0 and length and not is_near(length, 1) and not is_near(length * magnitude, earth):
        yield Hit(
            f"Gravity is {scaled}, not {authored}, because its direction has length {number(length)}.",
            names.GRAVITY_DIRECTION,
        )
    elif (
        units
        and not is_near(magnitude, earth)
        and any(is_near(magnitude, EARTH_GRAVITY * factor) for factor in (1, 100, 1000))
    ):
        pace = "slowly" if magnitude < earth else "fast"
        message = f"Bodies fall too {pace}: gravityMagnitude is {authored}, and Earth's is {meant}."
        yield Hit(message, names.GRAVITY_MAGNITUDE)


@rule(
    "scene-disabled",
    Severity.WARNING,
    reads=Reads.USD,
    on=[names.PHYSX_SCENE],
    fix="Set it to Synchronous, or remove it.",
)
def scene_disabled(prim: PrimContext) -> Iterator[Hit]:
    """A scene whose update type is Disabled is never stepped.

    In Kit, a script can step such a scene by itself. ovphysx steps all scenes together, and leaves this one out.
    """
    if prim.has_row and prim.parsed(column := "physxScene:updateType") == "Disabled":
        yield Hit("Nothing in this scene moves, because its updateType is Disabled.", column)


@rule(
    "scene-passed-over",
    Severity.WARNING,
    reads=Reads.ROWS,
    on=[names.SCENE],
    at_fault=AtFault.ENGINE,
    fix="Apply PhysxSceneAPI to the scene too.",
)
def scene_passed_over(prim: PrimView) -> Iterator[Hit]:
    """A scene with another simulator's API, and without PhysxSceneAPI, is not simulated.

    NewtonSceneAPI or PhysicsMaterialAPI is enough. ovphysx logs nothing. If no scene is left, it adds a default one
    with Earth's gravity.
    """
    if apis := foreign_apis(prim.row):
        scene_gravity, default = gravity(prim.stage, prim.path), gravity(prim.stage, None)
        cause = f"ovphysx skips this scene, because it has {', '.join(apis)} and no PhysxSceneAPI."
        if math.dist(scene_gravity, default) <= 0.01 * math.hypot(*default):
            yield Hit(f"{cause} Its default scene has the same gravity.", names.SCHEMAS, severity=Severity.INFO)
        else:
            authored = with_unit(prim, names.GRAVITY_MAGNITUDE, list(scene_gravity))
            repair = applied(prim, names.PHYSX_SCENE)
            yield Hit(f"{cause} Its gravity of {authored} has no effect.", names.SCHEMAS, repair=repair)


@rule(
    "needs-gpu",
    Severity.WARNING,
    reads=Reads.USD,
    log_signs=["only supported on GPU"],
    on=_GPU_ONLY,
    at_fault=AtFault.ENGINE,
    fix="Run with --device gpu.",
)
def needs_gpu(prim: PrimContext) -> Iterator[Hit]:
    """Deformable bodies and particles are not simulated on the CPU.

    PhysX has them only on the GPU.
    """
    for trait, what in _GPU_ONLY.items():
        if trait in prim.authored.kind.traits and not prim.stage.on_gpu:
            yield Hit(f"This {what} does not move, because the simulation runs on the CPU.")
