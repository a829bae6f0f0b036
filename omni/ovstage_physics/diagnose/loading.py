"""The findings that come up while a stage is opened or followed, so that `explain` knows them."""

from ..contract.harmful_values import Fault
from ..model.finding import Finding, Severity
from .rule import Hit, Rule

layer_missing = Rule(
    "layer-missing",
    Severity.WARNING,
    "A file that the stage refers to cannot be opened.",
    "USD composes the rest, so whatever the file holds is simply not there.",
    "Put the file there, or correct the reference, payload or sublayer that names it.",
    raised_elsewhere=True,
)
composition_error = Rule(
    "composition-error",
    Severity.WARNING,
    "USD could not compose a part of the stage.",
    "A reference names a prim that its file lacks, or arcs form a cycle. USD leaves that arc out.",
    "Correct the reference, payload or sublayer that the finding names.",
    raised_elsewhere=True,
)
held_back = Rule(
    "held-back",
    Severity.ERROR,
    "A prim, or an edit to it, is kept from the engine.",
    "It would crash the engine, poison the run, or be dropped as half finished. The last valid version runs on.",
    "Correct the value that the finding names. The prim is then taken in at the next sync.",
    raised_elsewhere=True,
)


def held_back_finding(path: str, fault: Fault, has_valid_version: bool) -> Finding:
    outcome = "The last valid version runs on" if has_valid_version else "Not simulated"
    return held_back.finding(path, Hit(f"{outcome}: {fault.problem}.", fault.column or None, fix=f"{fault.remedy}."))
