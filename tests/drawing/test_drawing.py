"""A Drawing, held against the engine that it is of."""

import numpy as np
import pytest
import scenes
import stage_editor
import stages
from pxr import Gf
from stage_editor import BODY, COLLIDER, MASS, Editor

from omni.ovstage_physics import check
from omni.ovstage_physics.diagnose.illustration import illustrate
from omni.ovstage_physics.drawing import geometry
from omni.ovstage_physics.drawing.assembly import ON_A_PAGE, draw
from omni.ovstage_physics.drawing.camera import framing, picked
from omni.ovstage_physics.engine.physx.wireframes import read_wireframes
from omni.ovstage_physics.model.drawing import WORLD, Layer

pytestmark = pytest.mark.engine

PRIMITIVES = {name: {"axis": "X"} for name in ("Capsule", "Cylinder", "Cone")} | {"Cube": {}, "Sphere": {}}
COOKED = ("convexHull", "convexDecomposition", "boundingCube", "boundingSphere", "sphereFill")
STATIC = ("none", "meshSimplification")
ELL = [(0, 0), (3, 0), (3, 1), (1, 1), (1, 2), (0, 2)]
CONCAVE = {
    "points": [(x, y, z) for z in (0, 1) for x, y in ELL],
    "faceVertexCounts": [6, 6, *[4] * 6],
    "faceVertexIndices": [0, 5, 4, 3, 2, 1, *range(6, 12)]
    + [corner for n in range(6) for corner in (n, (n + 1) % 6, (n + 1) % 6 + 6, n + 6)],
}


def drawn(simulation, budget=ON_A_PAGE, first=()):
    return draw(simulation._pipeline.diagnosis.stage_context(), budget, first)


def points_of(drawing, instance):
    frame = instance.frame @ drawing.poses[instance.body]
    return instance.mesh.points @ frame[:3, :3] + frame[3, :3]


def own(drawing, prim, layer):
    return [instance for instance in drawing.instances if (instance.prim, instance.layer) == (prim, layer)]


def assert_agrees_with_the_engine(simulation, drawing):
    backend = simulation._pipeline.engine.backend
    colliders = [instance for instance in drawing.instances if instance.layer is Layer.COLLIDERS]
    for instance in (instance for instance in colliders if instance.mesh is not geometry.GRID):
        (wires,) = read_wireframes(backend.objects, backend.physx, {instance.prim: WORLD}).values()
        theirs, ours = wires.reshape(-1, 3), points_of(drawing, instance)
        # Along the mesh's own axes, where a wireframe's few circles reach as far as the solid.
        axes = (instance.frame @ drawing.poses[instance.body])[:3, :3]
        theirs, ours = (points @ (axes / np.linalg.norm(axes, axis=1)[:, None]).T for points in (theirs, ours))
        bounds = [np.array([points.min(axis=0), points.max(axis=0)]) for points in (theirs, ours)]
        assert bounds[1] == pytest.approx(bounds[0], abs=0.02 * np.ptp(theirs, axis=0).max()), instance.prim
    return len(colliders)


@pytest.mark.parametrize("units", [{}, {"meters_per_unit": 0.01, "up_axis": "Y"}], ids=str)
def test_every_kind_of_collider_is_drawn_as_the_engine_has_it(simulate, units):
    e = Editor(stages.in_memory("", **units))
    for index, kind in enumerate((*PRIMITIVES, *COOKED, *STATIC)):
        e.stage.CreateClassPrim(source := f"/Of_{kind}")
        place = {"at": (0.3, 0.2, 0.1), "scale": (0.5, 0.7, 1.1)}
        if kind in PRIMITIVES:
            e.add(f"{source}/shape", kind, COLLIDER, **place, **PRIMITIVES[kind])
        else:
            coarse = {"physxConvexDecompositionCollision__voxelResolution": 10_000} if "Decomp" in kind else {}
            e.add(f"{source}/shape", "Mesh", COLLIDER, "PhysicsMeshCollisionAPI", **place, **CONCAVE)
            e.set(f"{source}/shape", approximation=kind, **coarse)
        for copy, scale in enumerate([(1, 1, 1), (2, 2, 2), (2, 2, 2)]):
            body, moves = f"/{kind}{copy}", () if kind in STATIC else (BODY,)
            e.add(body, "Xform", *moves, at=(20 * index, 20 * copy, 0), turn=(20, 30 * copy, 40), scale=scale)
            e.instance(f"{body}/parts", source, turn=(0, 10, 70))
            e.stage.GetPrimAtPath(f"{body}/parts").SetInstanceable(copy > 0)
            e.set(body, **({"angularVelocity": (90, 0, 30)} if moves else {}))
    simulation = simulate(e.stage)
    simulation.step(10)
    drawing = drawn(simulation)
    assert assert_agrees_with_the_engine(simulation, drawing) == 36 and drawing.left_out == ()
    for instance in (instance for instance in drawing.instances if instance.layer is Layer.COLLIDERS):
        on_a_face = points_of(drawing, instance)[instance.mesh.triangles[len(instance.mesh.triangles) // 2]].mean(
            axis=0
        )
        assert picked([instance], drawing.poses, np.add(on_a_face, (9, 8, 7)), np.array([-9.0, -8, -7])), instance.prim
    hull, visual = (own(drawing, "/convexHull0/parts/shape", layer)[0] for layer in (Layer.COLLIDERS, Layer.VISUALS))
    assert (len(hull.mesh.points), len(visual.mesh.points)) == (10, 12)


@pytest.mark.parametrize("name", ["anymal_c", "robotiq_2f85", "shadow_hand"])
def test_real_robots_are_drawn_as_the_engine_has_them(simulate, name):
    simulation = simulate(stages.shared_asset(name))
    assert assert_agrees_with_the_engine(simulation, drawn(simulation)) == simulation.built().shapes


def test_drawing_a_running_stage_leaves_its_motion_alone(simulate):
    def after_a_fall(draws):
        e = Editor(stages.in_memory(stages.FLOOR))
        e.add("/ell", "Mesh", BODY, COLLIDER, "PhysicsMeshCollisionAPI", approximation="convexHull", **CONCAVE)
        e.set("/ell", at=(0, 0, 0.5), velocity=(2, 0, 0))
        simulation = simulate(e.stage)
        for _ in range(3):
            assert not draws or drawn(simulation).instances
            simulation.step(20)
        return simulation.bodies()["/ell"]["position"]

    assert after_a_fall(True) == pytest.approx(after_a_fall(False), abs=1e-3)


def test_the_box_of_inertia_is_that_of_an_even_box_however_its_axes_are_turned(simulate):
    e = Editor(stages.in_memory(""))
    e.add("/b", "Xform", BODY, MASS, mass=3, at=(1, 2, 3), turn=(10, 20, 30))
    e.add("/b/box", "Cube", COLLIDER, size=1, at=(0.5, 0, 0), turn=(25, 0, 40), scale=(1, 2, 4))
    drawing = drawn(simulate(e.stage))
    diamond, box = (points_of(drawing, instance) for instance in own(drawing, "/b", Layer.MASSES))
    corners = points_of(drawing, own(drawing, "/b/box", Layer.COLLIDERS)[0])
    assert np.sort(box, axis=0) == pytest.approx(np.sort(corners, axis=0), abs=1e-3)
    assert diamond.mean(axis=0) == pytest.approx(corners.mean(axis=0), abs=1e-3)


def test_a_hinge_s_needle_comes_to_its_target_and_stops_at_the_end_of_its_arc(simulate):
    e = Editor(stages.in_memory(""))
    stage_editor.arm(e, "/arm", 0)
    e.set("/arm/shoulder", drive__stiffness=1e4, drive__damping=300, drive__targetPosition=25)
    e.set(
        "/arm/elbow", drive__stiffness=1e3, drive__damping=30, drive__targetPosition=80, lowerLimit=-10, upperLimit=40
    )
    simulation = simulate(e.stage)
    simulation.step(60)
    drawing = drawn(simulation)

    def ways(joint):
        needle, _, arc, diamond = (points_of(drawing, instance) for instance in own(drawing, joint, Layer.JOINTS))
        return [Gf.Vec3d(*(point - arc[0])).GetNormalized() for point in (needle[-1], diamond.mean(axis=0), arc[-1])]

    needle, target, _ = ways("/arm/shoulder")
    assert needle * target > 0.999
    needle, target, end = ways("/arm/elbow")
    assert needle * end > 0.999 and needle * target == pytest.approx(np.cos(np.radians(40)), abs=0.02)


def test_a_large_stage_draws_what_matters_first_and_says_what_it_left_out(simulate, tmp_path):
    drawing = drawn(simulate(scenes.props(tmp_path, 200)), ON_A_PAGE._replace(bodies=10), ["/World/g1/b55"])
    assert next(iter(drawing.bodies)) == "/World/g1/b55" and "/World/g1/b56" in drawing.bodies
    assert drawing.left_out == ("190 of the 200 bodies",)


@pytest.mark.parametrize(
    ("edit", "id", "lit"),
    [
        (lambda e: e.set("/b", centerOfMass=(3, 0, 0)), "centre-of-mass-outside", [("/b", Layer.MASSES)]),
        (lambda e: e.set("/rubber", restitution=3), "restitution-out-of-range", [("/b/box", Layer.COLLIDERS)]),
        (lambda e: e.unapply("/b/box", COLLIDER), "body-without-collider", [("/b/box", Layer.VISUALS)]),
    ],
)
def test_a_finding_lights_the_instances_that_show_it(edit, id, lit):
    e = Editor(stages.in_memory(stages.FLOOR))
    e.add("/rubber", "Material", "PhysicsMaterialAPI")
    e.add("/b", "Xform", BODY, MASS, mass=3, at=(0, 0, 0.5))
    e.add("/b/box", "Cube", COLLIDER, size=1, material="/rubber")
    edit(e)
    (finding,) = check(e.stage, select=id, device="cpu").findings
    spotlight = illustrate(e.stage, [finding], "resolved", moves=True, isolated=False).spotlights[finding]
    instances = [spotlight.replays[0].drawing.instances[index] for index in spotlight.highlighted]
    assert [(instance.prim, instance.layer) for instance in instances] == lit


def test_contact_arrows_start_at_the_floor_and_point_up():
    stage = stages.in_memory(f'{stages.FLOOR}def Sphere "b" ({stages.SOLID}) {{{stages.placed((2, 3, 1))}}}')
    (overview,) = illustrate(stage, [], "resolved", moves=True, isolated=False).overviews
    (frame,) = overview.replays[0].arrows[10]
    assert frame[3, :3] == pytest.approx([2, 3, 0], abs=0.01) and frame[2, :3] == pytest.approx([0, 0, 0.7], abs=0.02)


@pytest.mark.parametrize("up", "YZ")
def test_a_camera_sees_all_that_it_frames(up):
    points = np.random.default_rng(0).uniform(-1, 1, (50, 3)) * (5, 1, 2) + 7
    camera = framing(points, up).turned(0.1, 0.05)
    seen = np.column_stack([points, np.ones(50)]) @ np.linalg.inv(camera.pose) @ camera.projection(0.6)
    assert 0.4 < np.abs(seen[:, :2] / seen[:, 3:]).max() <= 1 and camera.pose[1, "XYZ".index(up)] > 0.8
    start, way = camera.ray(*seen[0, :2] / seen[0, 3], 0.6)
    assert np.cross(points[0] - start, way) == pytest.approx([0, 0, 0], abs=1e-9)


def test_drawing_a_cooked_mesh_changes_nothing_of_the_run(simulate):
    runs = []
    for looks in (False, True):
        simulation = simulate(stage_editor.build(stage_editor.props, stage_editor.articulations).stage)
        simulation.step(20)
        assert not looks or own(drawn(simulation), "/rock", Layer.COLLIDERS)
        simulation.step(40)
        runs.append(simulation.bodies())
    assert runs[0] == runs[1]
