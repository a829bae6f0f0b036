"""Drives and joint axes: each rule with its fault, and without."""

import pytest
from faults import ELBOW, SHOULDER, edited, hinge
from hand_written import hinged, real
from rule_cases import ByHand, Fault, InUsd, Judged, Tried
from stage_editor import ROOT

from omni.ovstage_physics import check

pytestmark = pytest.mark.engine


def from_a_urdf(values):
    return check(edited(lambda e: e.set(ELBOW, urdf__limit__effort=35, **values)), 0, device="cpu").findings


CASES = [
    Tried("driven-joint-disabled", ["joint_switched_off"], is_confirmed=False),
    Judged("urdf-effort-ignored", from_a_urdf, faulty={}, healthy={"drive__maxForce": 40}),
    InUsd(
        "drive-without-gain",
        faulty=[
            Fault(SHOULDER, lambda e: e.set(SHOULDER, drive__stiffness=0)),
            Fault("/hinge", lambda e: hinge(e, "PhysicsDriveAPI:angular", drive__targetVelocity=9)),
        ],
        healthy={
            "a damped velocity drive": lambda e: hinge(
                e, "PhysicsDriveAPI:angular", drive__targetVelocity=9, drive__damping=1
            )
        },
    ),
    ByHand(
        "envelope-instance-unknown",
        lambda v: hinged(f"PhysxDrivePerformanceEnvelopeAPI:{v}"),
        faulty="transX",
        healthy="angular",
    ),
    ByHand(
        "joint-axis-keeps-newton-value",
        lambda v: hinged(
            "PhysxJointAxisAPI:angular", {"physxJointAxis:angular:armature": v, "newton:armature": real(3)}, ROOT
        ),
        faulty=0,
        healthy=1,
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)


def test_a_damped_door_that_rests_at_its_target_is_only_noted():
    def door(e):
        e.set(SHOULDER, "PhysicsJointStateAPI:angular", drive__stiffness=0, state__angular__physics__position=-30)

    found = check(edited(door), 0, select="drive-without-gain", device="cpu").findings
    assert [(one.severity, one.message.partition(" its target")[0]) for one in found] == [
        ("info", "Nothing holds the joint at")
    ]


@pytest.mark.parametrize(("is_enabled", "expected"), [(False, [ELBOW]), (True, [])])
def test_a_disabled_joint_that_mimics_another_is_reported_without_a_drive(is_enabled, expected):
    def follower(e):
        e.unapply(ELBOW, "PhysicsDriveAPI:angular")
        e.set(ELBOW, "PhysxMimicJointAPI:rotY", physxMimicJoint__rotY__referenceJoint=SHOULDER, jointEnabled=is_enabled)

    found = check(edited(follower), 0, select="driven-joint-disabled", device="cpu").findings
    assert [one.prim for one in found] == expected
