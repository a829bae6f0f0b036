"""One robot alone, in a private layer over the user's stage."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ..analysis.run import AxisSignals, Run
from ..mechanics import fixtures
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.command_log import Channel, CommandLog
from ..model.control import JOINT_STATE, Command, Event, Orders
from ..model.errors import EngineError
from ..model.repair import Repair
from ..model.scenario import Scenario
from ..rollout.runner import Runner
from ..simulation.pipeline import FRAME, Pipeline
from ..simulation.robot_layout import Robot
from ..usd.fixes import apply_repair
from ..usd.private_stage import private_stage

Loader = Callable[[Usd.Stage], Pipeline]


class Episode(NamedTuple):
    """From a pose at rest, under targets."""

    start: Array  # (axes,)
    targets: Array  # (frames, axes)


class Rig:
    """Its arrays have the robot's axes in the engine's order, in degrees or lengths."""

    def __init__(self, pipeline: Pipeline, root_link: str) -> None:
        robot = next(
            (robot for robot in pipeline.robots.robots(pipeline.engine) if root_link in robot.built.links), None
        )
        if robot is None:
            raise EngineError(f"The robot of {root_link} is no articulation once it is alone, so it cannot be tested.")
        self.pipeline, self.robot, self.units = pipeline, robot, robot.stage.units
        self.to_si = np.array([self.units.si_factor(Quantity.JOINT_POSITION, axis.is_angular) for axis in robot.axes])
        self.limits = self.read(Quantity.LIMITS).reshape(-1, 2)
        self.start: Array = self.read(Quantity.JOINT_POSITION).clip(*self.limits.T)
        self._runner = Runner(pipeline)

    def read(self, quantity: Quantity) -> Array:
        return self.pipeline.engine.joint_values(self.robot.built.axes, (quantity,))[0].astype(float)

    def at_rest_in(self, positions: Array) -> list[Command]:
        joints, instances = self.robot.built.axes, tuple(axis.instance for axis in self.robot.axes)
        states = zip(JOINT_STATE, (positions, np.zeros_like(positions)), strict=True)
        return [Command(quantity, joints, values, instances) for quantity, values in states if joints]

    def run(
        self,
        episodes: Sequence[Episode],
        *,
        fixture: Repair = (),
        interval: float | None = FRAME,
        with_contacts: bool = False,
    ) -> list[Run] | None:
        """A run for each episode. None if the robot blows up."""
        targets = np.vstack([episode.targets for episode in episodes]) * self.to_si
        is_new = np.diff(targets, axis=0, prepend=np.nan).any(axis=1) | ~np.arange(len(targets)).astype(bool)
        channels = {
            Channel(axis, Quantity.TARGET_POSITION): values[is_new]
            for axis, values in zip(self.robot.axes, targets.T, strict=True)
        }
        channels |= {
            Channel(axis, Quantity.TARGET_VELOCITY): np.where(np.arange(is_new.sum()), np.nan, 0)
            for axis in self.robot.axes
        }
        starts = np.cumsum([0, *(len(episode.targets) for episode in episodes)]) * FRAME
        events = tuple(
            Event(float(time), Orders(self.at_rest_in(episode.start)))
            for time, episode in zip(starts, episodes, strict=False)
        )
        log = CommandLog(np.flatnonzero(is_new) * FRAME, float(starts[-1]), channels, events)
        scenario = Scenario(log.seconds, log, (fixture,), with_contacts=with_contacts)
        rollout = self._runner.rollout(scenario, interval=interval)
        is_finite = (
            np.isfinite(rollout.trace.positions[-1]).all() and np.isfinite(rollout.trace.joint_positions[-1]).all()
        )
        return list(rollout.runs()) if is_finite else None

    def signals(self, run: Run, index: int) -> AxisSignals:
        signals = run.axis(self.robot.axes[index])
        if signals is None:
            raise EngineError(
                f"The axes of {self.robot.axes[index].joint} are not those that its type has, so it cannot be tested."
            )
        return signals


@contextmanager
def rig_of(stage: Usd.Stage, robot: Robot, load: Loader, *, is_held: bool) -> Iterator[Rig]:
    """The robot with all that is joined to it, and nothing else to touch. `is_held` fixes a base that is free."""
    alone, root = private_stage(stage), robot.built.links[0]
    apply_repair(alone, fixtures.isolation(robot.stage, stage, [root], keeps_statics=False))
    if is_held and not is_anchored(robot):
        apply_repair(alone, fixtures.mount(robot.stage, root, "/OvstagePhysicsMount"))
    with closing(load(alone)) as pipeline:
        yield Rig(pipeline, root)


def is_anchored(robot: Robot) -> bool:
    """Whether its base is fixed, or it floats and yet a joint ties it to something that does not move."""
    stage, graph = robot.stage, robot.stage.graph

    def is_on(path: str) -> bool:
        return not graph.is_joint(path) or bool(stage.prim(path).parsed("physics:jointEnabled"))

    joints = filter(graph.is_joint, graph.connected(robot.built.links[0], through=is_on))
    moving_ends = (sum(stage.prim(body).is_dynamic for body in graph.bodies_of(joint)) for joint in joints)
    return robot.built.is_fixed or 1 in moving_ends
