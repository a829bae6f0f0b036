"""Scenes and gravity: each rule with its fault, and without."""

import pytest
from hand_written import scene
from pxr import UsdGeom
from rule_cases import ByHand, Fault, InUsd
from stage_editor import BODY, COLLIDER

pytestmark = pytest.mark.engine


CASES = [
    InUsd(
        "gravity-unresolved",
        faulty=[Fault("/scene", lambda e: e.set("/scene", gravityMagnitude=-9.81), has_repair=True)],
        healthy={"a positive magnitude": lambda e: e.set("/scene", gravityMagnitude=9.81)},
    ),
    InUsd(
        "gravity-direction-zero",
        faulty=[Fault("/scene", lambda e: e.set("/scene", gravityDirection=(0, 0, 0)), has_repair=True)],
        healthy={"weightlessness": lambda e: e.set("/scene", gravityDirection=(0, 0, 0), gravityMagnitude=0)},
    ),
    ByHand("gravity-direction-zero", lambda v: scene({"physics:gravityDirection": (0, 0, v)}), faulty=0, healthy=-1),
    InUsd(
        "gravity-off-scale",
        faulty=[
            Fault("/scene", lambda e: UsdGeom.SetStageMetersPerUnit(e.stage, 0.01)),
            Fault("/scene", lambda e: e.set("/scene", gravityDirection=(0, 0, -9.81))),
        ],
        healthy={"the Moon": lambda e: e.set("/scene", gravityMagnitude=1.62)},
    ),
    InUsd(
        "scene-disabled",
        faulty=[Fault("/scene", lambda e: e.set("/scene", "PhysxSceneAPI", physxScene__updateType="Disabled"))],
        healthy={
            "a synchronous scene": lambda e: e.set("/scene", "PhysxSceneAPI", physxScene__updateType="Synchronous")
        },
    ),
    InUsd(
        "scene-passed-over",
        faulty=[Fault("/scene", lambda e: e.set("/scene", "NewtonSceneAPI", gravityMagnitude=3), has_repair=True)],
        healthy={"both APIs": lambda e: e.set("/scene", "NewtonSceneAPI", "PhysxSceneAPI", gravityMagnitude=3)},
    ),
    ByHand("scene-passed-over", lambda v: scene(apis=f"NewtonSceneAPI {v}"), faulty="", healthy="PhysxSceneAPI"),
    InUsd(
        "needs-gpu",
        faulty=[Fault("/it", lambda e: e.add("/it", "PhysxParticleSystem"))],
        healthy={"a rigid body": lambda e: e.add("/it", "Sphere", BODY, COLLIDER, at=(0, 9, 1))},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
