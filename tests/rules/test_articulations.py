"""Articulations: each rule with its fault, and without."""

from unittest.mock import patch

import pytest
from faults import ELBOW, SHOULDER, TYPES, checked, edited, loop, raw
from hand_written import cube, prim
from rule_cases import ByHand, Fault, InUsd, Judged
from stage_editor import ROOT

from omni.ovstage_physics import check
from omni.ovstage_physics.engine.physx import backend
from omni.ovstage_physics.engine.physx.inventory import read_inventory
from omni.ovstage_physics.model.readback import BuiltKind, BuiltObject

pytestmark = pytest.mark.engine


def with_a_loop(is_built):
    """The engine drops a joint that closes a loop. Here its inventory may list one, as its log says that it would."""
    listed = {"/arm/loop": BuiltObject(BuiltKind.JOINT)} if is_built else {}
    with patch.object(backend, "read_inventory", lambda *query: read_inventory(*query) | listed):
        return checked(edited(loop))


def root_on_the_base(is_bolted):
    def edit(e):
        e.unapply("/arm", ROOT)
        e.set("/arm/base", ROOT)
        e.set("/arm/mount", jointEnabled=is_bolted)

    return check(edited(edit), 0, device="cpu").findings


def d6(e, *locked):
    e.remove(ELBOW)
    e.add(ELBOW, "PhysicsJoint", body0="/arm/upper", body1="/arm/fore", localPos1=(-1, 0, 0))
    for axis in locked:
        bounds = {f"limit__{axis}__physics__low": 1, f"limit__{axis}__physics__high": -1}
        e.set(ELBOW, f"PhysicsLimitAPI:{axis}", **bounds)


def without_gains(e, *joints):
    for joint in joints:
        e.set(joint, drive__stiffness=0, drive__damping=0, drive__targetPosition=0)


def passive(e):
    without_gains(e, SHOULDER, ELBOW)
    for joint in (SHOULDER, ELBOW):
        e.unapply(joint, "PhysicsDriveAPI:angular")


def from_urdf(e):
    passive(e)
    raw(e, ELBOW, "urdf:limit:effort", TYPES.Float, 35)


CASES = [
    Judged("articulation-base-floats", root_on_the_base, faulty=True, healthy=False),
    InUsd(
        "articulation-axis-locked",
        faulty=[Fault(ELBOW, lambda e: d6(e, "transY", "transZ"))],
        healthy={"one that only turns": lambda e: d6(e, "transX", "transY", "transZ")},
    ),
    InUsd(
        "robot-without-drives",
        faulty=[Fault("/arm", lambda e: without_gains(e, SHOULDER, ELBOW)), Fault("/arm", from_urdf)],
        healthy={"a double pendulum": passive, "one passive joint": lambda e: without_gains(e, ELBOW)},
    ),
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
    Judged(
        "articulation-loop", with_a_loop, True, False, situation="A hinge joins an arm's last link back to its base."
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
