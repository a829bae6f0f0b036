"""Invalid values."""

from collections.abc import Iterator

from ..contract.harmful_values import Fault, Harm, out_of_range
from ..diagnose.build_failures import is_dropped
from ..diagnose.rule import Hit, Rule, usd_rule
from ..diagnose.subject import Subject
from ..model import names
from ..model.finding import Finding, Severity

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


held_back = Rule(
    "held-back",
    Severity.ERROR,
    "A prim, or an edit to it, is kept from the engine.",
    "It would crash the engine, poison the run, or be dropped as half finished. The last valid version runs on.",
    "Correct the value that the finding names. The prim is then taken in at the next sync.",
    raised_elsewhere=True,
)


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


def held_back_finding(path: str, fault: Fault, has_valid_version: bool) -> Finding:
    outcome = "The last valid version runs on" if has_valid_version else "Not simulated"
    return held_back.finding(path, Hit(f"{outcome}: {fault.problem}.", fault.column or None, fix=f"{fault.remedy}."))
