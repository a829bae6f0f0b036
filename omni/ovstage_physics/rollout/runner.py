"""The rollout: running a scenario on a private stage, again and again."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pxr import Sdf, Usd

from ..analysis.robot_model import RobotModel
from ..analysis.run import Run, episodes
from ..contract.view import StageView
from ..lint.contexts import StageContext
from ..mechanics.model_reader import ModelReader, ShapeCache
from ..model.changeset import Quantity
from ..model.command_log import CommandLog, channel_of
from ..model.control import GAINS, Orders
from ..model.readback import Poses
from ..model.repair import Opinion, Repair, Verb
from ..model.scenario import Controller, Scenario
from ..model.trace import Trace
from ..model.units import Units
from ..simulation.pipeline import FRAME, Pipeline
from ..simulation.tracing import Tracing
from ..usd.fixes import apply_repair
from ..usd.private_stage import private_stage
from .drivers import driver_for

_LOOK_EVERY, _LOOKS_AT_REST = 0.25, 5  # seconds, and looks
_STILL_METRES, _STILL_TURN = 2e-5, 2e-4  # the turn is of a quaternion's lanes
NUDGE_DEGREES, NUDGE_METRES = 0.01, 2e-5
_KEEPS_GEOMETRY = re.compile(
    r"drive:|limit:|physx|Physx(?!Trigger)|newton:|Physics(Drive|Mass|Filtered)|physics:(?!\w+Enabled)"
)


class Rollout(NamedTuple):
    model: RobotModel
    trace: Trace  # in the stage's units
    units: Units

    def runs(self) -> Iterator[Run]:
        return episodes(self.model, self.trace.scaled(self.units))


Stop = tuple[float, Callable[[Rollout], bool]]


class Runner:
    """It edits the pipeline's stage, which must be a private one unless no scenario has edits."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.on_run: Callable[[], object] = lambda: None
        self._applied: list[tuple[Repair, Callable[[], None]]] = []
        self._shapes: dict[tuple[Opinion, ...], ShapeCache] = {}
        self._controllers_layer: Sdf.Layer | None = None

    def load(self, scenario: Scenario) -> ModelReader:
        """Puts the stage and the engine at the scenario's start."""
        pipeline = self.pipeline
        self._edit(tuple(filter(None, scenario.edits)))
        if self._controllers_layer and not self._controllers_layer.empty:
            self._controllers_layer.Clear()
        if pipeline.pending or pipeline.driver or pipeline.history.is_begun or scenario.stage_seconds is not None:
            pipeline.reset(scenario.stage_seconds)
        opinions = [opinion for repair in scenario.edits for opinion in repair]
        # A change to a gain would do nothing where the commands set that gain too.
        channels = (channel_of(opinion.prim, opinion.name) for opinion in opinions)
        pipeline.commands.pinned = {channel for channel in channels if channel and channel.quantity in GAINS}
        shaping = tuple(
            opinion
            for opinion in opinions
            if opinion.verb is not Verb.UNINSTANCE and not _KEEPS_GEOMETRY.match(opinion.name)
        )
        self._shapes = {key: self._shapes.get(key, {}) for key in ((), *list(self._shapes)[-1:], shaping)}
        return ModelReader(self.stage_context(), self._shapes[shaping])

    def stage_context(self) -> StageContext:
        """The stage as the last scenario has it."""
        return self.pipeline.diagnosis.stage_context()

    def rollout(
        self,
        scenario: Scenario,
        *,
        interval: float | None = FRAME,
        since: float = 0.0,
        stop: Stop | None = None,
        about: Callable[[Trace], Collection[str]] | None = None,
    ) -> Rollout:
        """Runs the scenario from its start.

        interval: the seconds between samples. None for every substep.
        since: the time of the first sample.
        stop: a time, and what says then of the run so far whether to end it.
        about: gives the bodies whose mechanisms the model is to have, if not all.
        """
        if scenario.seconds:
            self.on_run()
        return self.prepare(scenario, interval=interval, since=since, stop=stop, about=about)()

    def prepare(
        self,
        scenario: Scenario,
        *,
        interval: float | None = FRAME,
        since: float = 0.0,
        stop: Stop | None = None,
        about: Callable[[Trace], Collection[str]] | None = None,
    ) -> Callable[[], Rollout]:
        """Loads a rollout, and gives the rest of it. That uses no USD, but for `about`, animation and a controller."""
        reader, pipeline, commands = self.load(scenario), self.pipeline, scenario.commands
        model = None if about else reader.model()
        units, dt = StageView(pipeline.stored_rows).units, commands.dt if isinstance(commands, CommandLog) else None
        with self._edit_context(scenario):
            self._start(scenario)

        def run() -> Rollout:
            with self._edit_context(scenario):
                self._step_to(since, dt)
                period = max(interval or 0, dt or 1 / pipeline.rate)
                tracing = Tracing(pipeline, period, is_rollout=True, with_contacts=scenario.with_contacts)
                if model and stop and stop[0] < scenario.seconds:
                    self._step_to(stop[0], dt)
                    if stop[1](so_far := Rollout(model, tracing.so_far(), units)):
                        pipeline.engine.take_trace()
                        return so_far
                if commands is None and not pipeline.synchroniser.population.is_animated:
                    self._step_to_rest(scenario.seconds, units)
                else:
                    self._step_to(scenario.seconds, dt)
            trace = tracing.finish()
            return Rollout(model or reader.model(about(trace) if about else None), trace, units)

        return run

    def unedited_stage(self) -> Usd.Stage:
        """Another private stage, without any scenario's edits."""
        self._edit(())
        return private_stage(self.pipeline.stage)

    def _edit(self, edits: tuple[Repair, ...]) -> None:
        """Those that are in force already stay."""
        same = next(
            (index for index, (old, new) in enumerate(zip(self._applied, edits, strict=False)) if old[0] != new),
            len(edits),
        )
        while len(self._applied) > same:
            self._applied.pop()[1]()
        self._applied += [(repair, apply_repair(self.pipeline.stage, repair)) for repair in edits[len(self._applied) :]]

    def _edit_context(self, scenario: Scenario) -> AbstractContextManager[object]:
        """What a controller writes to the stage is taken back before the next run."""
        stage = self.pipeline.stage
        if not isinstance(scenario.commands, Controller):
            return nullcontext()
        if self._controllers_layer is None:
            self._controllers_layer = Sdf.Layer.CreateAnonymous()
            stage.GetSessionLayer().subLayerPaths.insert(0, self._controllers_layer.identifier)
            self.pipeline.sync()
        context: AbstractContextManager[object] = Usd.EditContext(stage, self._controllers_layer)
        return context

    def _start(self, scenario: Scenario) -> None:
        pipeline, stage = self.pipeline, StageView(self.pipeline.stored_rows)
        if scenario.saved and isinstance(scenario.commands, CommandLog):
            pipeline.time = scenario.saved.time
            scenario = replace(scenario, commands=scenario.commands.since(scenario.saved))
        pipeline.drive_by(driver_for(scenario, pipeline))
        if scenario.nudge:
            pipeline.send(_nudged(pipeline.snapshot(), scenario.nudge, stage.units))

    def _step_to(self, seconds: float, dt: float | None) -> None:
        pipeline = self.pipeline
        pipeline.step(max(0, math.ceil((seconds - pipeline.time - pipeline.remainder) / (dt or FRAME) - 0.01)), dt)

    def _step_to_rest(self, seconds: float, units: Units) -> None:
        pipeline, looks = self.pipeline, list[Poses]()
        while (now := pipeline.time + pipeline.remainder) < seconds - 1e-6:
            self._step_to(min(now + _LOOK_EVERY, seconds), None)
            looks = [*looks, pipeline.engine.poses()][-_LOOKS_AT_REST:]
            if not np.isfinite(looks[-1].positions).all():
                return
            moved = np.ptp([look.positions for look in looks], axis=0) * units.meters_per_unit > _STILL_METRES
            turned = np.ptp([look.orientations for look in looks], axis=0) > _STILL_TURN
            if len(looks) == _LOOKS_AT_REST and not (moved.any() or turned.any()):
                return


def _nudged(state: Orders, seed: int, units: Units) -> Orders:
    """A tiny change to where each joint and each loose body is."""
    random, length = np.random.default_rng(seed), NUDGE_METRES / units.meters_per_unit
    commands = [
        command._replace(
            values=command.values
            + random.uniform(-1, 1, len(command.axes))
            * [length if its == "linear" else NUDGE_DEGREES for its in command.instances]
        )
        for command in state.commands
        if command.quantity is Quantity.JOINT_POSITION
    ]
    bodies = [body._replace(position=body.position + random.uniform(-length, length, 3)) for body in state.bodies]
    return Orders(commands, bodies=bodies)
