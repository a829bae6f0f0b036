"""Drives that an experiment finds at fault."""

import pytest
import stages
from faults import checked
from pxr import Sdf, Usd
from rule_cases import AtWork, Tried
from stage_editor import Editor
from tasks import drawer, pick_and_place

pytestmark = pytest.mark.engine


def short_runner(shop, motion):
    shop.set("/cabinet/runner", "physics:upperLimit", 0.05)


def soft_mimic(shop, motion):
    shop.set("/gantry/right_jaw", "physxMimicJoint:rotX:naturalFrequency", 5.0)
    shop.set("/gantry/right_jaw", "physxMimicJoint:rotX:dampingRatio", 0.1)


CASES = [
    AtWork("limit-in-the-way", drawer, short_runner, "/cabinet/runner", "physics:upperLimit"),
    AtWork("mimic-too-soft", pick_and_place, soft_mimic, "/gantry/right_jaw", "physxMimicJoint:rotX:naturalFrequency"),
    Tried("drive-too-weak", ["effort_too_low", "grip_too_weak"]),
    Tried("drive-too-soft", ["gains_converted_twice", "one_limp_joint"]),
    Tried("drive-underdamped", ["no_damping"]),
    Tried("drive-overdamped", ["damping_too_high"]),
    Tried("drive-too-stiff", ["enormous_stiffness", "grip_without_a_cap"]),
    Tried("drive-too-strong", ["wheelie"]),
    Tried("grip-not-closed", ["jaw_pushed_the_wrong_way"]),
    Tried("drives-fight", ["follower_has_a_drive"]),
    Tried("wheels-opposed", ["one_side_mirrored"]),
    Tried("drive-target-jolts", ["targets_far_from_the_pose"]),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)


def test_a_cap_that_is_thousands_of_times_too_low_is_named_where_gravity_gives_no_hint():
    editor = Editor(Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(stages.EXAMPLE))))
    editor.set("/World/arm/shoulder", drive__maxForce=0.001)
    assert [(one.id, one.prim) for one in checked(editor.stage, 60)] == [("drive-too-weak", "/World/arm/shoulder")]
