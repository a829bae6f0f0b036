"""What goes wrong when rows are written by hand, and what no list of ovphysx's records."""

import math
from collections.abc import Iterator

from ..contract.components import DESCRIBED_VERSION
from ..contract.derived import gravity
from ..contract.effective import CHARACTER
from ..contract.scene import foreign_apis
from ..contract.view import PrimView
from ..model import names
from ..model.finding import Severity
from ..model.paths import ROOT, parent_of
from ..model.repair import Opinion, Verb
from .rule import Hit, rule


@rule(
    "ancestor-without-row",
    Severity.WARNING,
    by_hand_only=True,
    remedy="Write a row for each ancestor, with its type and its omni:xform.",
)
def ancestor_without_row(prim: PrimView) -> Iterator[Hit]:
    """An ancestor of the prim has no row.

    The parser composes a world transform from the rows above a prim, and may stop short at a gap.
    """
    if (path := parent_of(prim.path)) != ROOT and path not in prim.stage.rows:
        yield Hit(f"Its parent {path} has no row, so the transforms above it may be lost.")


@rule(
    "prim-type-absent",
    Severity.WARNING,
    by_hand_only=True,
    remedy="Write usd-prim-type, as the token id of a type's name such as Cube or Xform.",
)
def prim_type_absent(prim: PrimView) -> Iterator[Hit]:
    """A row has no type.

    The parser finds shapes, joints and scenes by their type. It still finds a body by its API.
    """
    if prim.path == ROOT or prim.row.has(names.PRIM_TYPE) or "PrototypeRootAPI" in prim.schemas:
        return
    if names.COLLIDER in prim.schemas:
        yield Hit("usd-prim-type is absent, so this collider has no shape.", names.PRIM_TYPE, Severity.ERROR)
    elif any(map(prim.row.has, (names.BODY0, names.BODY1, "physics:gravityMagnitude", "physics:gravityDirection"))):
        yield Hit("usd-prim-type is absent, so this joint or scene is never found.", names.PRIM_TYPE, Severity.ERROR)
    else:
        yield Hit("usd-prim-type is absent, so only the row's APIs are read.", names.PRIM_TYPE, Severity.INFO)


@rule(
    "stage-units-absent",
    Severity.WARNING,
    on=[ROOT],
    by_hand_only=True,
    remedy="Write the units on the prim / before you attach, as ovphysx.population.write_stage_units does.",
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
    "id-of-wrong-kind",
    Severity.ERROR,
    by_hand_only=True,
    remedy="Take the ids of paths from intern_path, and those of tokens from intern_token.",
)
def id_of_wrong_kind(prim: PrimView) -> Iterator[Hit]:
    """A column has the id of a token where that of a path belongs, or the other way round.

    One dictionary gives out both, and the same text has another id in each. The parser finds nothing under the
    wrong one, and goes on as if the column were absent.
    """
    for name, cell in prim.row.cells().items():
        slot = prim.slot(name)
        if slot and (wanted := slot.column.type.ids) and cell.type.dtype == "uint64" and cell.type.ids != wanted:
            found = f"the {cell.type.ids} id of {cell.plain()}" if cell.type.ids else "an id that nothing gave out"
            yield Hit(f"{name} holds {found}, where a {wanted} id belongs.", name)


@rule("column-type-wrong", Severity.ERROR, by_hand_only=True, remedy="Delete the column, and write it with its type.")
def column_type_wrong(prim: PrimView) -> Iterator[Hit]:
    """A column has a dtype or a number of lanes that the parser does not expect.

    As a rule the parser then takes its default, and logs nothing.
    """
    for name, cell in prim.row.cells().items():
        slot = prim.slot(name)
        if slot and not slot.column.accepts(cell.type):
            wanted = slot.column.type
            if not (wanted.ids and cell.type.dtype == "uint64" and cell.type.ids != wanted.ids):
                fix = f"Delete the column, and write it as {wanted}."
                yield Hit(f"{name} is written as {cell.type}, but the parser reads {wanted}.", name, fix=fix)


@rule("character-not-capsule", Severity.WARNING, on=[CHARACTER], remedy="Put the controller on a Capsule.")
def character_not_capsule(prim: PrimView) -> Iterator[Hit]:
    """A character controller on anything but a Capsule is dropped.

    ovphysx builds nothing for it, and logs nothing.
    """
    if prim.type_name != "Capsule":
        yield Hit(f"The controller is on a {prim.type_name or 'prim without a type'}, so ovphysx drops it.")


@rule(
    "scene-passed-over",
    Severity.WARNING,
    on=[names.SCENE],
    blames_engine=True,
    remedy="Apply PhysxSceneAPI to the scene too.",
)
def scene_passed_over(prim: PrimView) -> Iterator[Hit]:
    """A scene with another simulator's API, and without PhysxSceneAPI, is not simulated.

    NewtonSceneAPI or PhysicsMaterialAPI is enough. ovphysx logs nothing. If no scene is left it makes one up, with
    Earth's gravity.
    """
    if apis := foreign_apis(prim.row):
        asked, default = gravity(prim.stage, prim.path), gravity(prim.stage, None)
        cause = f"ovphysx passes this scene over, because it has {', '.join(apis)} and no PhysxSceneAPI."
        if math.dist(asked, default) <= 0.01 * math.hypot(*default):
            yield Hit(f"{cause} The scene that it makes up has the same gravity.", names.SCHEMAS, Severity.INFO)
        else:
            lanes = ", ".join(f"{lane:g}" for lane in asked)
            repair = (Opinion(prim.path, Verb.APPLY, "PhysxSceneAPI"),)
            yield Hit(f"{cause} Its gravity of ({lanes}) has no effect.", names.SCHEMAS, repair=repair)


@rule("ovphysx-version-unknown", Severity.WARNING, on=[ROOT], remedy=f"Install ovphysx {DESCRIBED_VERSION}.")
def ovphysx_version_unknown(prim: PrimView) -> Iterator[Hit]:
    """The installed ovphysx is not the release whose parser defaults are recorded here.

    Values read from the engine are still right. Parser defaults, derived values and findings may not be.
    """
    if prim.stage.version != DESCRIBED_VERSION:
        yield Hit(f"This is ovphysx {prim.stage.version}, and the parser defaults are those of {DESCRIBED_VERSION}.")
