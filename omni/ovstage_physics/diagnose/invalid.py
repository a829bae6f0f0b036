"""Values and relationships that the engine cannot use as they are written."""

from collections.abc import Iterator

from ..contract.harmful_values import Fault, Harm, out_of_range
from ..model import names
from ..model.finding import Severity
from ..model.paths import is_under
from .losses import is_dropped
from .rule import Hit
from .subject import Subject, usd_rule

_TENDON_PARTS = ("PhysxTendonAttachmentAPI", "PhysxTendonAttachmentLeafAPI")
_MIMICS = ("referenceJoint", "mimicJoint")
_FOLLOWED = (*_MIMICS, "includes", "parentLink", "prototypes")
_RESULTS = {
    Harm.NOTHING: "the engine cannot use it as written",
    Harm.SETTING: "it is simulated as if it were not authored",
    Harm.SHAPE: "the shape is kept from the engine",
    Harm.PLACE: "what it places is kept from the engine",
}


@usd_rule("value-invalid", Severity.WARNING, remedy="Correct the value.")
def value_invalid(prim: Subject) -> Iterator[Hit]:
    """A value is not one that the engine can use.

    The engine refuses or replaces a negative mass, or limits in the wrong order, as a rule without a word. What would
    poison or hang the run, such as a NaN, is kept from it.
    """
    for fault in _faults(prim):
        is_reported = fault.column == "physics:gravityMagnitude" and prim.parsed(fault.column) < 0
        if not is_reported and (fault.harm is Harm.SETTING or not is_dropped(prim)):
            problem = (
                fault.problem
                if fault.problem.startswith(fault.column)
                else fault.problem[0].upper() + fault.problem[1:]
            )
            severity = Severity.ERROR if fault.harm in (Harm.SHAPE, Harm.PLACE) else None
            yield Hit(f"{problem}, so {_RESULTS[fault.harm]}.", fault.column, severity, f"{fault.remedy}.")


@usd_rule(
    "relationship-cycle",
    Severity.WARNING,
    on=["PhysxMimicJointAPI", "NewtonMimicAPI", names.POINT_INSTANCER, names.COLLISION_GROUP, *_TENDON_PARTS],
    remedy="Point one relationship of the circle elsewhere.",
)
def relationship_cycle(prim: Subject) -> Iterator[Hit]:
    """Relationships go round in a circle.

    Mimic joints that follow each other, tendon attachments that are each other's parents, collections that include each
    other, and a point instancer that instances itself have no beginning. The engine builds a part of them, or nothing.
    """
    for column in prim.row.layout.path_columns:
        start = (prim.path, column)
        seen: set[tuple[str, str]] = set()
        pending = list(_leads_to(prim, column))
        while pending and start not in seen:
            if (step := pending.pop()) not in seen:
                seen.add(step)
                pending += _leads_to(prim.stage.prim(step[0]), step[1])
        if start in seen:
            yield Hit(f"{column} leads round in a circle, back to this prim.", column)


def _faults(prim: Subject) -> Iterator[Fault]:
    yield from prim.stage.harmful.get(prim.path, ())
    if prim.has_row and (prim.survey.kind.is_physics or prim.type_name == names.POINT_INSTANCER):
        yield from (fault for fault in prim.stage.value_faults(prim.row) if fault.harm is Harm.NOTHING)
    elif prim.type_name == "GeomSubset" and prim.written("elementType") in (None, "face"):
        faces = len(next(prim.ancestors(), prim).written("faceVertexCounts") or ())
        if faces and (index := out_of_range(prim.row, "indices", faces)) is not None:
            yield Fault(
                "indices", f"the mesh has {faces} faces, but the subset has face {index}", "Correct the indices"
            )


def _leads_to(prim: Subject, column: str) -> Iterator[tuple[str, str]]:
    """The relationships, each as (prim, column), that carry on from this one."""
    rows, name = prim.stage.rows, column.rpartition(":")[2]
    for target in prim.row.targets(column) if name in _FOLLOWED else ():
        path, _, collection = target.partition(".")
        if name == "includes":
            yield from [(path, f"{collection}:includes")] if collection else ()
        elif name == "parentLink":
            yield path, f"physxTendon:{prim.written(column.replace(name, 'parentAttachment'))}:parentLink"
        elif name == "prototypes":
            yield from ((each, name) for each in rows.of_type(names.POINT_INSTANCER) if is_under(each, path))
        else:
            yield from (
                (path, each) for each in prim.stage.prim(path).row.layout.path_columns if each.endswith(_MIMICS)
            )
