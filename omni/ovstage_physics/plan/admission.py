"""Which edited rows may go to the engine, and which are held back until they are valid."""

from collections.abc import Iterable
from typing import NamedTuple

from ..model import names
from ..model.paths import ROOT, parent_of
from ..model.rows import Rows
from .validation import Exists, Fault, faults, mesh_faults


class Admission(NamedTuple):
    accepted: list[str]
    held: dict[str, Fault]


def admit(stored: Rows, wanted: Rows, candidates: Iterable[str], exists: Exists) -> Admission:
    """A fault that the stored row has too is no reason to hold the rest of an edit."""
    admission = Admission([], {})
    # Parents first, and prototypes before their instances: a row waits for those that it cannot do without.
    for path in sorted(candidates, key=lambda path: (not path.startswith("/__"), path)):
        old, new = stored.get(path), wanted.get(path)
        fault = None
        if new is not None:
            fresh = list(faults(new, exists))
            known = {each.problem for each in faults(old, exists)} if old and fresh else set()
            fault = next((each for each in fresh if each.problem not in known), None)
            needed = (parent_of(path), *new.targets(names.PROTO_PATH)) if path != ROOT else ()
            waiting = next((each for each in needed if each in admission.held and each not in stored), None)
            if waiting and not fault:
                fault = Fault("", f"it needs {waiting}, which is held back", "Mend that first")
        if fault:
            admission.held[path] = fault
        else:
            admission.accepted.append(path)
    return admission


def fatal_rows(rows: Rows) -> dict[str, Fault]:
    """What must be kept even from the first attach, since the engine would take the process down with it."""
    found = ((path, fault) for path in rows.of_type("Mesh") for fault in mesh_faults(rows[path]))
    return {path: fault for path, fault in found if fault.crashes}
