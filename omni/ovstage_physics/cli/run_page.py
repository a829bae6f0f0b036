"""The page of `run`."""

import numpy as np

from ..diagnose.attribute_changes import attribute_changes
from ..drawing.assembly import ON_A_PAGE, draw
from ..drawing.replay import has_every_substep, replay_of
from ..drawing.spotlight import Illustration, overview_of, prims_at_fault, spotlight_on
from ..files.writer import Destination
from ..mechanics.model_reader import ModelReader
from ..model.finding import Finding
from ..model.options import Device
from ..model.trace import Trace
from ..report.asset_page import asset_page
from ..report.headline import run_headline
from ..report.invocation import Invocation
from ..simulation.pipeline import FRAME, Pipeline


class RunPage:
    """Make it before the first step. `check` is the command that would judge the same run."""

    def __init__(self, pipeline: Pipeline, check: Invocation, destination: Destination) -> None:
        self.file = destination.file
        self._pipeline, self._check, self._destination = pipeline, check, destination
        first, stage = prims_at_fault(pipeline.diagnosis.findings(0.0)), pipeline.diagnosis.stage_context()
        self._drawing = draw(stage, ON_A_PAGE, first)
        self._model = ModelReader(stage).model(self._drawing.bodies, with_surroundings=False)
        has_axes = any(joint.axes for mechanism in self._model.mechanisms for joint in mechanism.joints)
        # A budget needs every substep, and contacts with their friction, which a GPU does not report.
        self._has_budgets = has_axes and pipeline.device is Device.CPU and not self._drawing.left_out

    @property
    def interval(self) -> float:
        """The seconds between the samples that it would like."""
        return min(1 / self._pipeline.rate, FRAME) if self._has_budgets else FRAME

    def write(self, trace: Trace, findings: list[Finding], step: float) -> None:
        """`step` is the seconds of one step, at which the replay has its frames."""
        is_exact = self._has_budgets and trace.contacts and has_every_substep(trace, self._pipeline.rate)
        stride = max(1, round(step / (trace.times[1] - trace.times[0]))) if len(trace.times) > 1 else 1
        with np.errstate(all="ignore"):
            replay = replay_of("As authored.", self._drawing, self._model, trace, trace if is_exact else None, stride)
            spotlights = {finding: spotlight_on(finding, [replay]) for finding in findings}
            overview, stage = overview_of(replay), self._pipeline.diagnosis.stage_context()
        changes = {finding: attribute_changes(finding, stage) for finding in findings}
        illustration = Illustration([overview], spotlights, changes, tuple(stage.rows))
        judge = ("To judge the motion", self._check.line("--html", self._check.output("_check.html")))
        headline = run_headline(findings, float(trace.times[-1]))
        self._destination.write(asset_page(self._check, headline, findings, illustration, next_command=judge))
