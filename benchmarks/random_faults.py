"""Faults that are drawn at random from the table of parameters, and whether one changes a run visibly."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from pxr import Usd

from omni.ovstage_physics import EngineError, Opinion, Trace, Verb, apply_repair
from omni.ovstage_physics.analysis.signals import excursion
from omni.ovstage_physics.contract.joints import BOUNDS, is_bound
from omni.ovstage_physics.diagnose.delivery import scenario_of
from omni.ovstage_physics.lint.contexts import PrimContext
from omni.ovstage_physics.lint.repairs import with_value
from omni.ovstage_physics.lint.wording import short
from omni.ovstage_physics.model.repair import Repair
from omni.ovstage_physics.model.scenario import Change, Scenario
from omni.ovstage_physics.populate.schemas import catalog
from omni.ovstage_physics.rollout.logs import opened
from omni.ovstage_physics.rollout.runner import Rollout, Runner
from omni.ovstage_physics.rules.causes.parameters import IDENTITY, columns_of, parameters_of
from omni.ovstage_physics.simulation.pipeline import Pipeline
from omni.ovstage_physics.usd.private_stage import private_stage

_OF_AN_AXIS = ("PhysicsDriveAPI", "PhysxJointAxisAPI", "PhysxDrivePerformanceEnvelopeAPI")
# What a user may apply to a prim of that type or API, and so which columns it can get.
APIS = {
    "PhysicsRigidBodyAPI": ["PhysxRigidBodyAPI", "PhysicsMassAPI"],
    "PhysicsCollisionAPI": ["PhysxCollisionAPI"],
    "PhysicsMaterialAPI": ["PhysxMaterialAPI"],
    "PhysicsArticulationRootAPI": ["PhysxArticulationAPI"],
    "PhysicsScene": ["PhysxSceneAPI"],
    "PhysicsRevoluteJoint": [f"{api}:angular" for api in _OF_AN_AXIS],
    "PhysicsPrismaticJoint": [f"{api}:linear" for api in _OF_AN_AXIS],
}
_MOST_COUNT = 255  # of iterations or steps. More only takes longer
DRAWS = 4  # for each parameter, until one shows
ANGLE, SHARE_OF_SIZE, SHARE_OF_TRAVEL, SECONDS = math.radians(15), 0.1, 0.2, 0.3


class Fault(NamedTuple):
    prim: str
    columns: tuple[str, ...]  # several where they are one quantity, as static and dynamic friction are
    value: Any
    repair: tuple[Opinion, ...]

    def __str__(self) -> str:
        return (
            f"{self.prim}.{self.columns[0]} = {np.round(self.value, 6) if isinstance(self.value, list) else self.value}"
        )


def visible_faults(stage: Usd.Stage, log: Path, random: Random) -> list[Fault]:
    """At most one for each parameter, so that those which break any run do not crowd out the rest."""
    groups, found = iter(_draws(stage, random)), []
    while True:
        with closing(Pipeline.load(private_stage(stage), "cpu", "resolved", False)) as pipeline, suppress(EngineError):
            runner, scenario = Runner(pipeline), replace(scenario_of(opened(log), pipeline)[0], with_contacts=False)
            shows = partial(_shows, runner, scenario, runner.rollout(scenario))
            for group in groups:  # after a fault that ends the engine, a new one goes on with the next group
                found += islice((one for one in group if shows(one.repair) and not shows(_apis_of(one))), 1)
            return found


def _shows(runner: Runner, scenario: Scenario, healthy: Rollout, repair: Repair) -> bool:
    size = max(mechanism.size for mechanism in healthy.model.mechanisms) / healthy.units.meters_per_unit
    return bool(repair) and differ(healthy.trace, runner.rollout(scenario.with_change(Change("", repair))).trace, size)


def _apis_of(fault: Fault) -> Repair:
    """Where applying the API is what changes the run, the value is not the fault."""
    return tuple(opinion for opinion in fault.repair if opinion.verb is not Verb.SET)


def differ(healthy: Trace, other: Trace, size: float) -> bool:
    """Whether, for a while, a body is far from where it should be, or a joint that does not spin is."""
    if len(other.times) != len(healthy.times) or not np.isfinite(other.positions).all():
        return True
    gaps = []
    for body in set(healthy.bodies) & set(other.bodies):
        own, its = (trace.positions[:, trace.bodies.index(body)] for trace in (healthy, other))
        allowed = max(SHARE_OF_SIZE * size, SHARE_OF_TRAVEL * np.linalg.norm(np.ptp(own, axis=0)))
        gaps.append(np.linalg.norm(own - its, axis=1) / allowed)
    for axis in (axis for axis in set(healthy.axis_names) & set(other.axis_names) if axis.is_angular):
        own, its = (trace.joint_positions[:, trace.axis_names.index(axis)] for trace in (healthy, other))
        gaps += [np.abs(own - its) / ANGLE] if np.ptp(own) < math.tau else []
    return any(excursion(gap, round(SECONDS / healthy.times[1])).size > 1 for gap in gaps)


def _draws(stage: Usd.Stage, random: Random) -> list[list[Fault]]:
    with_apis, holders = private_stage(stage), defaultdict(list)
    for prim in with_apis.Traverse():
        kinds = (prim.GetTypeName(), *prim.GetPrimTypeInfo().GetAppliedAPISchemas())
        apis = [api for kind in kinds for api in APIS.get(kind, ())]
        apply_repair(with_apis, tuple(Opinion(str(prim.GetPath()), Verb.APPLY, api) for api in apis))
    with closing(Pipeline.load(with_apis, "cpu", "resolved", False)) as pipeline:
        context = pipeline.diagnosis.stage_context()
        for prim in (context.prim(str(prim.GetPath())) for prim in with_apis.Traverse()):
            for column, default in _columns(prim) if prim.has_row else ():
                holders[short(column)].append((prim, column, default))
        return [
            list(filter(None, (_fault(*random.choice(holders[name]), random) for _ in range(DRAWS))))
            for name in sorted(holders)
        ]


def _columns(prim: PrimContext) -> Iterator[tuple[str, Any]]:
    """Less those that say what a thing is, such as a joint's frames: nothing in a run says what they should be."""
    unset = {f"physxMimicJoint:{axis}:{name}": 0.0 for axis in prim.instances("PhysxMimicJointAPI") for name in _MIMIC}
    for column, default in (unset | columns_of(prim)).items():
        if parameters_of(column) and short(column) not in IDENTITY:
            yield column, default


_MIMIC = ("naturalFrequency", "offset")


def _fault(prim: PrimContext, column: str, default: Any, random: Random) -> Fault | None:
    attribute, slot = prim.usd.GetAttribute(column), prim.slot(column)
    api = slot.group if slot and slot.component.is_api else ""
    declared = schema.properties.get(column) if api and (schema := catalog().api(api)) else None
    now = prim.parsed(column) if slot else attribute.Get() if attribute else None
    now = default if now is None else now
    tokens = (attribute.GetMetadata("allowedTokens") if attribute else None) or (
        declared.allowed_tokens if declared else ()
    )
    if (value := _wrong(now, tokens, random)) is None:
        return None
    usd_type = declared.usd_type if declared else str(attribute.GetTypeName()) if attribute else None
    along = next((one.along for one in parameters_of(column) if short(column) in one.along), [short(column)])
    columns = tuple(dict.fromkeys([column, *(f"{column.rpartition(':')[0]}:{name}" for name in along)]))
    usd_type = usd_type or {bool: "bool", int: "int", float: "float", str: "token", list: "float3"}[type(value)]
    repair = [Opinion(prim.path, Verb.APPLY, api)] if api else []
    repair += (opinion for one in columns for opinion in with_value(prim, one, value, usd_type))
    if column in BOUNDS and not is_bound(now):  # then the limit has one bound only, and either mends that
        columns = (column, *(one for one in BOUNDS if one != column))
    return Fault(prim.path, columns, value, tuple(repair))


def _wrong(now: Any, tokens: Any, random: Random) -> Any:
    """A number is 10 to 300 times off. One that is 0 or unlimited becomes anything from 0.01 to 1,000."""
    factor = 10 ** (random.choice((-1, 1)) * random.uniform(1, 2.5))
    if isinstance(now, bool):
        return not now
    if isinstance(now, str):
        return random.choice([token for token in tokens if token != now] or [None])
    if isinstance(now, int):
        return min(max(1, round(now * factor)), max(_MOST_COUNT, 4 * now)) if now else random.randint(1, 7)
    if isinstance(now, float):
        return float(f"{now * factor if 0 < abs(now) < 1e9 else 10 ** random.uniform(-2, 3):.3g}")
    if isinstance(now, list) and len(now) == 3:
        is_set = 0 < np.abs(now).max() < 1e9
        return [one * factor if is_set else 10 ** random.uniform(-2, 0.5) for one in now]
    return None
