"""A stage with or without an Isaac Lab configuration."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from pxr import Usd

from ..isaac_lab.actuator_prims import add_actuator_prims
from ..isaac_lab.overrides import Overrides
from ..isaac_lab.stability import built_slips
from ..lint.actuator_prims import actuator_prims
from ..lint.folding import gravest_first
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.repair import Repair
from ..simulation.pipeline import Pipeline
from ..usd.private_stage import private_stage


class Configured(NamedTuple):
    stage: Usd.Stage
    overrides: Overrides | None = None

    @classmethod
    def of(cls, stage: Usd.Stage, file: str | os.PathLike[str] | None) -> "Configured":
        """The stage itself, unless a configuration or its own actuator prims override something."""
        if file is None and not actuator_prims(stage):
            return cls(stage)
        overrides = Overrides(private_stage(stage, follows_session=True))
        if file is not None:
            # Isaac Sim's own process need not have PyYAML.
            from ..isaac_lab.configuration import add_configuration
            from ..isaac_lab.entries import read_entries

            add_configuration(overrides, read_entries(file))
        add_actuator_prims(overrides, actuator_prims(overrides.stage))
        overrides.write()
        return cls(overrides.stage, overrides)

    def slips(self, pipeline: Pipeline) -> list[Finding]:
        """Call it before the first step."""
        if not self.overrides:
            return []
        return [*self.overrides.slips, *built_slips(pipeline, self.overrides)]

    def located(self, findings: Iterable[Finding]) -> list[Finding]:
        return gravest_first(self.overrides.located(findings)) if self.overrides else list(findings)

    def writable(self, repair: Repair) -> Repair:
        """What of a repair can take effect in the user's USD."""
        if not self.overrides:
            return repair
        return tuple(new for opinion in repair for new in self.overrides.writable((opinion,)))

    def shown(self, inspection: Inspection) -> Inspection:
        return self.overrides.shown(inspection) if self.overrides else inspection


def control_rate_in(file: str | os.PathLike[str] | None) -> float | None:
    """How often a policy is called, in Hz, by a configuration's step and decimation."""
    if file is None:
        return None
    from ..isaac_lab.configuration import step_of
    from ..isaac_lab.entries import read_entries

    decimation = (root := read_entries(file))["decimation"]
    return 1 / step_of(root) / max(decimation.number(), 1) if decimation else None
