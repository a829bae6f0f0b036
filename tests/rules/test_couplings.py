"""Mimic joints, tendons and gears: each rule with its fault, and without."""

import pytest
import stage_editor
from faults import ELBOW, SHOULDER, hinge, limited_mimic, mimic
from hand_written import prim
from rule_cases import ByHand, Fault, InUsd

pytestmark = pytest.mark.engine


CASES = [
    InUsd(
        "mimic-not-built",
        faulty=[
            Fault(ELBOW, mimic),
            Fault("/hinge", lambda e: (hinge(e), mimic(e, path="/hinge"))),
            Fault(SHOULDER, lambda e: mimic(e, "rotX", SHOULDER, ELBOW)),
        ],
        healthy={"a mimic joint": lambda e: limited_mimic(e, "rotX")},
    ),
    InUsd(
        "tendon-not-built",
        faulty=[Fault("/hinge", lambda e: hinge(e, "PhysxTendonAxisRootAPI:t"))],
        healthy={"tendons": lambda e: (e.remove("/arm"), stage_editor.articulations(e))},
    ),
    ByHand(
        "coupling-ratio-absent",
        lambda v: {"/it": prim("PhysxPhysicsGearJoint", "", v)},
        faulty={},
        healthy={"physics:gearRatio": 1},
    ),
    ByHand(
        "coupling-frames-ignored",
        lambda v: {"/it": prim("PhysxPhysicsGearJoint", "", {"physics:localPos0": (v, 0, 0)})},
        faulty=1,
        healthy=0,
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
