"""Drives that an experiment finds at fault. The healthy scenes are in tests/experiments."""

import pytest
import stages
from faults import checked
from pxr import Sdf, Usd
from rule_cases import Tried
from stage_editor import Editor

pytestmark = pytest.mark.engine

CASES = [
    Tried("drive-too-weak", ["effort_too_low", "grip_too_weak"]),
    Tried("drive-too-soft", ["gains_converted_twice", "one_limp_joint"]),
    Tried("drive-underdamped", ["no_damping"]),
    Tried("drive-overdamped", ["damping_too_high"]),
    Tried("drive-too-stiff", ["enormous_stiffness"]),
    Tried("drive-too-strong", ["wheelie", "grip_without_a_cap"]),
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
