"""Colliders."""

import math
from collections.abc import Iterator

from ..contract.effective import CHARACTER, gives_shape
from ..contract.harmful_values import harmful_faults
from ..contract.view import PrimView
from ..lint import repairs
from ..lint.build_failures import LOOK_CLOSER, hit_with_cause, is_lost
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, alike, recorded_as, rule
from ..lint.wording import with_unit
from ..model import names
from ..model.finding import AtFault, Severity
from ..model.paths import parent_of
from ..model.readback import BuiltKind
from ..model.repair import Opinion, Repair, Verb
from ..populate.schemas import catalog

_MERGE = "PhysxMeshMergeCollisionAPI"


@rule(
    "collider-without-geometry",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=alike,
    on=[names.COLLIDER],
    is_ovphysx_only=True,
    fix=f"Move {names.COLLIDER} and its settings to each shape below, making instances editable where needed.",
)
def collider_without_geometry(prim: PrimContext) -> Iterator[Hit]:
    """A collision API on an Xform or a Scope gives no shape.

    Isaac Sim's PhysX collects all the geometry below such a prim, and its URDF importer relies on that. ovphysx looks
    only for a single shape that is a direct child, does not merge meshes, and logs nothing.
    """
    if not is_lost(prim, BuiltKind.SHAPE) or "Gprim" in prim.authored.meant.traits:
        return
    kind, geometry = prim.authored.kind.type_name or "typeless prim", prim.geometry_below
    lead = f"{names.COLLIDER} is on this {kind}"
    shapes = [gprim for gprim in geometry if gprim.authored.kind.type_name in names.SHAPE_TYPES]
    if len(shapes) == 1 and _is_invalid_child(shapes[0], prim):
        return  # ovphysx does take a single child for the shape. That child has a finding
    if any(names.COLLIDER in gprim.authored.kind.schemas for gprim in geometry):
        yield Hit(
            f"{lead}, where it has no effect. The shapes below have their own colliders.",
            names.SCHEMAS,
            severity=Severity.INFO,
            fix="Remove it.",
        )
    elif shapes:
        message = f"Nothing collides here: {lead}, and ovphysx does not collect the geometry below it."
        yield Hit(message, names.SCHEMAS, repair=_moved_down(prim, shapes))
    else:
        message = f"Nothing collides here: {lead}, which has no geometry below it that ovphysx can build."
        yield Hit(
            message, names.SCHEMAS, severity=Severity.WARNING, fix="Add a shape with the API on it, or remove the API."
        )


@rule(
    "shape-not-built",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=alike,
    explained_by=["body-not-built"],
    log_signs=["attachShape"],
    on=[names.COLLIDER],
    fix=LOOK_CLOSER,
)
def shape_not_built(prim: PrimContext) -> Iterator[Hit]:
    """A collider gives no shape.

    Its size, scale or mesh is invalid, or ovphysx cannot build its type, or the engine dropped it for another reason.
    """
    lead = "Nothing collides here"
    if prim.type_name == "Plane" and prim.body and prim.body.is_dynamic:  # the shape is made, and never attached
        yield Hit(f"{lead}: a dynamic body cannot have a Plane.", names.PRIM_TYPE, fix="Use a thin Cube.")
    if not is_lost(prim, BuiltKind.SHAPE) or "Gprim" not in prim.authored.kind.traits:
        return
    body = [prim.body.path] if prim.body else []
    if prim.authored.kind.type_name not in names.SHAPE_TYPES:
        message = f"{lead}: ovphysx builds no rigid shape from a {prim.authored.kind.type_name}."
        yield Hit(message, names.PRIM_TYPE, fix=f"Use one of: {', '.join(names.SHAPE_TYPES)}.", explained_at=body)
    else:
        yield hit_with_cause(prim, lead, "ovphysx built no shape for this collider", body)


@rule(
    "cube-size-absent",
    Severity.WARNING,
    reads=Reads.ROWS,
    among_props=alike,
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("defect", "Cube", "size"),
    is_ovphysx_only=True,
    fix="Write size. USD's value for it is 2.",
)
def cube_size_absent(prim: PrimView) -> Iterator[Hit]:
    """A Cube without a size is built at half size.

    USD's fallback is 2 and the parser's default is 1, so the box has an eighth of the volume and of the mass.
    """
    if prim.is_absent("size") and gives_shape(prim):
        built, meant = (with_unit(prim, "size", size) for size in (1, 2))
        yield Hit(f"The cube is half its size: size is absent, so the parser uses {built}, not USD's {meant}.", "size")


@rule(
    "character-not-capsule", Severity.WARNING, reads=Reads.ROWS, on=[CHARACTER], fix="Put the controller on a Capsule."
)
def character_not_capsule(prim: PrimView) -> Iterator[Hit]:
    """A character controller on anything but a Capsule is dropped.

    ovphysx builds nothing for it, and logs nothing.
    """
    if prim.type_name != "Capsule":
        yield Hit(f"No character controller is built, because it is on a {prim.type_name or 'prim without a type'}.")


@rule(
    "contact-threshold-one",
    Severity.WARNING,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("fragile", "PhysxContactReportAPI", "physxContactReport:threshold"),
    fix="Author a threshold just off 1, such as 1.0001.",
)
def contact_threshold_one(prim: PrimView) -> Iterator[Hit]:
    """A contact report threshold of exactly 1 is read as unset.

    1 is the schema's fallback, so the parser replaces it with its own default of 1 / metersPerUnit.
    """
    column = "physxContactReport:threshold"
    if prim.written(column) == 1 and not math.isclose(taken := prim.parsed(column), 1):
        severity = Severity.WARNING if prim.is_authored(column) else Severity.INFO
        message = f"Contacts are reported from {with_unit(prim, column, taken)} on: a threshold of 1 is read as unset."
        yield Hit(message, column, severity=severity)


def _is_invalid_child(shape: PrimContext, holder: PrimContext) -> bool:
    row = shape.stage.wanted_rows.get(shape.path)
    return parent_of(shape.path) == holder.path and row is not None and bool(harmful_faults(row))


def _moved_down(holder: PrimContext, shapes: list[PrimContext]) -> Repair:
    apis = [name for name in holder.authored.kind.applied if "Collision" in name and ":" not in name]
    apis += [name for name in ("PhysxTriggerAPI",) if name in holder.schemas]
    settings = {api: [name for name in holder.authored.declared if api in catalog().declaring(name)] for api in apis}
    if not repairs.is_movable(holder, *(name for group in settings.values() for name in group)):
        return ()
    opinions = [Opinion(holder.path, Verb.REMOVE, api) for api in apis]
    shared = () if names.RIGID_BODY not in holder.schemas else ("physics:simulationOwner",)
    for name in (name for group in settings.values() for name in group if name not in shared):
        opinions += repairs.blocked(holder, name)
    for shape in shapes:
        is_mesh = shape.authored.kind.type_name == "Mesh"
        for api in apis:
            if api != _MERGE and (is_mesh or api in (names.COLLIDER, "PhysxCollisionAPI", "PhysxTriggerAPI")):
                values = (opinion for name in settings[api] for opinion in repairs.copied(holder, name, shape.path))
                opinions += repairs.editable(shape, Opinion(shape.path, Verb.APPLY, api), *values)
    return tuple(dict.fromkeys(opinions))
