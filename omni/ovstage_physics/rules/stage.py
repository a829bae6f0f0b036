"""The stage as a whole."""

from collections.abc import Iterator

from ..contract.scene import simulated_scenes
from ..contract.view import PrimView
from ..lint.comparisons import is_near
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, Trait, rule
from ..model import names
from ..model.cells import Origin
from ..model.finding import Severity
from ..model.release import RECORDED_RELEASES, RELEASE
from ..model.units import EARTH_GRAVITY


@rule(
    "stage-units-absent",
    Severity.WARNING,
    reads=Reads.ROWS,
    on=[Trait.STAGE],
    by_hand_only=True,
    fix="Write the units on the prim / before you attach, as ovphysx.population.write_stage_units does.",
)
def stage_units_absent(prim: PrimView) -> Iterator[Hit]:
    """The stage does not say what its units are.

    The parser assumes metres, kilograms and Z up, and scales its defaults to them. It reads the units once, at attach.
    """
    assumed = {names.METERS_PER_UNIT: "metres", names.KILOGRAMS_PER_UNIT: "kilograms", names.UP_AXIS: "Z up"}
    if absent := [column for column in assumed if prim.is_absent(column)]:
        yield Hit(
            f"No {', '.join(absent)}: the parser assumes {', '.join(map(assumed.__getitem__, absent))}.", absent[0]
        )


@rule(
    "stage-units-unauthored",
    Severity.WARNING,
    reads=Reads.USD,
    on=[Trait.STAGE],
    fix="Author metersPerUnit in the root layer: 1 for metres, 0.01 for centimetres.",
)
def stage_units_unauthored(prim: PrimContext) -> Iterator[Hit]:
    """The stage does not say what its unit of length is, so it counts as centimetres.

    Default gravity, density and tolerances follow the unit. USD reads it from the root layer only, and not from the
    layers that it brings in.
    """
    cell, rows = prim.cell(names.METERS_PER_UNIT), prim.stage.rows
    if (
        not cell
        or cell.origin is Origin.AUTHORED
        or not any(names.RIGID_BODY in table.layout.schemas for table in rows.tables())
    ):
        return
    scenes = [prim.stage.prim(path) for path in simulated_scenes(rows)]
    authored = [scene.parsed(names.GRAVITY_MAGNITUDE) for scene in scenes if scene.is_authored(names.GRAVITY_MAGNITUDE)]
    lead = "metersPerUnit is not authored, so the stage counts as centimetres"
    if not authored:
        message = f"{lead} and gravity is 981 cm/s^2. If it is in metres, bodies fall 100 times too fast."
        yield Hit(message, names.METERS_PER_UNIT)
    elif any(is_near(magnitude, EARTH_GRAVITY) for magnitude in authored):
        message = (
            f"{lead}, while its gravity is in metres. A mass that comes from density is a million times too small."
        )
        yield Hit(message, names.METERS_PER_UNIT)
    else:
        yield Hit(f"{lead}.", names.METERS_PER_UNIT, severity=Severity.INFO)


@rule(
    "ovphysx-version-unknown",
    Severity.WARNING,
    reads=Reads.ROWS,
    versions=RECORDED_RELEASES,
    on=[Trait.STAGE],
    fix=f"Install ovphysx {RELEASE}.",
)
def ovphysx_version_unknown(prim: PrimView) -> Iterator[Hit]:
    """The installed ovphysx is not the release whose parser defaults are recorded here.

    Values read from the engine are still right. Parser defaults, derived values and findings may not be.
    """
    if prim.stage.version != RELEASE:
        yield Hit(f"This is ovphysx {prim.stage.version}, and the parser defaults are those of {RELEASE}.")
