"""Running a stage once more for its pictures: as authored, and as each experiment that confirmed a cause had it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
from pxr import Usd

from ..drawing.assembly import ON_A_PAGE, draw
from ..drawing.colliders import MeshCache
from ..drawing.replay import Replay, replay_of
from ..drawing.spotlight import Illustration, Spotlight, foremost, overview_of, spotlight_on
from ..model.errors import EngineError
from ..model.finding import Finding
from ..model.options import Device
from ..model.scenario import Scenario
from ..rollout.runner import Runner
from ..rollout.setups import setups_of
from ..simulation.pipeline import Pipeline
from ..usd.private_stage import private_stage

_MOST_COMPARISONS = 6
_AS_AUTHORED = "As authored."


def illustrate(
    stage: Usd.Stage,
    findings: Sequence[Finding],
    mode: str,
    *,
    moves: bool,
    isolated: bool = True,
    scenario: Scenario | None = None,
) -> Illustration:
    """The findings are the gravest first. Unless the stage `moves`, each picture is a still."""
    overviews: list[Spotlight] = []
    spotlights: dict[Finding, Spotlight] = {}
    try:
        pipeline = Pipeline.load(private_stage(stage), Device.CPU, mode, isolated, contacts=ON_A_PAGE.bodies)
        with closing(pipeline), np.errstate(all="ignore"):
            studio = _Studio(pipeline, findings, moves)
            overviews += map(overview_of, studio.usual_runs(scenario or Scenario()))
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
        self._runner, self._moves, self._meshes = Runner(pipeline), moves, MeshCache()
        self._first = foremost(findings)
        self._replays: dict[tuple[object, ...], Replay] = {}

    def usual_runs(self, scenario: Scenario) -> list[Replay]:
        if not self._moves:
            return [self._run(scenario, _AS_AUTHORED)]
        model = self._runner.load(scenario).model()
        setups = list(setups_of(self._runner.pipeline.diagnosis.evidence(), model, scenario))
        return [
            self._run(setup.scenario, setup.scenario.remark or _AS_AUTHORED)
            for setup in setups
            if len(setups) == 1 or any(setup.scenario.edits)
        ]

    def runs_for(self, finding: Finding) -> list[Replay]:
        assert finding.experiment
        scenario, change, _ = finding.experiment
        before = self._run(scenario, scenario.remark or _AS_AUTHORED)
        return [before, self._run(scenario.with_change(change), f"With {change.text}.")] if change else [before]

    def _run(self, scenario: Scenario, title: str) -> Replay:
        if (key := (tuple(filter(None, scenario.edits)), scenario.commands)) not in self._replays:
            self._runner.load(scenario)
            drawing = draw(self._runner.pipeline.diagnosis.evidence(), ON_A_PAGE, self._first, self._meshes)
            shown = replace(scenario, seconds=scenario.seconds * self._moves, with_contacts=True)
            rollout = self._runner.rollout(shown, about=lambda trace: drawing.bodies)
            self._replays[key] = replay_of(title, drawing, rollout.model, rollout.trace)
        return self._replays[key]
