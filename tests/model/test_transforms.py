"""Our NumPy transforms, with OpenUSD's as the judge."""

import numpy as np
import pytest
import stage_editor
import stages
from pxr import Gf, UsdGeom

from omni.ovstage_physics.model import transforms
from omni.ovstage_physics.populate.population import Population

RANDOM = np.random.default_rng(0)
ROTATIONS = [Gf.Rotation(Gf.Vec3d(*RANDOM.normal(size=3)), angle) for angle in (0, 1e-4, 30, 90, 179.9, 180, 270)]


def lanes(rotation):
    quaternion = rotation.GetQuat()
    return np.array([*quaternion.imaginary, quaternion.real])


@pytest.mark.parametrize("rotation", ROTATIONS, ids=lambda rotation: f"{rotation.angle:g}")
def test_a_rotation_goes_to_a_matrix_and_back(rotation):
    matrix = np.array(Gf.Matrix4d().SetRotate(rotation))
    np.testing.assert_allclose(transforms.rotation_matrices(lanes(rotation)), matrix[:3, :3], atol=1e-12)
    assert abs(transforms.quaternion_of(matrix) @ lanes(rotation)) == pytest.approx(1)
    x, y, z = (
        Gf.Rotation(Gf.Vec3d(*axis), angle)
        for axis, angle in zip(np.eye(3), transforms.euler_xyz_of(matrix), strict=True)
    )
    np.testing.assert_allclose(Gf.Matrix4d().SetRotate(x * y * z), matrix, atol=1e-7)


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 3, 0.5), (-2, -3, -4)])
def test_scale_and_pose_come_apart(scale):
    pose = Gf.Matrix4d().SetTransform(ROTATIONS[2], Gf.Vec3d(1, 2, 3))
    matrix = transforms.compose(np.array(scale, float), lanes(ROTATIONS[2]), np.array([1.0, 2, 3]))
    np.testing.assert_allclose(matrix, Gf.Matrix4d().SetScale(Gf.Vec3d(*scale)) * pose, atol=1e-12)
    np.testing.assert_allclose(transforms.signed_scale(matrix), scale)
    np.testing.assert_allclose(transforms.rigid(matrix), pose, atol=1e-12)


@pytest.mark.parametrize("resets", [False, True])
def test_world_matrices_are_usd_s_with_a_cache_and_without(resets):
    e, paths = stage_editor.Editor(stages.in_memory("")), ["/a", "/a/b", "/a/b/c"]
    for path in paths:
        e.add(path, "Cube", stage_editor.COLLIDER, at=(1, 2, 3), turn=(10, 20, 30), scale=(1, 2, 3))
    UsdGeom.Xformable.Get(e.stage, "/a/b").SetResetXformStack(resets)
    rows, known = Population(e.stage).rows, {}
    for path in reversed(paths):
        expected = UsdGeom.Xformable.Get(e.stage, path).ComputeLocalToWorldTransform(0)
        np.testing.assert_allclose(transforms.world_matrix(rows, path), expected, atol=1e-9)
        np.testing.assert_allclose(transforms.world_matrix(rows, path, known), expected, atol=1e-9)
    assert set(known) == set(paths)


@pytest.mark.parametrize(("value", "is_usable"), [(2, True), (0, False), (1e39, False), (np.nan, False)])
def test_a_transform_is_usable_if_it_is_finite_and_not_flat(value, is_usable):
    assert transforms.is_usable(np.diag([1, value, 1, 1])) == is_usable
