"""The data sheet and the tests of every robot on a stage."""

from collections.abc import Collection, Hashable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from pxr import Usd

from ..api.isaac_lab import Configured
from ..contract.likeness import likeness, parts_of
from ..diagnose.examination import Examination
from ..lint.contexts import Intent
from ..model.coverage import Coverage
from ..model.data_sheet import RobotSheet, TestResult, Verdict
from ..model.finding import Finding
from ..model.options import RobotTest
from ..simulation.robot_layout import Robot, natural_order
from ..usd.private_stage import private_stage
from . import motion_tests
from .figures import joint_sheets
from .rig import Loader, is_anchored, rig_of


@dataclass(frozen=True, slots=True)
class Survey:
    families: list[list[Robot]]  # each robot that was tested, and then its clones
    sheets: list[RobotSheet]  # one for each family
    findings: list[Finding]
    coverage: Coverage
    paths: tuple[str, ...]  # of the prims that the engine is given

    def to_dict(self) -> dict[str, Any]:
        return {
            "robots": [sheet.to_dict() for sheet in self.sheets],
            "findings": [finding.to_dict() for finding in self.findings],
        }


def survey(stage: Usd.Stage, load: Loader, configured: Configured | None = None) -> Survey:
    configured = configured or Configured(stage)
    examination = Examination(intent=Intent.SIMULATION, loader=load, more_findings=configured.slips)
    (families, sheets), checked = robot_sheets(stage, load), examination.of(stage)
    return Survey(families, sheets, configured.located(checked.findings), checked.coverage, checked.paths)


def robot_sheets(
    stage: Usd.Stage, load: Loader, tests: Collection[str] = tuple(RobotTest)
) -> tuple[list[list[Robot]], list[RobotSheet]]:
    """The families of alike robots, and the sheet of each."""
    with closing(load(private_stage(stage))) as pipeline:
        by_likeness: dict[Hashable, list[Robot]] = {}
        masses = {path: built.mass or 0.0 for path, built in pipeline.engine.inventory().items()}
        for robot in sorted(pipeline.robots.robots(pipeline.engine), key=natural_order):
            graph = robot.stage.graph
            bodies = (path for path in graph.connected(robot.built.links[0]) if not graph.is_joint(path))
            fixed_bases = [robot.built.links[0]] if robot.built.is_fixed else []
            key = likeness(robot.stage, parts_of(robot.stage, bodies), fixed_bases)
            by_likeness.setdefault((robot.form, key), []).append(robot)
    families = list(by_likeness.values())
    weights = (sum(map(masses.__getitem__, family[0].built.links)) for family in families)
    return families, [_tested(stage, family, mass, load, tests) for family, mass in zip(families, weights, strict=True)]


def _tested(stage: Usd.Stage, family: list[Robot], mass: float, load: Loader, wanted: Collection[str]) -> RobotSheet:
    robot, tests, steps = family[0], {}, dict[str, motion_tests.Step]()
    with rig_of(stage, robot, load, is_held=True) as rig:
        joints = list(joint_sheets(rig))
        tests["hold"], rest = motion_tests.hold(rig, joints)
        if "step" in wanted:
            tests["step"], steps = motion_tests.step(rig, joints, rest)
        if "range" in wanted:
            tests["range"] = motion_tests.range_of_motion(rig, joints, rest)
    if is_anchored(robot):
        reason = "Its base is fixed." if robot.built.is_fixed else "A joint outside the articulation holds it."
        tests["floor"] = TestResult(Verdict.SKIPPED, reason, {})
    elif "floor" in wanted:
        with rig_of(stage, robot, load, is_held=False) as rig:
            tests["floor"] = motion_tests.floor(rig)
    sheets = tuple(
        replace(joint, step=steps[joint.label].response) if joint.label in steps else joint for joint in joints
    )
    curves = {name: step.progress for name, step in steps.items()}
    return RobotSheet(
        tuple(robot.path for robot in family), robot.built.is_fixed, mass, rig.units, sheets, tests, curves
    )
