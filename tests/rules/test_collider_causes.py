"""Colliders that are not what is drawn."""

import numpy as np
import pytest
from pxr import UsdGeom, UsdPhysics
from rule_cases import AtWork
from stage_editor import CORNERS, FACES
from tasks import pick_and_place

pytestmark = pytest.mark.engine


def boxes(shop, path, approximation, *parts):
    """One mesh of several boxes, each given by its sides and its middle."""
    signs = np.sign(np.array(CORNERS) - np.mean(CORNERS, axis=0))
    mesh = UsdGeom.Mesh.Define(shop.stage, path)
    mesh.CreatePointsAttr(np.vstack([signs * sides / 2 + at for sides, at in parts]))
    mesh.CreateFaceVertexCountsAttr([4] * 6 * len(parts))
    mesh.CreateFaceVertexIndicesAttr([index + 8 * place for place in range(len(parts)) for index in FACES])
    UsdPhysics.CollisionAPI.Apply(mesh.GetPrim())
    UsdPhysics.MeshCollisionAPI.Apply(mesh.GetPrim()).CreateApproximationAttr(approximation)


def tray_with_a_lid_of_air(shop, motion):
    walls = (((0.02, 0.3, 0.1), (x, 0, 0.55)) for x in (0.25, 0.55))
    boxes(shop, "/tray", "convexHull", *walls)


def table_inside_out(shop, motion):
    shop.stage.RemovePrim("/table")
    boxes(shop, "/table", "none", ((1.2, 0.8, 0.1), (0.2, 0, 0.45)))
    UsdGeom.Mesh.Get(shop.stage, "/table").CreateOrientationAttr("leftHanded")


def block_is_no_body(shop, motion):
    shop.stage.GetPrimAtPath("/block").RemoveAPI(UsdPhysics.RigidBodyAPI)


CASES = [
    AtWork("collider-fills-space", pick_and_place, tray_with_a_lid_of_air, "/tray", "physics:approximation"),
    AtWork("mesh-faces-away", pick_and_place, table_inside_out, "/table", "orientation"),
    AtWork("body-missing", pick_and_place, block_is_no_body, "/block/shape", "PhysicsRigidBodyAPI"),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
