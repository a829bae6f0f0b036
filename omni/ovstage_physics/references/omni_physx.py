"""Isaac Sim's own engine, which parses USD itself. The wheel of ovphysx 0.4.13 still holds it."""

import math
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Usd

from ..contract.joint_columns import TURNS
from ..contract.omni_physx import EXTERNAL_FORCES, UNAUTHORED_EXTERNAL_FORCES, Divergence, divergences, rate_of
from ..contract.scene import DEFAULT_RATE
from ..lint.contexts import PrimContext, StageContext
from ..lint.repairs import applied, assigned, cleared, with_value
from ..lint.rule import Hit
from ..lint.wording import listed
from ..model import names
from ..model.cache_folder import cache_folder
from ..model.changeset import Quantity
from ..model.command_log import Channel, CommandLog
from ..model.control import AxisName
from ..model.errors import EngineError, InputError
from ..model.finding import AtFault, Finding
from ..model.paths import ROOT, name_of
from ..model.progress import reported
from ..model.repair import Opinion, Repair, Verb
from ..model.scenario import Scenario
from ..model.units import Units
from ..rollout.runner import NUDGE_DEGREES, NUDGE_METRES
from ..rules import RULES
from ..simulation.robot_layout import Robot
from ..usd.fixes import apply_repair
from ..usd.open_stage import usd_diagnostics
from ..workers.child import Child
from ..workers.install import Installation
from ..workers.interpreter import Worker
from ..workers.messages import BadMessageError, receive, send
from .motion import Motion, Tolerance, stride_for
from .reference import Bench, Difference, without
from .simulators import Staging
from .values import BuiltValues, value_differences

WHEEL = "ovphysx==0.4.13"
_SHORT_NAME = "omni.physx"
_TENSORS = {
    Quantity.STIFFNESS: "STIFFNESS",
    Quantity.DAMPING: "DAMPING",
    Quantity.MAX_FORCE: "MAX_FORCE",
    Quantity.TARGET_POSITION: "POSITION_TARGET",
    Quantity.TARGET_VELOCITY: "VELOCITY_TARGET",
    Quantity.APPLIED_EFFORT: "ACTUATION_FORCE",
}
_NOT_RIGID = re.compile("DeformableBody|ParticleSystem|CharacterController")
_NO_SPEED_LIMIT = 1e4  # rad/s, or units of length a second


def packages_folder() -> Path:
    return cache_folder() / f"omni.physx-110.0-python{sys.version_info.major}.{sys.version_info.minor}"


def installed(*, may_install: bool) -> Path:
    """The folder with its packages."""
    if (folder := packages_folder()).is_dir():
        return folder
    if not may_install:
        raise InputError(
            "omni.physx is not installed. `ovstage-physics compare FILE --with omni.physx --install` downloads it "
            f"once, to {folder}, where it takes 600 MB."
        )
    installation = Installation(None, folder, (WHEEL, "numpy"))
    with reported("Installing omni.physx"), ExitStack() as exits:
        exits.callback(installation.cancel)
        installation.run()
    return folder


class OmniPhysx:
    name = "omni.physx 110.0 (of Isaac Sim 6.0, from ovphysx 0.4.13)"
    tolerance = Tolerance(0.002, math.radians(1))
    reads_usd = True

    def __init__(self, folder: Path, python: str | None = None) -> None:
        """`python` is for a host whose own executable is not a Python."""
        self._folder, self._python, self._built = folder, python, BuiltValues({}, {})

    def start(self, bench: Bench) -> tuple[Scenario, list[Finding]]:
        stage = bench.read(Scenario())[0]
        animated = bench.runner.pipeline.synchroniser.population.animated
        left_out = {
            "Deformables, particles and character controllers are not compared.": [
                path
                for path in stage.rows
                if _NOT_RIGID.search(" ".join((stage.rows[path].type_name, *stage.rows[path].schemas)))
            ],
            "The instances of a point instancer are not compared.": stage.rows.of_type(names.POINT_INSTANCER),
            "omni.physx is not given its animation.": [path for path in animated if not stage.graph.is_joint(path)],
        }
        hits = (
            Hit(text, prims=tuple(sorted(prims)), fix="Nothing to do.") for text, prims in left_out.items() if prims
        )
        return Scenario(), list(map(RULES["not-compared"].finding, hits))

    def motion(self, bench: Bench, staging: Staging, *, is_nudged: bool = False) -> Motion:
        scenario, pipeline = staging.scenario, bench.runner.pipeline
        stage, model = bench.read(scenario)
        rates = (rate_of(stage.prim(path)) for path in stage.rows.of_type(names.SCENE))
        units, dt = stage.units, 1 / max(rates, default=DEFAULT_RATE)
        axes = [axis.name for mechanism in model.mechanisms for joint in mechanism.joints for axis in joint.axes]
        bodies = [path for path in _body_paths(stage) if not stage.prim(path).parsed("physics:kinematicEnabled")]
        steps, log = math.ceil(scenario.seconds / dt - 1e-6), scenario.commands
        assert isinstance(log, CommandLog)
        length = NUDGE_METRES / units.meters_per_unit
        loose = [
            mechanism.name
            for mechanism in model.mechanisms
            if not any(joint.is_articulated for joint in mechanism.joints)
        ]
        request = {
            "bodies": bodies,
            "robots": list(_robots(pipeline.robots.robots(pipeline.engine), axes)),
            "dt": dt,
            "stride": (stride := stride_for(steps, len(bodies))),
            "rows": log.times.searchsorted((np.arange(steps) + 0.01) * dt, "right") - 1,
            "commands": dict(_commands(log, axes, units)),
            "nudge": is_nudged
            and ([math.radians(NUDGE_DEGREES) if axis.is_angular else length for axis in axes], length, loose),
        }
        with tempfile.TemporaryDirectory(prefix="ovstage-physics-") as folder, usd_diagnostics():
            # Flattened, it names no other layer, so Omniverse's resolver has nothing to fetch.
            copy = Usd.Stage.Open(pipeline.stage.Flatten(addSourceFileComment=False))
            apply_repair(copy, _named(stage, axes))
            copy.GetRootLayer().Export(file := f"{folder}/stage.usdc")
            reply = self._run(request | {"file": file})
        self._built = _built_values(reply, axes, units)
        poses = reply["poses"].astype(float)
        times = np.arange(len(poses)) * dt * stride
        theirs = Motion(times, tuple(reply["bodies"]), poses[..., :3] * units.meters_per_unit, poses[..., 3:])
        return _with_our_bodies(theirs, Motion.of(bench.rollout(replace(scenario, seconds=0.0))), set(bodies))

    def differences(self, bench: Bench, scenario: Scenario) -> list[Difference]:
        found = [
            Difference.of(finding)
            for finding in bench.audit(scenario)
            if finding.repair and finding.at_fault is AtFault.ENGINE
        ]
        found += map(_as_ovphysx_only, _defaults(bench.read(without(found, scenario))[0]))
        stage, model = bench.read(without(found, scenario))
        return [*found, *map(_as_ovphysx_only, value_differences(stage, model, self._built, _SHORT_NAME))]

    def caveat(self, staging: Staging) -> str:
        log = staging.scenario.commands
        commanded = {channel.axis for channel in log.commands} if isinstance(log, CommandLog) else set()
        lost = sorted({name_of(axis.joint) for axis in commanded - self._built.axes.keys()})
        return f"omni.physx has {listed(lost)} in no articulation, and so took no commands there." if lost else ""

    def _run(self, request: dict[str, Any]) -> Any:
        child = Child("references.omni_physx_worker", Worker(self._python, str(self._folder)))
        try:
            send(child.requests, request)
            return receive(child.replies)
        except (EOFError, BadMessageError, BrokenPipeError):
            death, lines = child.cause_of_death(), "\n".join(child.last_lines(3))
            raise EngineError(
                f"omni.physx {death}. If it does on every stage, delete {self._folder}, and pass --install.\n{lines}"
            ) from None
        finally:
            child.end(0)


def _as_ovphysx_only(difference: Difference) -> Difference:
    return replace(difference, finding=replace(difference.finding, is_ovphysx_only=True))


def _body_paths(stage: StageContext) -> list[str]:
    prims = map(stage.prim, stage.rows.with_schema(names.RIGID_BODY))
    return sorted(prim.path for prim in prims if prim.usd and not prim.usd.IsInPrototype())


def _robots(robots: Sequence[Robot], axes: list[AxisName]) -> Iterator[Any]:
    """For each: the paths under which omni.physx may have it, and its axes in order, by their names and places."""
    place = {axis: index for index, axis in enumerate(axes)}
    for robot in robots:
        yield list(robot.built.links[:3]), [(_name_of(axis), place[axis]) for axis in robot.axes if axis in place]


def _name_of(axis: AxisName) -> str:
    return name_of(axis.joint) + (f"_{axis.instance}" if axis.instance in TURNS else "")


def _named(stage: StageContext, axes: Sequence[AxisName]) -> Iterator[Opinion]:
    """It names the axes of a D6 joint by these attributes, which an importer may have authored."""
    for axis in (axis for axis in axes if axis.instance in TURNS):
        yield from with_value(stage.prim(axis.joint), f"mjcf:{axis.instance}:name", _name_of(axis), "token")


def _commands(log: CommandLog, axes: list[AxisName], units: Units) -> Iterator[tuple[str, Any]]:
    for quantity in {channel.quantity for channel in log.commands}:
        columns = (log.held(Channel(axis, quantity)) / units.si_factor(quantity, axis.is_angular, 1.0) for axis in axes)
        yield _TENSORS[quantity], np.column_stack(list(columns))


def _built_values(reply: dict[str, Any], axes: list[AxisName], units: Units) -> BuiltValues:
    metres, kilograms, bodies = units.meters_per_unit, units.kilograms_per_unit, {}
    for path, mass, centre, inertia in zip(reply["bodies"], *reply["of_bodies"].values(), strict=True):
        bodies[path] = {
            "mass": float(mass.item() * kilograms),
            "centre": centre[:3].astype(float) * metres,
            "inertia": inertia.reshape(3, 3).astype(float) * kilograms * metres**2,
        }
    return BuiltValues(
        bodies, {axes[at]: _axis_values(values, axes[at], units) for at, values in reply["of_axes"].items()}
    )


def _axis_values(read: dict[str, Any], axis: AxisName, units: Units) -> dict[str, Any]:
    def in_si(value: float, quantity: Quantity, most: float = 1e30) -> float:
        return value * units.si_factor(quantity, axis.is_angular, 1.0) if abs(value) < most else value * math.inf

    static, dynamic, viscous = read["FRICTION_PROPERTIES"]
    values = {
        "limits": tuple(in_si(end, Quantity.JOINT_POSITION) for end in read["LIMIT"]),
        "stiffness": in_si(read["STIFFNESS"], Quantity.STIFFNESS),
        "damping": in_si(read["DAMPING"], Quantity.DAMPING),
        "speed_limit": in_si(read["MAX_VELOCITY"], Quantity.JOINT_VELOCITY, _NO_SPEED_LIMIT),
        "armature": in_si(read["ARMATURE"], Quantity.ARMATURE),
        "friction": in_si(max(static, dynamic), Quantity.EFFORT),
        "viscous_friction": in_si(viscous, Quantity.DAMPING),
    }
    has_gains = values["stiffness"] or values["damping"]
    return values | ({"effort_limit": in_si(read["MAX_FORCE"], Quantity.EFFORT)} if has_gains else {})


def _with_our_bodies(theirs: Motion, ours: Motion, wanted: set[str]) -> Motion:
    """A body that only we build stays where it is on their side."""
    extra = [column for column, body in enumerate(ours.bodies) if body in wanted and body not in theirs.bodies]
    still = (np.repeat(values[:1, extra], len(theirs.times), axis=0) for values in ours[2:])
    joined = (np.concatenate(pair, axis=1) for pair in zip(theirs[2:], still, strict=True))
    return Motion(theirs.times, (*theirs.bodies, *(ours.bodies[column] for column in extra)), *joined)


def _defaults(stage: StageContext) -> Iterator[Difference]:
    """The measured divergences, one for each column. A stage with no scene is given one."""
    found: dict[str, list[tuple[PrimContext, Divergence]]] = {}
    paths = sorted(path for kind in (names.SCENE, *names.JOINT_TYPES) for path in stage.rows.of_type(kind))
    if not stage.rows.of_type(names.SCENE):
        found[EXTERNAL_FORCES] = [(stage.prim("/PhysicsScene"), UNAUTHORED_EXTERNAL_FORCES)]
    for prim in (prim for prim in map(stage.prim, paths) if prim.usd):
        for divergence in divergences(prim):
            found.setdefault(divergence.column, []).append((prim, divergence))
    for column, own in found.items():
        repair = tuple(opinion for prim, divergence in own for opinion in _as_theirs(prim, divergence))
        prims, (_, _, theirs, text) = tuple(prim.path if prim.has_row else ROOT for prim, _ in own), own[0][1]
        fix = f"Clear {column}." if theirs is None else f"Author {column} as {str(theirs).lower()}."
        hit = Hit(f"{text[0].upper()}{text[1:]}.", column, prims=prims, repair=repair, fix=fix)
        change = f"it at {str(theirs).lower()}" if theirs is not None else "it cleared"
        yield Difference.of(RULES["read-differently"].finding(hit), change)


def _as_theirs(prim: PrimContext, divergence: Divergence) -> Repair:
    column, _, theirs, _ = divergence
    if theirs is None:
        return cleared(prim, column)
    made = () if prim.has_row else (Opinion(prim.path, Verb.DEFINE, names.SCENE),)
    value = assigned(prim.path, column, theirs, "bool" if isinstance(theirs, bool) else "uint")
    return (*made, *applied(prim, names.PHYSX_SCENE, column), value)
