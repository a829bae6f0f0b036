"""Derived values against what the engine does."""

import math

import numpy as np
import pytest
from stages import SOLID, in_memory, placed

pytestmark = pytest.mark.engine

VOLUMES = {
    "Cube": lambda half_extents, **_: 8 * math.prod(half_extents),
    "Sphere": lambda radius, **_: 4 / 3 * math.pi * radius**3,
    "Capsule": lambda radius, half_height, **_: math.pi * radius**2 * (2 * half_height + 4 / 3 * radius),
    "Cylinder": lambda radius, half_height, **_: math.pi * radius**2 * 2 * half_height,
    "Cone": lambda radius, half_height, **_: math.pi * radius**2 * 2 * half_height / 3,
    "Mesh": lambda mesh_scale, **_: abs(math.prod(mesh_scale)) / 6,
}
TETRAHEDRON = """
point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
int[] faceVertexCounts = [3, 3, 3, 3]
int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
"""
BALL = f'def Sphere "ball" ({SOLID}) {{}}'


@pytest.mark.parametrize("shape", VOLUMES)
def test_sizes_give_the_mass_that_the_engine_has(simulate, shape):
    random = np.random.default_rng(7)
    prims = []
    for index in range(24):
        outer, inner = (random.uniform(0.3, 3, (2, 3)) * random.choice([-1, 1], (2, 3))).tolist()
        first, second = random.uniform(0.2, 2, 2)
        round_shape = f'double radius = {first}\ndouble height = {second}\nuniform token axis = "{"XYZ"[index % 3]}"'
        geometry = {"Cube": f"double size = {first}", "Sphere": f"double radius = {first}", "Mesh": TETRAHEDRON}
        turn = random.uniform(-180, 180, 3).tolist()
        prims.append(f"""def Xform "p{index}" {{ {placed((index * 100, 0, 0), outer, turn)}
            def {shape} "shape" ({SOLID}) {{ {placed((0, 0, 0), inner)}\n{geometry.get(shape, round_shape)}\n}}\n}}""")
    simulation = simulate(in_memory("\n".join(prims), meters_per_unit=0.5))
    for index in range(24):
        found = simulation.inspect(f"/p{index}/shape")
        volume = VOLUMES[shape](**found.derived)
        assert found.engine["mass"] == pytest.approx(
            volume * found.derived["default_density"], rel=0.02 if shape in ("Cylinder", "Cone") else 1e-4
        )


@pytest.mark.parametrize("axis", "XYZ")
def test_a_capsule_rests_at_its_derived_height_on_a_plane_that_ignores_scale(simulate, axis):
    simulation = simulate(f"""
        def Plane "floor" (apiSchemas = ["PhysicsCollisionAPI"]) {{ {placed((0, 0, 0), (3, 0.1, 7))} }}
        def Capsule "it" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxRigidBodyAPI"]) {{
            {placed((0, 0, 2), (-0.5, 1.5, 0.8))}
            uniform token axis = "{axis}"
            int physxRigidBody:lockedRotAxis = 7
        }}""")
    simulation.step(90)
    found = simulation.inspect("/it")
    height = found.derived["radius"] + (found.derived["half_height"] if axis == "Z" else 0)
    assert found.engine["position"][2] == pytest.approx(height, abs=2e-3)
    assert simulation.inspect("/floor").derived["normal_axis"] == "Z"


@pytest.mark.parametrize("mode", ["resolved", "authored"])
@pytest.mark.parametrize(
    "scene",
    [
        "",
        'def PhysicsScene "scene" {}',
        'def PhysicsScene "scene" (apiSchemas = ["NewtonSceneAPI"]) { float physics:gravityMagnitude = 2\n}',
        'def PhysicsScene "scene" { bool newton:gravityEnabled = false\n}',
        'def PhysicsScene "scene" { vector3f physics:gravityDirection = (3, 0, 4)\n}',
        'def PhysicsScene "scene" { vector3f physics:gravityDirection = (0, 0, 0)\n}',
    ],
)
def test_gravity_is_how_a_body_falls(simulate, scene, mode):
    simulation = simulate(in_memory(f"{scene}\n{BALL}", meters_per_unit=0.01, up_axis="Y"), mode=mode)
    derived = simulation.inspect("/ball").derived
    assert (derived["scene"] == "/scene") == (bool(scene) and "NewtonSceneAPI" not in scene)
    heights = []
    for _ in range(3):
        simulation.step(dt=1 / 60)
        heights.append(simulation.bodies()["/ball"]["position"])
    assert np.diff(heights, 2, axis=0)[0] * 3600 == pytest.approx(derived["gravity"], rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    ("apis", "mode", "rate"),
    [("", "resolved", 240), ('"PhysxSceneAPI"', "resolved", 60), ('"PhysxSceneAPI"', "authored", 240)],
)
def test_newtons_rate_counts_only_where_physx_has_none(simulate, apis, mode, rate):
    simulation = simulate(
        f'def PhysicsScene "s" (apiSchemas = [{apis}]) {{ int newton:timeStepsPerSecond = 240\n}}', mode=mode
    )
    found = simulation.inspect("/s")
    assert found.derived["steps_per_second"] == rate
    assert ("newton-rate-ignored" in [finding.id for finding in found.findings]) == (rate == 60)


def test_a_body_whose_owner_is_no_scene_is_dropped(simulate):
    found = simulate(
        f'def PhysicsScene "s" {{}}\ndef Cube "it" ({SOLID}) {{ rel physics:simulationOwner = </it>\n}}'
    ).inspect("/it")
    assert "dropped" in found.derived["scene"]
    assert "mass" not in found.engine


def test_a_character_controller_has_its_own_rule(simulate):
    controller = '(apiSchemas = ["PhysxCharacterControllerAPI"])'
    simulation = simulate(f"""
        def Capsule "capsule" {controller} {{ {placed((0, 0, 0), (5, 2, 3))}\nuniform token axis = "X"\n}}
        def Cube "cube" {controller} {{}}""")
    capsule, cube = simulation.inspect("/capsule"), simulation.inspect("/cube")
    assert (capsule.derived["radius"], capsule.derived["half_height"]) == (1.0, 1.5)
    assert capsule.columns["axis"].inert
    assert [finding.id for finding in cube.findings] == ["character-not-capsule"]
