"""Articulations: each rule with its fault, and without."""

import pytest
from hand_written import cube, prim
from rule_cases import ByHand, Fault, InUsd
from stage_editor import ROOT

pytestmark = pytest.mark.engine


def loop(e, **values):
    ends = {"body0": "/arm/base", "body1": "/arm/fore", "localPos0": (2, 0, 0)}
    e.add("/arm/loop", "PhysicsRevoluteJoint", axis="Y", **ends, **values)


CASES = [
    InUsd(
        "articulation-not-built",
        faulty=[Fault("/it", lambda e: e.add("/it", "Scope", ROOT))],
        healthy={
            "a disabled root": lambda e: e.add(
                "/it", "Scope", ROOT, "PhysxArticulationAPI", physxArticulation__articulationEnabled=False
            )
        },
    ),
    InUsd(
        "articulation-link-kinematic",
        faulty=[Fault("/arm/base", lambda e: e.set("/arm/base", kinematicEnabled=True))],
        healthy={"a kinematic body on its own": lambda e: e.set("/box", kinematicEnabled=True)},
    ),
    InUsd(
        "articulation-loop",
        faulty=[Fault("/arm/loop", loop)],
        healthy={"an excluded joint": lambda e: loop(e, excludeFromArticulation=True)},
    ),
    ByHand(
        "articulation-root-nested",
        lambda v: {"/up": prim("Xform", v), "/up/it": cube(apis=ROOT)},
        faulty=ROOT,
        healthy="",
    ),
    ByHand(
        "articulation-stabilization-default",
        lambda v: {"/it": cube(apis="PhysicsArticulationRootAPI PhysxArticulationAPI", columns=v)},
        faulty={},
        healthy={"physxArticulation:stabilizationThreshold": 1e-3},
    ),
    ByHand(
        "articulation-sleep-unscaled",
        lambda v: {"/it": cube(apis="PhysicsArticulationRootAPI PhysxArticulationAPI", columns=v)},
        faulty={},
        healthy={"physxArticulation:sleepThreshold": 5e-5},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
