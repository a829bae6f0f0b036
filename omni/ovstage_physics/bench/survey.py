"""The data sheet and the tests of every robot on a stage."""

from collections.abc import Hashable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pxr import Usd

from ..engine.interface import Readings
from ..experiments.investigation import investigate
from ..model.changeset import Quantity
from ..model.control import Dynamics
from ..model.data_sheet import RobotSheet, TestResult, Verdict
from ..model.finding import Finding
from ..model.options import BUDGET
from ..rules import RULES
from ..simulation.robot_layout import Robot, natural_order
from ..usd.private_stage import private_stage
from . import motion_tests
from .figures import joint_sheets
from .rig import Loader, is_anchored, rig_of

_TRIAL_STEPS = 60
_OF_A_CLONE = (Quantity.JOINT_POSITION, Quantity.STIFFNESS, Quantity.DAMPING, Quantity.MAX_FORCE, Quantity.LIMITS)


@dataclass(frozen=True, slots=True)
class Survey:
    families: list[list[Robot]]  # each robot that was tested, and then its clones
    sheets: list[RobotSheet]  # one for each family
    findings: list[Finding]

    def to_dict(self) -> dict[str, Any]:
        return {
            "robots": [sheet.to_dict() for sheet in self.sheets],
            "findings": [finding.to_dict() for finding in self.findings],
        }


def survey(stage: Usd.Stage, load: Loader) -> Survey:
    with closing(load(private_stage(stage))) as pipeline:
        findings = pipeline.diagnosis.findings(0.0)
        pipeline.step(_TRIAL_STEPS)
        findings = investigate(pipeline, findings, RULES, BUDGET, pipeline.engine.is_isolated)
    return Survey(*tested_robots(stage, load), findings)


def tested_robots(stage: Usd.Stage, load: Loader) -> tuple[list[list[Robot]], list[RobotSheet]]:
    """The families of alike robots, and the sheet of each."""
    with closing(load(private_stage(stage))) as pipeline:
        engine = pipeline.engine
        by_likeness: dict[Hashable, list[Robot]] = {}
        masses = {path: built.mass or 0.0 for path, built in engine.inventory().items()}
        for robot in sorted(pipeline.robots.robots(engine), key=natural_order):
            weights = _rounded(masses[link] for link in robot.built.links)
            by_likeness.setdefault((robot.form, weights, _setting(robot, engine)), []).append(robot)
    families = list(by_likeness.values())
    sheets = [_tested(stage, family, sum(map(masses.__getitem__, family[0].built.links)), load) for family in families]
    return families, sheets


def _tested(stage: Usd.Stage, family: list[Robot], mass: float, load: Loader) -> RobotSheet:
    robot, tests = family[0], {}
    with rig_of(stage, robot, load, is_held=True) as rig:
        joints = list(joint_sheets(rig))
        tests["hold"], rest = motion_tests.hold(rig, joints)
        tests["step"], steps = motion_tests.step(rig, joints, rest)
        tests["range"] = motion_tests.range_of_motion(rig, joints, rest)
    if is_anchored(robot):
        reason = "Its base is fixed." if robot.built.is_fixed else "A joint outside the articulation holds it."
        tests["floor"] = TestResult(Verdict.SKIPPED, reason, {})
    else:
        with rig_of(stage, robot, load, is_held=False) as rig:
            tests["floor"] = motion_tests.floor(rig)
    sheets = tuple(replace(one, step=steps[one.name].response) if one.name in steps else one for one in joints)
    curves = {name: step.progress for name, step in steps.items()}
    return RobotSheet(tuple(one.path for one in family), robot.built.is_fixed, mass, rig.units, sheets, tests, curves)


def _setting(robot: Robot, engine: Readings) -> Hashable:
    """Its pose, drives and loads. Robots of one form may differ in those."""
    if not (axes := robot.built.axes):
        return None
    loads = engine.dynamics((robot.built.key,), Dynamics.GRAVITY)[0, -len(axes) :]
    shares = np.round(loads / (np.abs(loads).max() or 1), 2)
    return (*(_rounded(values.ravel()) for values in engine.joint_values(axes, _OF_A_CLONE)), _rounded(shares))


def _rounded(values: Iterable[float]) -> tuple[str, ...]:
    return tuple(f"{value:z.3g}" for value in values)
