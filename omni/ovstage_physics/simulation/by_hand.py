"""Inspections and findings for an ovstage Stage that the user filled, with no USD behind it."""

from typing import TYPE_CHECKING

from ..contract.view import StageView
from ..engine.physx.objects import Objects
from ..engine.physx.prim_values import read_values, version
from ..engine.store.read_hand_written import dictionary_of, read_hand_written_rows
from ..lint.inspector import inspect, unknown_prim
from ..lint.ledger import Ledger
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.paths import ROOT
from ..rules import RULES

if TYPE_CHECKING:
    from ovphysx import PhysX
    from ovstage import Stage


class OvstageInspector:
    """Inspects the rows of an ovstage, as they were when it was made."""

    def __init__(self, stage: "Stage", ordinal: int, physx: "PhysX | None", on_gpu: bool) -> None:
        self._stage = stage
        self._physx = physx
        self._view = StageView(read_hand_written_rows(stage, ordinal), version(), on_gpu=on_gpu, by_hand=True)
        self._ledger = Ledger(RULES)

    def inspect(self, path: str) -> Inspection:
        """All that is known of one row."""
        path, rows = str(path), self._view.rows
        if path != ROOT and path not in rows and not rows.tree.has_children(path):
            raise unknown_prim(path, rows, "The stage")
        values = {}
        if self._physx:
            with dictionary_of(self._stage) as dictionary:
                values = read_values(Objects(self._physx, dictionary), path)
        return inspect(self._view.prim(path), values, self._ledger.gather(self._view, at=path))

    def findings(self) -> list[Finding]:
        """All that is wrong with the rows."""
        return self._ledger.gather(self._view)


def inspect_ovstage(
    ovstage_stage: "Stage", ordinal: int, physx: "PhysX | None" = None, on_gpu: bool = False
) -> OvstageInspector:
    """Reads the stage at a sealed ordinal. With the PhysX that it is attached to, inspections have engine values."""
    return OvstageInspector(ovstage_stage, ordinal, physx, on_gpu)
