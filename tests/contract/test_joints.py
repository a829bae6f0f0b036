"""Which joints an articulation takes. tests/diagnose holds the same answer against the engine, on real robots."""

import pytest
from hand_written import chain, cube, joint, prim, rows_of

from omni.ovstage_physics.contract.joints import in_articulation
from omni.ovstage_physics.contract.view import StageView

ROOT = "PhysicsArticulationRootAPI"
SHAPE = prim("Cube", "PhysicsCollisionAPI")
CASES = {
    "a root on a link": (chain(ROOT), True),
    "no root": (chain(), False),
    "through colliders": (chain(ROOT, b_shape=SHAPE, ab=joint("/a", "/b/shape"), bc=joint("/b/shape", "/c")), True),
    "past an excluded joint": (chain(ROOT, ab=joint("/a", "/b", {"physics:excludeFromArticulation": True})), False),
    "past a disabled joint": (chain(ROOT, ab=joint("/a", "/b", {"physics:jointEnabled": False})), False),
    "past a kinematic body": (chain(ROOT, b=cube(columns={"physics:kinematicEnabled": True})), False),
    "a distance joint": (chain(ROOT, bc=joint("/b", "/c", type_name="PhysicsDistanceJoint")), False),
    "a floating robot's tie to the world": (chain(ROOT, bc=joint("/b", None)), False),
}


@pytest.mark.parametrize("name", CASES)
def test_whether_a_joint_is_in_an_articulation(name):
    prims, expected = CASES[name]
    assert in_articulation(StageView(rows_of(prims)).prim("/bc")) is expected
