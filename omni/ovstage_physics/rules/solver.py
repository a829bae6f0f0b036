"""The solver's settings."""

from collections.abc import Iterator

from ..contract.effective import effective, inert, override
from ..contract.scene import step_rate, steps_per_second
from ..contract.view import PrimView
from ..lint.repairs import assigned
from ..lint.rule import Hit, Reads, recorded_as, rule
from ..lint.wording import short
from ..model import names
from ..model.cells import FLT_MAX
from ..model.finding import Severity


@rule(
    "bounce-threshold-unscaled",
    Severity.INFO,
    reads=Reads.ROWS,
    recorded=recorded_as("fragile", names.PHYSX_SCENE, "physxScene:bounceThreshold"),
    on=[names.SCENE],
    fix="If bouncy bodies never settle, apply PhysxSceneAPI and author physxScene:bounceThreshold.",
)
def bounce_threshold_unscaled(prim: PrimView) -> Iterator[Hit]:
    """The speed below which contacts stop bouncing does not follow the stage's units.

    It is 1e-6 stage units/s on every stage, and USD's fallback of 0 is raised to that.
    """
    column, meters = "physxScene:bounceThreshold", prim.units.meters_per_unit
    if prim.parsed(column) <= 1e-6 and meters != 1:
        yield Hit(f"Contacts bounce down to {1e-6 * meters:g} m/s: bounceThreshold is 1e-06 in any units.", column)


@rule(
    "newton-rate-ignored",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("fragile", names.PHYSX_SCENE, "physxScene:timeStepsPerSecond"),
    fix="Author physxScene:timeStepsPerSecond with the rate that you want.",
)
def newton_rate_ignored(prim: PrimView) -> Iterator[Hit]:
    """With PhysxSceneAPI applied, newton:timeStepsPerSecond has no effect.

    Population publishes PhysX's fallback of 60, the parser cannot tell it from an authored 60, and PhysX's value wins.
    """
    column, newton = "physxScene:timeStepsPerSecond", "newton:timeStepsPerSecond"
    wanted, taken = prim.number(newton), effective(prim, column)
    if wanted and wanted != taken and prim.is_authored(newton):
        severity = Severity.INFO if prim.is_authored(column) else Severity.WARNING
        is_meant = severity is Severity.WARNING and wanted >= 1 and not prim.stage.by_hand
        repair = (assigned(prim.path, column, int(wanted), "uint"),) if is_meant else ()
        message = f"The scene runs at the {taken:g} Hz of {column}, not the {wanted:g} Hz of {newton}."
        yield Hit(message, column, severity=severity, repair=repair)


@rule(
    "step-rate-differs",
    Severity.INFO,
    reads=Reads.ROWS,
    on=[names.SCENE],
    fix="Give every scene the same rate.",
)
def step_rate_differs(prim: PrimView) -> Iterator[Hit]:
    """A scene is not stepped at its own rate.

    All scenes of a stage are stepped together, at the highest rate that any of them asks for.
    """
    own_rate, taken = steps_per_second(prim.row), step_rate(prim.stage.rows)
    if own_rate != taken:
        severity = Severity.WARNING if taken > 1.1 * own_rate else Severity.INFO
        message = f"It is stepped at {taken:,} Hz, not its own {own_rate:,} Hz, because another scene has that rate."
        yield Hit(message, "physxScene:timeStepsPerSecond", severity=severity)


@rule(
    "max-bias-ignored",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("fragile", names.PHYSX_SCENE, "physxScene:maxBiasCoefficient"),
    fix="Use the PGS solver or the GPU, or remove the value.",
)
def max_bias_ignored(prim: PrimView) -> Iterator[Hit]:
    """The TGS solver on the CPU ignores maxBiasCoefficient.

    PGS and the GPU honour it, so one stage behaves differently from one device to the next.
    """
    column = "physxScene:maxBiasCoefficient"
    if (value := prim.parsed(column)) < FLT_MAX and inert(prim, column):
        yield Hit(f"Its maxBiasCoefficient of {value:g} has no effect, because TGS on the CPU ignores it.", column)


@rule(
    "iteration-bounds",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("note", names.PHYSX_SCENE, "physxScene:minPositionIterationCount"),
    fix="Write a minimum of at least 1 position iteration, and keep each minimum at or below its maximum.",
)
def iteration_bounds(prim: PrimView) -> Iterator[Hit]:
    """A scene's minimum iteration count may not be the one that you expect.

    A minimum above its maximum is silently lowered. An absent minimum of position iterations is 0, where USD
    has 1; only a body that asks for 0 iterations can tell.
    """
    position = "physxScene:minPositionIterationCount"
    for column in (position, "physxScene:minVelocityIterationCount"):
        if found := override(prim, column):
            yield Hit(f"{short(column)} is lowered from {prim.parsed(column)} to the maximum, {found.value}.", column)
    if prim.is_absent(position) and not inert(prim, position):
        yield Hit(f"{short(position)} is absent: the parser uses 0, not USD's 1.", position, severity=Severity.INFO)


@rule(
    "external-forces-need-tgs",
    Severity.INFO,
    reads=Reads.ROWS,
    recorded=recorded_as("note", names.PHYSX_SCENE, "physxScene:enableExternalForcesEveryIteration"),
    fix="Use the TGS solver, or remove the attribute.",
)
def external_forces_need_tgs(prim: PrimView) -> Iterator[Hit]:
    """The PGS solver turns enableExternalForcesEveryIteration off.

    Only TGS can apply forces at every iteration, and the parser gives no warning.
    """
    if prim.is_authored(column := "physxScene:enableExternalForcesEveryIteration") and override(prim, column):
        yield Hit(f"{short(column)} has no effect, because the solver is PGS.", column)


@rule(
    "gpu-partitions-reset",
    Severity.WARNING,
    reads=Reads.ROWS,
    recorded=recorded_as("note", names.PHYSX_SCENE, "physxScene:gpuMaxNumPartitions"),
    fix="Use 1, 2, 4, 8, 16 or 32.",
)
def gpu_partitions_reset(prim: PrimView) -> Iterator[Hit]:
    """A count of GPU partitions that is not a power of two becomes 8.

    It is not rounded to the nearest one, and the parser gives no warning.
    """
    if override(prim, column := "physxScene:gpuMaxNumPartitions"):
        severity = Severity.WARNING if prim.stage.on_gpu else Severity.INFO
        yield Hit(
            f"{short(column)} becomes 8, because {prim.written(column)} is not a power of two.",
            column,
            severity=severity,
        )
