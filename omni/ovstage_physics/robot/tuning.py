"""`tune`: gains for the joints that need them, each kept only if it makes nothing worse."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from pxr import Usd

from ..contract.joint_columns import DRIVE
from ..diagnose.examination import Examination
from ..diagnose.side_effects import ChangeTrials, harmful_among
from ..files.writer import Destination
from ..lint import mjcf
from ..lint.contexts import Intent, PrimContext, StageContext
from ..lint.repairs import editable, with_value
from ..lint.wording import number
from ..model.data_sheet import JointSheet, RobotSheet, Verdict
from ..model.finding import Mark, Severity
from ..model.options import RobotTest
from ..model.progress import reported
from ..model.repair import Repair
from ..simulation.robot_layout import Robot
from ..usd.fixes import apply_repair
from ..usd.open_stage import open_stage
from ..usd.overlay import layer_kind, layer_over, save_over
from ..usd.private_stage import private_stage
from . import gains
from .rig import Loader
from .survey import Survey, robot_sheets, survey

FORMAT_VERSION = 1
_MARK = "ovstagePhysicsGains"
_GAINS = (":stiffness", ":damping")
GAINS_LAYER = layer_kind("layer of gains", _MARK)


class Remark(NamedTuple):
    joint: str
    text: str


@dataclass(frozen=True, slots=True)
class Tuning:
    before: list[RobotSheet]
    after: Survey  # of the layer, as read back from its file
    tuned: list[str]  # the joints
    remarks: list[Remark]


class _Candidate(NamedTuple):
    """New gains for one axis of a robot and of its clones."""

    robot: str
    joint: str
    name: str
    repair: Repair


def tune(stage: Usd.Stage, out: Destination, load: Loader, frequency: float | None, damping_ratio: float) -> Tuning:
    """Writes the gains as a layer over the stage, which is only read, and tests the robots without it and with it."""
    own_families, before = robot_sheets(stage, load)
    with closing(load(private_stage(stage))) as pipeline:
        context, mode, isolated = pipeline.diagnosis.stage_context(), pipeline.mode, pipeline.engine.is_isolated
        given = tuple(opinion for joint in _joints(context) for opinion in _from_the_source(joint))
        # A bolted base that floats can lock a joint or shake it, and that is no fault of the gains.
        floating = (finding for finding in pipeline.diagnosis.findings(0.0) if finding.id == "articulation-base-floats")
        bolts = tuple(opinion for finding in floating for opinion in finding.repair)
    base = _with(stage, (*given, *bolts))
    families, sheets = robot_sheets(base, load) if given or bolts else (own_families, before)
    remarks: list[Remark] = []
    with closing(ChangeTrials(base, mode, isolated)) as trials:
        candidates = list(_candidates(families, sheets, trials.stage_context(), frequency, damping_ratio, remarks))
        chosen = _Choice(base, load, sheets, trials).among(candidates, remarks, is_asked=bool(frequency))

    opinions = (*given, *_joined(chosen))
    layer = layer_over(stage, _MARK, FORMAT_VERSION)
    apply_repair(Usd.Stage.Open(layer), opinions)
    save_over(layer, stage, out)
    tuned = list(dict.fromkeys(opinion.prim for opinion in opinions if opinion.name.startswith("drive:")))
    return Tuning(before, survey(open_stage(out.location), load), tuned, list(dict.fromkeys(remarks)))


def _joints(stage: StageContext) -> Iterator[PrimContext]:
    return map(stage.prim, dict.fromkeys(joint for robot in stage.engine.robots() for joint in robot.axes))


def _from_the_source(joint: PrimContext) -> Repair:
    """The servo and the effort limit that its MJCF or URDF gives. They are the robot's own, so they are not tried."""
    if not mjcf.has_gain(joint):
        return mjcf.conversion(joint) if any(not actuator.is_motor for actuator in mjcf.actuators_of(joint)) else ()
    column, limit = f"drive:{mjcf.instance_of(joint)}:physics:maxForce", mjcf.effort_limit(joint)
    is_unlimited = joint.parsed(column) > 1e30 and not mjcf.is_mere_spring(joint)
    return with_value(joint, column, limit) if limit and is_unlimited else ()


def _candidates(
    families: Sequence[list[Robot]],
    sheets: Sequence[RobotSheet],
    stage: StageContext,
    frequency: float | None,
    damping_ratio: float,
    remarks: list[Remark],
) -> Iterator[_Candidate]:
    for family, sheet in zip(families, sheets, strict=True):
        for joint in sheet.joints:
            if reason := gains.why_left(joint, family[0]):
                remarks.append(Remark(joint.joint, f"It is left as it is: {reason}."))
                continue
            repair: Repair = ()
            for robot in family:
                prim = stage.prim(_counterpart(joint, family[0], robot))
                limit = _effort_limit(prim, joint)
                stiffness = gains.stiffness_for(joint, sheet, family[0], frequency, limit)
                aims = not joint.stiffness or mjcf.is_mere_spring(prim)  # its target has meant no pose so far
                repair += editable(prim, *gains.drive(prim.path, joint, stiffness, damping_ratio, limit, aims=aims))
                if robot is family[0] and (needed := abs(joint.gravity_effort)) > limit:
                    text = (
                        f"Its effort limit of {number(limit)} is kept, and is too low: gravity needs {number(needed)}."
                    )
                    remarks.append(Remark(joint.joint, text))
            if (
                not (joint.stiffness and abs(joint.gravity_effort) > joint.effort_limit) or frequency
            ):  # no gain helps there
                yield _Candidate(sheet.paths[0], joint.joint, joint.label, repair)


def _counterpart(joint: JointSheet, first: Robot, clone: Robot) -> str:
    return f"{clone.scope.rstrip('/')}/{first.within(joint.joint)}"


def _effort_limit(prim: PrimContext, joint: JointSheet) -> float:
    own = joint.effort_limit if joint.instance in prim.instances(DRIVE) else math.inf
    return own if own < math.inf else mjcf.effort_limit(prim) or math.inf


class _Choice:
    """Which candidates to write."""

    def __init__(self, stage: Usd.Stage, load: Loader, sheets: Sequence[RobotSheet], trials: ChangeTrials) -> None:
        self._stage, self._load, self._trials = stage, load, trials
        self._before = _by_robot(sheets)
        # For each set of candidates: the tests that were run with it, and their results.
        self._sheets = {frozenset[_Candidate](): (frozenset[str](RobotTest), self._before)}
        self._faults = self._faults_with(())

    @reported("Testing the new gains")
    def among(self, candidates: Sequence[_Candidate], remarks: list[Remark], *, is_asked: bool) -> list[_Candidate]:
        wanted = list(candidates) if is_asked else self._needed(candidates)
        harms = harmful_among(wanted, self._harm_of)
        for candidate in candidates:
            if candidate in harms:
                remarks.append(
                    Remark(
                        candidate.joint,
                        f"It is left as it is: new gains were tried, with this result {harms[candidate]}",
                    )
                )
            elif candidate not in wanted:
                remarks.append(Remark(candidate.joint, "It is left as it is: its gains pass."))
        return [candidate for candidate in wanted if candidate not in harms]

    def _needed(self, candidates: Sequence[_Candidate]) -> list[_Candidate]:
        """A joint that now holds passes its load on, so the tests are run again until no other joint fails."""
        needed = [candidate for candidate in candidates if _fails(candidate, self._before)]
        if len(needed) < len(candidates):
            blamed = self._blamed()
            needed += [candidate for candidate in candidates if candidate.joint in blamed and candidate not in needed]
        while more := [
            candidate for candidate in candidates if candidate not in needed and _fails(candidate, self._tested(needed))
        ]:
            needed += more
        for robot in dict.fromkeys(candidate.robot for candidate in candidates):
            whole = [*needed, *(other for other in candidates if other.robot == robot and other not in needed)]
            if whole != needed and self._tested(needed, ["floor"])[robot].tests["floor"].verdict is Verdict.FAIL:
                needed = (
                    whole if self._tested(whole, ["floor"])[robot].tests["floor"].verdict is Verdict.PASS else needed
                )
        return needed

    def _blamed(self) -> set[str]:
        """The joints whose gains a check finds fault with."""
        findings = Examination(intent=Intent.SIMULATION, loader=self._load).of(self._stage).findings
        faults = (finding for finding in findings if finding.severity is not Severity.INFO)
        return {prim for fault in faults if (fault.column or "").endswith(_GAINS) for prim in fault.prims}

    def _tested(self, tried: Sequence[_Candidate], tests: Collection[str] = tuple(RobotTest)) -> dict[str, RobotSheet]:
        """With the results of those tests at least."""
        key = frozenset(tried)
        if key not in self._sheets or not self._sheets[key][0].issuperset(tests):
            sheets = robot_sheets(_with(self._stage, _joined(tried)), self._load, tests)[1]
            self._sheets[key] = frozenset(tests), _by_robot(sheets)
        return self._sheets[key][1]

    def _harm_of(self, tried: Sequence[_Candidate]) -> str | None:
        if harm := self._trials.harm_of(_joined(tried)):
            return harm
        faults = self._faults_with(_joined(tried))
        if new := next((mark for mark in faults if mark not in self._faults), None):
            return f"at {new[2]}: {faults[new]}"
        results = (result for sheet in self._before.values() for result in sheet.tests.items())
        passed = {name for name, result in results if result.verdict is Verdict.PASS}  # only these can get worse
        for robot, sheet in self._tested(tried, passed).items() if passed else ():
            limp = {joint.label for joint in self._before[robot].joints if not joint.stiffness}
            for name, result in sheet.tests.items():
                was_tested = name == "hold" or not result.failing or not limp.issuperset(result.failing)
                if was_tested and (self._before[robot].tests[name].verdict, result.verdict) == (
                    Verdict.PASS,
                    Verdict.FAIL,
                ):
                    return f"in the test {name}: {result.account}"
        return None

    def _faults_with(self, repair: Repair) -> dict[Mark, str]:
        faults = (finding for finding in self._trials.findings_with(repair) if finding.severity is not Severity.INFO)
        return {mark: finding.message for finding in faults for mark in finding.marks}


def _fails(candidate: _Candidate, sheets: dict[str, RobotSheet]) -> bool:
    sheet = sheets[candidate.robot]
    is_limp = any(joint.label == candidate.name and not joint.stiffness for joint in sheet.joints)
    failed = (test for name, test in sheet.tests.items() if test.verdict is Verdict.FAIL and name != "floor")
    return is_limp or any(candidate.name in test.failing or not test.failing for test in failed)


def _by_robot(sheets: Sequence[RobotSheet]) -> dict[str, RobotSheet]:
    return {path: sheet for sheet in sheets for path in sheet.paths}


def _joined(candidates: Sequence[_Candidate]) -> Repair:
    return tuple(opinion for candidate in candidates for opinion in candidate.repair)


def _with(stage: Usd.Stage, repair: Repair) -> Usd.Stage:
    apply_repair(changed := private_stage(stage), repair)
    return changed
