"""A prim's Inspection. Its cost depends on the prim and its ancestors, and not on the size of the stage."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from ..contract import joints
from ..contract.derived import derive
from ..contract.effective import override
from ..contract.held_values import agrees, held_values
from ..contract.omni_physx import divergences
from ..contract.view import PrimView
from ..model import names
from ..model.command_log import Channel, channel_of
from ..model.errors import InputError
from ..model.finding import Finding
from ..model.inspection import ColumnReport, Inspection, Source
from ..model.paths import ROOT, in_prototype, name_of
from ..populate.kinds import kind_for
from . import column_report
from .authored_values import Authoring

NOT_TAKEN = "the engine holds another value. PhysX drops a value that it refuses, and often those that go with it"
COMMANDED = "a command has replaced it"
_SCREENED = "not as authored: a harmful value on this prim is kept from the engine"


def inspect(
    prim: PrimView,
    engine: dict[str, Any],
    findings: Iterable[Finding],
    authoring: Authoring | None = None,
    accepted: PrimView | None = None,
    commanded: Collection[Channel] = (),
) -> Inspection:
    """The inspection of a stored row. `accepted` is the prim as it was authored, where that row is only a stand-in."""
    accepted = accepted or prim
    has_row = prim.path in prim.stage.rows or prim.path == ROOT
    reports = {name: column_report.report(prim, name) for name in _column_names(prim)} if has_row else {}
    reports |= dict(_as_the_engine_holds(prim, reports, engine, commanded))
    if authoring:
        reports = _with_authoring(prim, reports, authoring)
    for column, ours, _, text in divergences(prim):
        found = reports.get(column) or column_report.report(prim, column)
        reports[column] = replace(found, effective=ours, surprise=found.surprise or text)
    if accepted is not prim:
        reports |= {
            name: replace(reports[name], surprise=_SCREENED)
            for name in reports
            if accepted.cell(name) != prim.cell(name)
        }
    derived = derive(prim) if has_row else {}
    return Inspection(
        prim.path,
        prim.type_name,
        tuple(sorted(prim.schemas)),
        reports,
        derived,
        engine | _why_not_built(prim, engine),
        tuple(findings),
        authoring.unknown_schemas() if authoring else (),
        None if has_row else _why_no_row(authoring),
        prim.units,
    )


def unknown_prim(path: str, known: Iterable[str], where: str) -> InputError:
    """The error for a path that is no prim's, with the nearest that are.

    Paths that end in the same name come first, since a wrong parent is the common slip.
    """
    paths = [other for other in known if not in_prototype(other) and other != ROOT]
    name = name_of(path.rstrip("/")).lower()
    namesakes = [other for other in paths if name_of(other).lower() == name]
    near = get_close_matches(path, namesakes, cutoff=0) or get_close_matches(path, paths, cutoff=0.4)
    hint = f"The nearest: {', '.join(near)}." if near else "The command `columns` lists the prims that have a row."
    return InputError(f"{where} has no prim {path}. {hint}")


def _why_no_row(authoring: Authoring | None) -> str:
    return authoring.why_no_row() if authoring else "Nothing was written for it."


def _column_names(prim: PrimView) -> list[str]:
    kind = kind_for(prim.type_name, tuple(sorted(prim.schemas)))
    structural = [] if prim.path == ROOT else [names.PRIM_TYPE, names.SCHEMAS]
    transform = [names.XFORM, names.RESET_XFORM_STACK] if "Xformable" in kind.traits else []
    return list(dict.fromkeys([*prim.slots(), *prim.row.cells(), *structural, *transform]))


def _as_the_engine_holds(
    prim: PrimView, reports: dict[str, ColumnReport], engine: dict[str, Any], commanded: Collection[Channel]
) -> Iterator[tuple[str, ColumnReport]]:
    """The reports that reading the engine corrects or adds. It has the last word on what is effective."""
    for name, held in held_values(prim, engine).items():
        found = reports.get(name)
        if found is None and (replacement := override(prim, name)) and replacement.value:
            found = column_report.report(prim, name)
            yield name, replace(found, inert=None, surprise=f"replaced: {replacement.reason}")
        if found and found.effective is not None and not found.note and not agrees(found.effective, held):
            surprise = COMMANDED if channel_of(prim.path, name) in commanded else NOT_TAKEN
            yield name, replace(found, effective=held, surprise=surprise)


def _with_authoring(prim: PrimView, reports: dict[str, ColumnReport], authoring: Authoring) -> dict[str, ColumnReport]:
    found = {
        name: replace(report, layer=authoring.layer(name)) if report.source is Source.AUTHORED else report
        for name, report in reports.items()
    }
    for name in authoring.authored_names():
        if prim.cell(name) is None and (opinion := authoring.opinion(name)):
            found[name] = replace(column_report.dropped(prim, name, opinion), layer=authoring.layer(name))
    return found


def _why_not_built(prim: PrimView, engine: dict[str, Any]) -> dict[str, str]:
    """Where it is no fault that PhysX has no object of this path."""
    if engine.get("built", True):
        return {}
    if in_prototype(prim.path):
        return {"note": "it is a prototype's, and is built where it is instanced"}
    if any(schema.startswith("OmniPhysics") for schema in prim.schemas):
        return {"note": "deformables are not read back"}
    if prim.type_name in names.JOINT_TYPES:
        if not prim.parsed("physics:jointEnabled"):
            return {"note": "the joint is disabled"}
        bodies = [joints.body_of(prim, side) for side in names.JOINT_ENDS]
        is_anchor = not all(body and body.is_dynamic for body in bodies) and joints.in_articulation(prim)
        return {"note": "it fixes the articulation's base, which takes no joint object"} if is_anchor else {}
    asks = prim.type_name == names.SCENE or not prim.schemas.isdisjoint(
        (names.RIGID_BODY, names.COLLIDER, names.MATERIAL, names.ARTICULATION_ROOT)
    )
    return {} if asks else {"note": "it is no body, shape, joint, material or scene; other objects are not read back"}
