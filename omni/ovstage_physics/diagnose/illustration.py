"""Running a stage once more for its pictures: as authored, and as each experiment that confirmed a cause had it."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np
from pxr import Usd

from ..analysis.observation import Observation
from ..drawing.assembly import ON_A_PAGE, draw
from ..drawing.colliders import Meshes
from ..drawing.replay import Replay, replay_of
from ..drawing.spotlight import Illustration, Spotlight, foremost, overview_of, spotlight_on
from ..model.errors import EngineError
from ..model.finding import Finding
from ..model.options import Device
from ..model.repair import Repair
from ..rollout.lab import Lab
from ..rollout.setups import setups_of
from ..simulation.pipeline import FRAME, Pipeline
from ..simulation.tracing import Tracing
from ..usd.private_stage import private_stage

_MOST_COMPARISONS = 6
_AS_AUTHORED = "As authored."


def illustrate(
    stage: Usd.Stage, findings: Sequence[Finding], mode: str, *, moves: bool, isolated: bool = True
) -> Illustration:
    """The findings are the gravest first. Unless the stage `moves`, each picture is a still."""
    overviews: list[Spotlight] = []
    spotlights: dict[Finding, Spotlight] = {}
    try:
        pipeline = Pipeline.load(private_stage(stage), Device.CPU, mode, isolated, contacts=ON_A_PAGE.bodies)
        with closing(pipeline), np.errstate(all="ignore"):
            studio = _Studio(pipeline, findings, moves)
            overviews += map(overview_of, studio.usual_runs())
            tried = [finding for finding in findings if finding.experiment][:_MOST_COMPARISONS]
            for finding in findings:
                spotlights[finding] = spotlight_on(
                    finding, studio.runs_for(finding) if finding in tried else overviews[0].replays
                )
    except EngineError as error:
        return Illustration(overviews, spotlights, f"Pictures are missing. {str(error).splitlines()[0]}")
    return Illustration(overviews, spotlights)


class _Studio:
    def __init__(self, pipeline: Pipeline, findings: Sequence[Finding], moves: bool) -> None:
        self._pipeline, self._moves = pipeline, moves
        self._lab, self._meshes = Lab(pipeline, lambda: None), Meshes()
        self._first = foremost(findings)
        self._replays: dict[Repair, Replay] = {}

    def usual_runs(self) -> list[Replay]:
        evidence = self._pipeline.diagnosis.evidence()
        evidence.prefetch(None)
        changed = [setup for setup in setups_of(evidence) if setup.fixtures] if self._moves else []
        runs = [self._run(setup.fixtures, setup.remark) for setup in changed]
        return runs or [self._run((), _AS_AUTHORED)]

    def runs_for(self, finding: Finding) -> list[Replay]:
        assert finding.experiment
        setting, remark, change, text, _ = finding.experiment
        before = self._run(setting, remark or _AS_AUTHORED)
        return [before, self._run((*setting, *change), f"With {text}.")] if change else [before]

    def _run(self, repair: Repair, title: str) -> Replay:
        if repair not in self._replays:
            pipeline, lab = self._pipeline, self._lab
            lab.change(repair)
            pipeline.reset()
            evidence = pipeline.diagnosis.evidence()
            drawing = draw(evidence, ON_A_PAGE, self._first, self._meshes)
            run = lab.run() if self._moves else Observation(evidence, Tracing(pipeline, FRAME).finish())
            self._replays[repair] = replay_of(title, drawing, run)
            lab.back_to(0)
        return self._replays[repair]
