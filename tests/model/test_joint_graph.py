"""Which bodies joints tie together, and where their frames are."""

import numpy as np
from hand_written import cell, chain, cube, joint, prim, rows_of
from pxr import Gf

from omni.ovstage_physics.model.cells import MATRIX
from omni.ovstage_physics.model.joint_graph import JointGraph

SHAPE = prim("Cube", "PhysicsCollisionAPI")


def graph(**changed):
    return JointGraph(rows_of(chain(**changed)))


def test_a_joint_that_names_a_part_is_on_its_body():
    found = graph(b_shape=SHAPE, bc=joint("/b/shape", "/c"))
    assert found.bodies_of("/bc") == ["/b", "/c"]
    assert (found.joints_naming("/b"), found.joints_on("/b")) == (["/ab"], ["/ab", "/bc"])
    assert set(found.connected("/a")) == set(chain())


def test_the_world_and_a_static_anchor_are_no_bodies():
    found = graph(
        wall=SHAPE, first=joint("/wall", "/a"), second=joint(None, "/lone"), lone=cube(), third=joint("/wall", "/lone")
    )
    assert found.bodies_of("/first") == ["/a"]
    assert set(found.connected("/lone")) == {"/lone", "/second", "/third"}


def test_a_walk_takes_only_what_it_may_pass_through():
    assert set(graph().connected("/a", through=lambda path: path != "/bc")) == {"/a", "/ab", "/b"}
    assert set(graph().connected("/ab", through=lambda path: path not in ("/ab", "/b"))) == {"/ab", "/a"}


def test_a_nested_body_counts_only_when_asked_for():
    found = graph(c_inner=cube(), far=cube(), tie=joint("/c/inner", "/far"))
    assert "/far" not in found.connected("/a")
    assert "/far" in found.connected("/a", with_nested=True)


def test_a_loop_is_walked_once():
    assert sorted(graph(ca=joint("/c", "/a")).connected("/a")) == sorted([*chain(), "/ca"])


def test_a_frame_s_place_is_scaled_with_its_body_and_its_axes_are_not():
    body = Gf.Matrix4d().SetTransform(Gf.Rotation(Gf.Vec3d(0, 0, 1), 90), Gf.Vec3d(5, 0, 0))
    scaled = cell(MATRIX, np.array(Gf.Matrix4d().SetScale(Gf.Vec3d(2, 3, 4)) * body))
    frames = {"physics:localPos0": (1, 1, 1), "physics:localRot0": (2, 0, 0, 2), "physics:localPos1": (7, 8, 9)}
    first, second = graph(a=cube(None, columns={"omni:xform": scaled}), ab=joint("/a", None, frames)).joint_frames(
        "/ab"
    )
    local = Gf.Matrix4d().SetTransform(Gf.Rotation(Gf.Vec3d(1, 0, 0), 90), Gf.Vec3d(2, 3, 4))
    np.testing.assert_allclose(first, local * body, atol=1e-9)
    np.testing.assert_allclose(second, Gf.Matrix4d().SetTranslate(Gf.Vec3d(7, 8, 9)))
