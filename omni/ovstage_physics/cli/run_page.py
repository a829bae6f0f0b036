"""The page of `run`."""

from pathlib import Path

import numpy as np

from ..drawing.assembly import ON_A_PAGE, draw
from ..drawing.replay import replay_of
from ..drawing.spotlight import Illustration, foremost, overview_of, spotlight_on
from ..files.writer import Destination
from ..mechanics.model_reader import ModelReader
from ..model.finding import Finding
from ..model.trace import Trace
from ..report.asset_page import asset_page
from ..simulation.pipeline import Pipeline


class RunPage:
    """Make it before the first step."""

    def __init__(self, pipeline: Pipeline, stage_file: Path, destination: Destination) -> None:
        self.file = destination.file
        self._stage_file, self._destination = stage_file, destination
        self._drawing = draw(pipeline.diagnosis.evidence(), ON_A_PAGE, foremost(pipeline.diagnosis.findings(0.0)))
        self._model = ModelReader(pipeline.diagnosis.evidence()).model(self._drawing.bodies, with_surroundings=False)

    def write(self, trace: Trace, findings: list[Finding]) -> None:
        with np.errstate(all="ignore"):
            replay = replay_of("As authored.", self._drawing, self._model, trace)
            spotlights = {finding: spotlight_on(finding, [replay]) for finding in findings}
        illustration = Illustration([overview_of(replay)], spotlights)
        self._destination.write(asset_page(str(self._stage_file), findings, illustration))
