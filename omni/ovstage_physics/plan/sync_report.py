"""Correcting a plan's report by what the engine and the stage had to say."""

from collections.abc import Iterable
from dataclasses import replace

from ..model import names
from ..model.changeset import Outcome
from ..model.edits import Edit, EditKind, Route, SyncReport
from ..model.rows import Rows
from .carried_state import and_others, lost_state

_LINK_STATE = {names.XFORM, "physics:velocity", "physics:angularVelocity"}
_UNCONFIRMED = "the new value did not read back from the GPU"
_FOLLOWS = "a link's pose and velocity follow from its joints. Move the articulation's root, or drive the joint"


def with_outcome(report: SyncReport, outcome: Outcome, rows: Rows) -> SyncReport:
    if outcome.unconfirmed:
        edits = tuple(replace(edit, route=Route.REATTACH, reason=_UNCONFIRMED) for edit in report.edits)
        report = replace(report, edits=edits, lost=lost_state(rows, None))
    if links := outcome.displaced:
        what = f"the pose of {links[0]}{and_others(links)}: the joints, as they are now, put it somewhere else"
        report = replace(report, lost=(*report.lost, what))
    ignored = (
        Edit(edit.path, tuple(sorted(_LINK_STATE.intersection(edit.columns))), Route.IGNORED, _FOLLOWS)
        for edit in report.edits
        if edit.path in outcome.followers
    )
    return with_failures(report, [], ignored)


def with_failures(report: SyncReport, refusals: list[Edit], ignored: Iterable[Edit]) -> SyncReport:
    """The report with the edits that failed.

    A column that is ignored is reported as that, and not also as having reached the engine.
    """
    held = {edit.path for edit in refusals}
    ignored = [edit for edit in ignored if edit.path not in held]
    in_vain = {(edit.path, column) for edit in ignored for column in edit.columns}
    edits = []
    for edit in report.edits:
        columns = tuple(column for column in edit.columns if (edit.path, column) not in in_vain)
        is_left_out = edit.path in held and edit.change is EditKind.REMOVED
        if (columns or not edit.columns) and not is_left_out:
            edits.append(replace(edit, columns=columns))
    return replace(report, edits=(*edits, *refusals, *ignored))
