"""Invalid values."""

from collections.abc import Iterator

from ..contract.harmful_values import Fault, Harm, out_of_range
from ..lint.contexts import PrimContext, StageContext
from ..lint.rule import Hit, Reads, Trait, alike, rule
from ..model import names
from ..model.finding import Severity

_RESULTS = {
    Harm.NOTHING: "the engine cannot use it as written",
    Harm.SETTING: "it is simulated as if it were not authored",
    Harm.SHAPE: "the shape is kept from the engine",
    Harm.PLACE: "what it places is kept from the engine",
}


@rule(
    "value-invalid",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    explained_by=["body-not-built", "shape-not-built", "joint-not-built", "gravity-unresolved"],
    explains_its_column=True,
    on=[Trait.ANY, Trait.STAGE],
    log_signs=["Invalid limit parameters", "invalid parameter"],
    fix="Correct the value.",
)
def value_invalid(prim: PrimContext) -> Iterator[Hit]:
    """A value is not one that the engine can use.

    The engine refuses or replaces a negative mass, or limits in the wrong order, usually silently. What would
    corrupt or hang the run, such as a NaN, is kept from it.
    """
    for fault in _faults(prim):
        problem = fault.problem
        if not problem.startswith(fault.column):
            problem = problem[0].upper() + problem[1:]
        yield Hit(
            f"{problem}, so {_RESULTS[fault.harm]}.",
            fault.column,
            severity=Severity.ERROR if fault.harm in (Harm.SHAPE, Harm.PLACE) else None,
            fix=f"{fault.fix}.",
            explained_at=[prim.path] if _may_have_own_finding(prim, fault) else [],
        )


@rule(
    "held-back",
    Severity.ERROR,
    reads=Reads.STAGE,
    fix="Correct the value that the finding names. The next sync then applies it.",
)
def held_back(stage: StageContext) -> Iterator[Hit]:
    """A prim, or an edit to it, is kept from the engine.

    It would crash the engine, corrupt the run, or be dropped as incomplete. The last valid version keeps running.
    """
    seen: set[str] = set()
    for path, fault in stage.held.items():  # prototypes come first, and nobody can select one
        if shown := sorted(set(stage.prototypes.shown_at(path)) - seen):
            seen.update(shown)
            outcome = "The last valid version keeps running" if path in stage.stored_rows else "Not simulated"
            yield Hit(f"{outcome}: {fault.problem}.", fault.column or None, fix=f"{fault.fix}.", prims=tuple(shown))


def _may_have_own_finding(prim: PrimContext, fault: Fault) -> bool:
    """Whether the value can be what another rule reports: negative gravity, or the loss of the prim."""
    if prim.type_name == names.SCENE:
        return fault.column == names.GRAVITY_MAGNITUDE and prim.parsed(fault.column) < 0
    return fault.harm is not Harm.SETTING


def _faults(prim: PrimContext) -> Iterator[Fault]:
    yield from prim.stage.harmful.get(prim.path, ())
    if prim.has_row and (prim.authored.kind.is_physics or prim.type_name == names.POINT_INSTANCER):
        yield from (fault for fault in prim.stage.value_faults(prim.row) if fault.harm is Harm.NOTHING)
    elif prim.type_name == "GeomSubset" and prim.written("elementType") in (None, "face"):
        faces = len(next(prim.ancestors(), prim).written("faceVertexCounts") or ())
        if faces and (index := out_of_range(prim.row, "indices", faces)) is not None:
            yield Fault(
                "indices", f"the mesh has {faces} faces, but the subset has face {index}", "Correct the indices"
            )
