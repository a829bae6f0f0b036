"""Taking a stage with or without an Isaac Lab configuration."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from pxr import Usd

from ..lint.folding import gravest_first
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..simulation.pipeline import Pipeline

if TYPE_CHECKING:
    from ..isaac_lab.overrides import Overrides


class Configured(NamedTuple):
    stage: Usd.Stage
    overrides: "Overrides | None" = None

    @classmethod
    def of(cls, stage: Usd.Stage, file: str | os.PathLike[str] | None) -> "Configured":
        if file is None:
            return cls(stage)
        from ..isaac_lab.configuration import configured  # Isaac Sim's own process need not have PyYAML

        return cls(*configured(stage, file))

    def slips(self, pipeline: Pipeline) -> list[Finding]:
        """Call it before the first step."""
        if not self.overrides:
            return []
        from ..isaac_lab.stability import built_slips

        return [*self.overrides.slips, *built_slips(pipeline, self.overrides)]

    def located(self, findings: Iterable[Finding]) -> list[Finding]:
        return gravest_first(self.overrides.located(findings)) if self.overrides else list(findings)

    def shown(self, inspection: Inspection) -> Inspection:
        return self.overrides.shown(inspection) if self.overrides else inspection


def control_rate_in(file: str | os.PathLike[str] | None) -> float | None:
    """How often a policy is called, by a configuration's step and decimation."""
    if file is None:
        return None
    from ..isaac_lab.configuration import step_of
    from ..isaac_lab.entries import read_entries

    decimation = (root := read_entries(file))["decimation"]
    return 1 / step_of(root) / max(decimation.number(), 1) if decimation else None
