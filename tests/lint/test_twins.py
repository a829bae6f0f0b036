"""Findings that spare clones are those that are found one prim at a time."""

from unittest.mock import patch

import pytest
import stage_editor
import stages
from stage_editor import BODY

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.lint import ledger
from omni.ovstage_physics.lint.ledger import Ledger
from omni.ovstage_physics.rules import RULES

pytestmark = pytest.mark.engine

ONE = "/envs/env5"


def assert_both_ways_agree(stage):
    """Returns the share of the rules' calls that is left."""

    def gathered():
        with patch.object(Ledger, "_raise_on", autospec=True, side_effect=Ledger._raise_on) as raise_on:
            found = Ledger(RULES).gather(simulation._pipeline.diagnosis.stage_context())
        calls = sum(len(call.args[2]) for call in raise_on.call_args_list)
        return [(one, one.repair, one.proposal, set(one.affected)) for one in found], calls

    with Simulation(stage, "cpu") as simulation:
        sparing, fewer = gathered()
        with patch.object(ledger, "twins_of", lambda _: ()):
            in_full, calls = gathered()
    assert sparing == in_full
    return fewer / calls


def fleet():
    """Each robot has a few faults, and hangs from the world by a joint that suits only the first."""
    e = stage_editor.Editor(stages.in_memory(stages.FLOOR))
    e.stage.CreateClassPrim("/Robot")
    stage_editor.arm(e, "/Robot/arm", 0)
    e.set("/Robot/arm/elbow", lowerLimit=-1.57, upperLimit=1.57)
    e.add("/Robot/arm/fore/skin", "Cube", size=0.02)
    e.add("/Robot/ball", "Sphere", BODY, stage_editor.COLLIDER, radius=0.1, at=(0, 2, 1))
    e.add("/Robot/cord", "PhysicsFixedJoint", body1="/Robot/ball", localPos0=(0, 2, 1))
    for index in range(16):
        e.add(f"/envs/env{index}", "Xform", at=(0, 9 * index, 0)).GetReferences().AddInternalReference("/Robot")
    return e


def in_two_groups(e):
    e.add("/one", "PhysicsCollisionGroup", collection__colliders__includes=ONE, filteredGroups="/one")
    e.add("/two", "PhysicsCollisionGroup", collection__colliders__includes=f"{ONE}/ball")


OVERRIDES = {
    "a mass inside one": lambda e: e.set(f"{ONE}/arm/fore", mass=1e6),
    "a misspelling inside one": lambda e: e.set(f"{ONE}/arm/fore", physics__mas=1),
    "one is stretched": lambda e: e.set(ONE, scale=(1, 3, 1)),
    "one is tiny": lambda e: e.set(ONE, scale=(0.01, 0.01, 0.01)),
    "one is turned": lambda e: e.set(ONE, turn=(0, 90, 0)),
    "one is back at the origin": lambda e: e.set(ONE, at=(0, 0, 0)),
    "one is invisible": lambda e: e.set(ONE, visibility="invisible"),
    "one is a body": lambda e: e.set(ONE, BODY),
    "one is an instance": lambda e: e.stage.GetPrimAtPath(ONE).SetInstanceable(True),
    "one has no place": lambda e: e.set(ONE, at=(float("nan"), 0, 0)),
    "one is in two groups": in_two_groups,
    "a joint reaches into one": lambda e: e.add("/loop", "PhysicsRevoluteJoint", body1=f"{ONE}/ball"),
    "all are under a body": lambda e: e.set("/envs", BODY),
}


def test_most_rules_are_spared():
    assert assert_both_ways_agree(fleet().stage) < 0.5


@pytest.mark.parametrize("name", OVERRIDES)
def test_clones_with_an_override(name):
    OVERRIDES[name](editor := fleet())
    assert_both_ways_agree(editor.stage)


def test_an_edit_to_a_clone_that_was_spared_is_noticed(simulate):
    editor = fleet()
    simulation = simulate(editor.stage)
    simulation.findings()
    editor.set(f"{ONE}/arm/elbow", lowerLimit=-90, upperLimit=90)
    editor.remove("/envs/env7")
    assert simulation.findings() == simulate(editor.stage).findings()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["anymal_c", "humanoid"])
def test_real_clones(name):
    e = stage_editor.Editor(stages.in_memory(stages.FLOOR))
    for index in range(6):
        e.add(f"/env{index}", "Xform", at=(3 * index, 0, 1)).GetReferences().AddReference(
            str(stages.shared_asset(name))
        )
    assert assert_both_ways_agree(e.stage) < 0.8
